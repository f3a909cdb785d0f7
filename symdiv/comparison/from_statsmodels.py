"""Read a statsmodels result, without importing statsmodels.

The fitted laws come from the result's own parameters. Where `fit` has the same model, a twin that
it fits to the same data supplies the scores and the refits.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from symdiv.comparison.model import Model, fit_structure, unconverged
from symdiv.comparison.nesting import is_uniform
from symdiv.divergence.pairs import distribution
from symdiv.divergence.pairs.adapters import as_distribution
from symdiv.models.fitted import Array
from symdiv.models.regression import FAMILIES

#: How far below the maximum a log-likelihood may be, and still count as having reached it.
_SHORTFALL = 0.01
_GLM_FAMILIES = {"Poisson": "poisson", "Binomial": "binomial", "Gaussian": "normal"}
#: Whether the likelihood is a mass, for models outside statsmodels.discrete that have no reader.
_DISCRETE = {"OrderedModel": True, "BetaModel": False, "TLinearModel": False}

Reading = tuple[dict[str, Any], Any]  # what the structure has beyond the mean's design; the laws


def from_statsmodels(result: Any) -> Model:
    """Return the view of a result."""
    model, kind = result.model, type(result.model).__name__
    search = getattr(result, "mle_retvals", {})
    if not np.all(search.get("converged", getattr(result, "converged", True))):
        raise unconverged(f"statsmodels' {kind}")
    if "Regularized" in type(result).__name__:
        raise ValueError(
            f"a regularised {kind} is not at the maximum likelihood, as the tests need"
        )
    if type(model).__module__.startswith("statsmodels.tsa"):
        raise ValueError(f"the rows of a {kind} are not independent, as these tests need")
    outcomes = np.asarray(model.endog, float)
    weights = np.asarray(getattr(model, "freq_weights", np.ones(len(outcomes))), float)
    facts = {"rows": model.data.row_labels, "units": np.arange(len(outcomes))}
    if kind not in _READERS:
        if not hasattr(model, "loglikeobs"):
            raise ValueError(
                f"statsmodels' {kind} has no log-likelihood for each row; if you can work those"
                " out, compare them as arrays"
            )
        terms = np.asarray(model.loglikeobs(np.asarray(result.params)), float)
        pointwise = terms.reshape(len(outcomes), -1).sum(axis=1)
        discrete = type(model).__module__.startswith("statsmodels.discrete") or _DISCRETE.get(kind)
        return Model(kind, pointwise, weights, np.size(result.params), discrete, outcomes, **facts)

    structure, laws = _READERS[kind](result)
    structure = {"offset": _offset(model), "units": facts["units"], **structure}
    structure["designs"] = {"mean": model.exog, **structure.get("designs", {})}
    if laws.name == "binomial":
        outcomes = _successes(outcomes, structure.get("trials", 1))
    nparams = np.size(result.params) - (model.exog.shape[1] - np.linalg.matrix_rank(model.exog))
    nparams += not laws.discrete  # a scale, which statsmodels does not count
    name = " ".join(filter(None, (structure.get("link"), structure["family"])))
    pointwise = laws.logpdf(outcomes)
    laws = laws[:1] if is_uniform(structure) and structure["family"] in FAMILIES else laws
    facts |= {"structure": structure, "laws": laws}
    return _with_twin(Model(name, pointwise, weights, nparams, laws.discrete, outcomes, **facts))


def _with_twin(model: Model) -> Model:
    family = FAMILIES.get(model.structure["family"])
    if family is None or model.structure.get("link") not in (None, *family.links):
        return model
    try:
        twin = fit_structure(model.structure, model.outcomes, model.weights)
    except ValueError as error:
        return replace(model, notes=(f"It cannot be refitted: {error}.",))
    if (gap := twin.loglik - model.weights @ model.pointwise) > _SHORTFALL:
        note = f"Its log-likelihood is {gap:.3g} below the maximum, which the tests assume."
        return replace(model, notes=(note,))
    return replace(model, fit=twin) if twin.converged and gap > -_SHORTFALL else model


def _offset(model: Any) -> Array | None:
    """Add up the offset and the exposure, whose log is what statsmodels stores."""
    parts = [getattr(model, name, None) for name in ("offset", "exposure")]
    given = [np.asarray(part, float) for part in parts if part is not None]
    return np.sum(given, axis=0) if given else None


def _successes(shares: Array, trials: Any) -> Array:
    counts = shares * trials
    if not np.allclose(counts, np.rint(counts), rtol=1e-12, atol=1e-9):
        raise ValueError("a binomial model of fractions has no likelihood; give it whole counts")
    return np.rint(counts)


def _size(model: Any, alpha: float, mean: Array) -> tuple[str, Array]:
    """Return what sets a negative binomial apart from the usual one, and its size."""
    method = getattr(model, "loglike_method", "nb2")
    power = getattr(model, "parameterization", 1 if method == "nb1" else 2)
    if method == "geometric":
        return "-geometric", np.ones_like(mean)
    with np.errstate(divide="ignore"):
        return "" if power == 2 else f"-{power:g}", mean ** (2 - power) / max(alpha, 0)


def _poisson(result: Any) -> Reading:
    return {"family": "poisson"}, distribution("poisson", mean=result.predict())


def _negbin(result: Any) -> Reading:
    mean = result.predict()
    form, size = _size(result.model, np.asarray(result.params)[-1], mean)
    return {"family": f"negbin{form}"}, distribution("negbin", mean=mean, size=size)


def _inflated(result: Any) -> Reading:
    model = result.model
    values = {"mean": result.predict(which="mean-main")}
    values["zero"] = 1 - result.predict(which="prob-main")
    name, form = "zip", ""
    if len(result.params) > model.exog.shape[1] + model.k_inflate:
        alpha = np.asarray(result.params)[-1]
        name, (form, values["size"]) = "zinb", _size(model.model_main, alpha, values["mean"])
    link = None if model.inflation == "logit" else model.inflation
    structure = {"family": name + form, "link": link, "designs": {"zero": model.exog_infl}}
    return structure, distribution(name, **values)


def _hurdle(result: Any) -> Reading:
    """The chance of a zero is that of a count model, so its link is not the logit."""
    model = result.model
    values = {"mean": result.predict(which="mean-main"), "zero": result.predict(which="prob-zero")}
    name, form = "hurdle-poisson", ""
    if len(result.results_count.params) > model.exog.shape[1]:
        alpha, name = np.asarray(result.params)[-1], "hurdle-negbin"
        form, values["size"] = _size(model.model2.model_main, alpha, values["mean"])
    link = "cloglog" if len(result.results_zero.params) == model.exog.shape[1] else "negbin-zero"
    structure = {"family": name + form, "link": link, "designs": {"zero": model.exog}}
    return structure, distribution(name, **values)


def _binary(result: Any) -> Reading:
    structure = {"family": "binomial", "link": type(result.model).__name__.lower()}
    return structure, distribution("binomial", trials=1, p=result.predict())


def _least_squares(result: Any) -> Reading:
    scale = np.sqrt(result.ssr / result.nobs / result.model.weights)
    family = "normal" if np.ptp(scale) == 0 else "weighted normal"
    return {"family": family}, distribution("normal", loc=result.predict(), scale=scale)


def _glm(result: Any) -> Reading:
    model, mean = result.model, np.asarray(result.mu)
    kind, link = type(model.family).__name__, type(model.family.link).__name__.lower()
    family = _GLM_FAMILIES.get(kind, kind.lower())
    usual = family in FAMILIES and FAMILIES[family].links == (link,)
    structure: dict[str, Any] = {"family": family, "link": None if usual else link}
    if family == "binomial":
        trials = model.n_trials * model.var_weights
        structure |= {"trials": trials} if (trials != 1).any() else {}
        return structure, distribution(family, trials=trials, p=mean)
    if (model.var_weights != 1).any():
        raise ValueError("a GLM with var_weights has no agreed likelihood; use freq_weights")
    if family == "poisson":
        return structure, distribution(family, mean=mean)
    if kind == "NegativeBinomial":
        size = 1 / model.family.alpha
        structure = {"family": f"negbin of size {size:g}", "link": None if link == "log" else link}
        return structure, distribution("negbin", mean=mean, size=size)
    if family == "normal":
        scale = np.sqrt(np.average((model.endog - mean) ** 2, weights=model.freq_weights))
        return structure, distribution(family, loc=mean, scale=scale)
    if kind in ("Gamma", "InverseGaussian"):
        return structure, as_distribution(model.family.get_distribution(mean, result.scale))
    raise ValueError(f"a GLM of the {kind} family has no log-likelihood in closed form")


_READERS = {
    "Poisson": _poisson,
    "NegativeBinomial": _negbin,
    "NegativeBinomialP": _negbin,
    "ZeroInflatedPoisson": _inflated,
    "ZeroInflatedNegativeBinomialP": _inflated,
    "HurdleCountModel": _hurdle,
    "Logit": _binary,
    "Probit": _binary,
    "OLS": _least_squares,
    "WLS": _least_squares,
    "GLM": _glm,
}
