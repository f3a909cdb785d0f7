"""Turn each kind of input into a Model."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from symdiv.comparison.from_statsmodels import from_statsmodels
from symdiv.comparison.model import Model, unconverged
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.columns import as_numbers
from symdiv.models.errors import name_rows
from symdiv.models.fitted import Array
from symdiv.models.regression import GEEFit, fit_arrays
from symdiv.models.regression.inputs import check_weights, per_row

# SciPy's families that `fit` has too, and fits faster.
_OWN = {"norm": "normal", "t": "student-t", "laplace": "laplace"}
_OWN |= {"poisson": "poisson", "nbinom": "negbin", "bernoulli": "binomial"}


def as_model(source: Any, data: Any = None, weights: Any = None) -> Model:
    """Return the view of a fit, of a law or family with its data, or of log-likelihoods."""
    if isinstance(source, GEEFit):
        raise ValueError("a GEE has no likelihood; compare such fits by their qic")
    if isinstance(source, str) or _is_scipy_family(source):
        return _from_family(source, *_observed(data, weights))
    if _is_law(source):
        return _from_law(source, *_observed(data, weights))
    if hasattr(source, "structure"):
        return _from_fit(source)
    if hasattr(source, "params") and hasattr(source, "model"):
        return from_statsmodels(source)
    return _from_logliks(source, weights)


def _is_scipy_family(source: Any) -> bool:
    return callable(source) and hasattr(source, "freeze")


def _is_law(source: Any) -> bool:
    return hasattr(source, "logpdf") or hasattr(source, "logpmf")


def _from_fit(fit: Any) -> Model:
    if not fit.converged:
        raise unconverged(fit.structure()["name"])
    if math.isnan(fit.loglik):
        raise ValueError("a specified model has no data; refit it to some, or see sample_size")
    model = Model.of(fit)
    notes = (*getattr(fit, "boundary", ()), *getattr(fit, "flags", ()))
    return replace(model, notes=tuple(dict.fromkeys(notes)))


def _observed(data: Any, weights: Any) -> tuple[Array, Array]:
    if data is None:
        raise ValueError(
            "a distribution or a family needs data=, the outcomes; kl compares two laws without any"
        )
    outcomes = as_numbers(data, "data")
    if outcomes.ndim != 1 or not len(outcomes):
        raise ValueError(f"data must be a vector of outcomes, not of shape {outcomes.shape}")
    if not (finite := np.isfinite(outcomes)).all():
        raise ValueError(f"data is missing or infinite in {name_rows(~finite)}")
    return outcomes, frequencies(weights, len(outcomes))


def frequencies(weights: Any, count: int) -> Array:
    """Return checked weights for `count` units, which are 1 by default."""
    return check_weights(np.array(per_row(1 if weights is None else weights, count, "weights")))


def _from_law(source: Any, outcomes: Array, weights: Array) -> Model:
    law: Any = as_distribution(source)
    if law.shape not in ((), (1,), outcomes.shape):
        raise ValueError(
            f"{law.name} must be one law, or one for each of {len(outcomes)} outcomes, not an array"
            f" of shape {law.shape}"
        )
    law = law if law.shape else law[None]
    facts = (math.nan, law.discrete, outcomes, None, np.arange(len(outcomes)))
    return Model(law.name.strip("_"), law.logpdf(outcomes), weights, *facts, laws=law)


def _from_family(source: Any, outcomes: Array, weights: Array) -> Model:
    if isinstance(source, str) or source.name in _OWN:
        family = source if isinstance(source, str) else _OWN[source.name]
        return _from_fit(fit_arrays(None, outcomes, family, weights=weights))
    if not hasattr(source, "fit"):
        raise ValueError(f"SciPy cannot fit {source.name} unaided; give it its parameters")
    if (weights % 1).any():
        raise ValueError(f"SciPy can fit {source.name} only with whole weights")
    fit = ScipyFit(source, outcomes).refit(weights)
    if not fit.converged:
        raise unconverged(source.name)
    model = _from_law(fit.laws(), outcomes, weights)
    structure = {"family": source.name}
    return replace(model, name=source.name, nparams=len(fit.values), structure=structure, fit=fit)


class ScipyFit(NamedTuple):
    """A continuous family of SciPy's, with its shapes, location and scale all fitted."""

    family: Any
    outcomes: Array
    values: tuple[float, ...] = ()
    converged: bool = False

    def refit(self, weights: Array) -> Self:
        """Fit the family to the outcomes, each repeated as often as its weight says."""
        from scipy.stats import FitError

        sample = np.repeat(self.outcomes, weights.astype(np.intp))
        start = dict(zip(("loc", "scale"), self.values[-2:], strict=False))
        try:
            with np.errstate(all="ignore"):
                values = self.family.fit(sample, *self.values[:-2], **start)
                finite = bool(np.isfinite(self.family.nnlf(values, sample)))
        except FitError:
            return self._replace(converged=False)
        return self._replace(values=tuple(values), converged=finite)

    def laws(self) -> Any:
        """Return the fitted law."""
        return as_distribution(self.family(*self.values))[None]


def _from_logliks(source: Any, weights: Any) -> Model:
    if np.ndim(source) != 1 or not len(source):
        raise ValueError(
            f"cannot compare this {type(source).__name__}: give a fit from symdiv or statsmodels, a"
            " distribution or family with data=, or a vector of pointwise log-likelihoods"
        )
    values = as_numbers(source, "a log-likelihood")
    if not (valid := values < np.inf).all():
        raise ValueError(f"the log-likelihood is missing or +inf in {name_rows(~valid)}")
    labelled = isinstance(source, pd.Series)
    name = "" if not labelled or source.name is None else str(source.name)
    rows = source.index if labelled else None
    return Model(name, values, frequencies(weights, len(values)), rows=rows)
