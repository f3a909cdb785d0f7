"""Compare latent class models as if each subject's class were known."""

from __future__ import annotations

from typing import Any

import numpy as np

from symdiv.models.fitted import Array

DRAWS = 2000
#: The subjects whose classes are drawn. The others, who vary less, add up to a normal variable.
_DRAWN = 500


def pseudoclass_ratios(reference: Any, fitted: Any, rng: np.random.Generator) -> Array:
    """Draw the log-likelihood ratio given classes that come from each model's own posterior."""
    return _conditional_logliks(reference, rng) - _conditional_logliks(fitted, rng)


def _conditional_logliks(fit: Any, rng: np.random.Generator) -> Array:
    posterior, weights = np.asarray(fit.posterior), fit.weights
    logliks = np.where(posterior > 0, np.asarray(fit.class_loglik), 0)
    means = (posterior * logliks).sum(axis=1)
    errors = logliks - means[:, None]
    variances = weights * (posterior * errors**2).sum(axis=1)
    drawn, others = np.split(np.argsort(-variances), [_DRAWN])
    # A subject of weight w stands for w subjects, each with a class of their own.
    whole = np.ceil(weights[drawn]).astype(np.int64)
    counts = rng.multinomial(whole, posterior[drawn], (DRAWS, len(drawn)))
    steps = errors[drawn] * np.sqrt(weights[drawn] / np.maximum(whole, 1))[:, None]
    rest = rng.normal(weights @ means, np.sqrt(variances[others].sum()), DRAWS)
    return rest + np.einsum("dsc,sc->d", counts, steps)
