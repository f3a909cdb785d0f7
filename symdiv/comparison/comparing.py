"""Compare models: how different they are, and which fits better."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symdiv.comparison import inference
from symdiv.comparison.bootstrap import bootstrap as resample
from symdiv.comparison.divergence import divergence
from symdiv.comparison.footing import align
from symdiv.comparison.model import Model
from symdiv.comparison.nesting import Nesting, find_nesting
from symdiv.comparison.pseudoclass import pseudoclass_ratios
from symdiv.comparison.result import Comparison
from symdiv.comparison.sources import as_model
from symdiv.comparison.table import ComparisonTable
from symdiv.models.errors import name_rows
from symdiv.models.fitted import Array
from symdiv.models.parallel import check_count, check_workers
from symdiv.models.survival.prediction import check_level


class _Options(NamedTuple):
    nested: bool | None
    bootstrap: int
    level: float
    draws: int | None
    seed: int
    workers: int


def compare(
    reference: Any,
    fitted: Any = None,
    *,
    data: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    nparams: Sequence[float | None] | None = None,
    nested: bool | None = None,
    bootstrap: int = 200,
    level: float = 0.95,
    draws: int | None = None,
    seed: Any = 0,
    workers: int | None = None,
) -> Any:
    """Say how different two models of the same rows are, and which fits better.

    Parameters
    ----------
    reference, fitted
        Each is a fit from symdiv or statsmodels; a distribution, a SciPy family or the name of a
        family of `fit`, with `data`; or a vector of each unit's log-likelihood. A list of models,
        or a dictionary of them by name, gives a table in which the first is the reference.
    data : array_like, optional
        The outcomes, for distributions and families. A family is fitted to them.
    weights : array_like, optional
        How many times each outcome or log-likelihood was observed. Fits have their own.
    names : sequence of str, optional
        What to call the models.
    nparams : sequence, optional
        Each model's number of fitted parameters. Distributions and vectors do not tell theirs.
    nested : bool, optional
        Whether the model with more parameters contains the other. By default that is worked out
        from their families and designs.
    bootstrap : int
        The resamples for the interval of `kl`. Each refits both models; 0 skips the interval.
    level : float
        The coverage of the interval. The verdict tests at 1 - `level`.
    draws : int, optional
        The simulated samples from each model, where `kl` needs Monte Carlo. By default there are
        enough for 200,000 outcomes.
    seed, workers : optional
        The results depend on the seed, and not on the number of threads.

    Returns
    -------
    Comparison, or ComparisonTable for a list

    Raises
    ------
    ValueError
        If the models were fitted to different rows, or one of them did not converge.

    Examples
    --------
    >>> import symdiv as sd
    >>> stays = sd.datasets.load_nhanes()
    >>> result = sd.compare("negbin", "zip", data=stays["y"], weights=stays["count"])
    >>> round(result.kl, 4), round(result.log_ratio, 4), round(result.vuong.statistic, 4)
    (43.0236, 81.099, 6.2389)
    """
    options = _Options(
        nested,
        check_count("bootstrap", bootstrap, 0),
        check_level(level),
        None if draws is None else check_count("draws", draws, 2),
        int(np.random.default_rng(seed).integers(2**63)),
        check_workers(workers),
    )
    listed = _listed(reference) + ([] if fitted is None else _listed(fitted))
    if len(listed) < 2:
        raise ValueError("give two models to compare, or a list of at least two")
    models = [as_model(source, data, weights) for _, source in listed]
    _check_used(models, data, weights)
    names = [name for name, _ in listed] if names is None else _each("names", names, models)
    models = _named(models, names)
    if nparams is not None:
        models = list(map(_counted, models, _each("nparams", nparams, models)))
    models = align(models, options.workers)
    pairs = tuple(_compare(models[0], model, options) for model in models[1:])
    return ComparisonTable(pairs) if _is_list(reference) or _is_list(fitted) else pairs[0]


def _is_list(source: Any) -> bool:
    if isinstance(source, (list, tuple)):
        return not (source and isinstance(source[0], Real))
    return isinstance(source, Mapping)


def _listed(source: Any) -> list[tuple[Any, Any]]:
    if isinstance(source, Mapping):
        return list(source.items())
    return [(None, each) for each in (source if _is_list(source) else [source])]


def _each(option: str, values: Any, models: list[Model]) -> list[Any]:
    if np.ndim(values) != 1 or len(values) != len(models):
        raise ValueError(f"{option} must have an entry for each of the {len(models)} models")
    return list(values)


def _check_used(models: list[Model], data: Any, weights: Any) -> None:
    """Refuse data or weights that a fit was not made with, since they would have no effect."""
    for option, given, field in ("data", data, "outcomes"), ("weights", weights, "weights"):
        for model in () if given is None else models:
            own = getattr(model, field)
            if own is not None and not (
                np.shape(given) in ((), own.shape) and np.all(own == np.asarray(given))
            ):
                raise ValueError(
                    f"{model.name} was not fitted with this {option}=; a fit has its own"
                )


def _named(models: list[Model], given: Sequence[Any]) -> list[Model]:
    """Give the models distinct names, numbering those that would share one."""
    names = [
        (model.name or "model") if name is None else str(name)
        for model, name in zip(models, given, strict=True)
    ]
    counts = Counter([*names, "model"])
    return [
        replace(model, name=f"{name} {number}" if counts[name] > 1 else name)
        for number, (model, name) in enumerate(zip(models, names, strict=True), 1)
    ]


def _counted(model: Model, count: float | None) -> Model:
    if count is None:
        return model
    if not (isinstance(count, Real) and 0 <= count < np.inf):
        raise ValueError(f"nparams must be numbers from 0 up, not {count!r}")
    return replace(model, nparams=count)


def _compare(reference: Model, fitted: Model, options: _Options) -> Comparison:
    pair = reference, fitted
    notes = [f"{model.name}: {note}" for model in pair for note in model.notes]
    pointwise = _pointwise(reference, fitted)
    nesting = _nesting(reference, fitted, options.nested)
    for_kl, for_bootstrap, for_classes = np.random.default_rng(options.seed).spawn(3)
    found = divergence(reference, fitted, for_kl, options.draws)
    count = options.bootstrap if np.isfinite(found.value) else 0
    latent = all(hasattr(model.fit, "posterior") and model.pooling is None for model in pair)
    return Comparison(
        names=(reference.name, fitted.name),
        nparams=(float(reference.nparams), float(fitted.nparams)),
        kl=found.value,
        kl_method=found.method,
        kl_se=found.se,
        bootstrap=resample(reference, fitted, found.by_row, count, for_bootstrap, options.workers),
        level=options.level,
        relation=nesting.relation,
        pointwise_loglik=pointwise,
        weights=reference.weights.copy(),
        pseudoclass_draws=(
            pseudoclass_ratios(reference.fit, fitted.fit, for_classes) if latent else np.empty(0)
        ),
        notes=tuple(notes),
        _edges=nesting.edges,
        _distinguishability=_distinguishability(reference, fitted, pointwise[0] - pointwise[1]),
    )


def _pointwise(reference: Model, fitted: Model) -> Array:
    """Return both log-likelihoods, with zeros for units that were never observed."""
    values = np.where(reference.weights > 0, [reference.pointwise, fitted.pointwise], 0)
    if (undefined := ~(values < np.inf).all(axis=0)).any():
        raise ValueError(f"a log-likelihood is undefined or +inf in {name_rows(undefined)}")
    if np.isinf(values).any(axis=1).all():
        first = name_rows(np.isinf(values).any(axis=0))
        raise ValueError(f"under each model some of the data are impossible, as in {first}")
    return values


def _nesting(reference: Model, fitted: Model, nested: bool | None) -> Nesting:
    found = find_nesting(reference.structure, fitted.structure)
    if nested is None or (nested and found.relation not in ("unknown", "non-nested")):
        return found
    if not nested:
        return Nesting("non-nested")
    if not abs(reference.nparams - fitted.nparams) > 0:
        raise ValueError("nested=True needs different numbers of parameters; give nparams")
    smaller = reference.nparams < fitted.nparams
    return Nesting("reference within fitted" if smaller else "fitted within reference", 0)


def _distinguishability(reference: Model, fitted: Model, ratios: Array) -> tuple[float, float]:
    first = reference.derivatives()
    second = first and fitted.derivatives()
    if not (first and second and np.isfinite(ratios).all()) or inference.coincide(ratios):
        return np.nan, np.nan
    statistic, pvalue = inference.distinguishability(ratios, reference.weights, first, second)
    return statistic, pvalue
