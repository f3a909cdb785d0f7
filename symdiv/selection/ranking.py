"""Rank every subset of a formula's terms by its divergence from the null model."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from symdiv import divergence
from symdiv.divergence import Link, check_order
from symdiv.models.design import ModelFrame
from symdiv.models.errors import check_choice
from symdiv.models.parallel import check_workers, progress, run_tasks
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.inputs import evaluate_outcome
from symdiv.selection.result import Ranking
from symdiv.selection.subsets import Measure, Point, SubsetFitter, all_subsets, batch_size

MAX_TERMS = 22


def rank(
    formula: str,
    data: object,
    link: str | Link = "po",
    method: str = "mle",
    order: float = 1,
    at: Point | None = None,
    reference: str | Point = "mean",
    missing: str = "common",
    workers: int | None = None,
) -> Ranking:
    """Fit every non-empty subset of a formula's terms, and rank them by information.

    A subset's information is the divergence K(f_θ : f_0) of the link at θ = β'(z - reference),
    averaged over the subjects' features z. With the defaults it does not depend on the features'
    units or origin.

    Parameters
    ----------
    formula, data, link, method
        As in `fit_survival`. There may be up to 22 terms. A categorical term enters whole.
    order : float
        The Rényi order; 1 is Kullback-Leibler.
    at : mapping, optional
        Measure at this point, in the data's own columns, instead of averaging over subjects.
    reference : {"mean", "zero"} or mapping
        The features of the null model: their mean, all zero, or those at a point.
    missing : {"common", "per-subset"}
        Fit all subsets to the rows that are complete for every term, or each to its own.
    workers : int, optional
        The number of threads, by default the CPUs that this process may use. It does not affect
        the result.

    Examples
    --------
    >>> import symdiv as sd
    >>> ranking = sd.rank("Surv(time, status == 2) ~ age + log(bili)", sd.datasets.load_pbc())
    >>> ranking.table["terms"].tolist()
    [('age', 'log(bili)'), ('log(bili)',), ('age',)]
    """
    estimator, workers = Estimator(divergence.link(link), method), check_workers(workers)
    check_order(order)
    check_choice("missing", missing, ("common", "per-subset"))
    if isinstance(reference, str):
        check_choice("reference", reference, ("mean", "zero"))
    measure = Measure(
        float(order),
        None if at is None else _as_point("at", at),
        reference if isinstance(reference, str) else _as_point("reference", reference),
    )

    frame = ModelFrame(formula, data)
    terms, total = range(len(frame.terms)), 2 ** len(frame.terms) - 1
    if not 1 <= len(terms) <= MAX_TERMS:
        raise ValueError(f"rank takes 1 to {MAX_TERMS} terms, and the formula has {len(terms)}")
    common = frame.complete(terms)
    whole = frame.design(terms, common)
    outcome = evaluate_outcome(frame, whole)

    # Subsets can share a design only if they agree on the terms that affect its rows or coding.
    decisive = set(frame.recoded(whole))
    if missing == "per-subset":
        decisive.update(k for k in terms if frame.complete([k]).sum() < frame.complete([]).sum())
    free = all_subsets(k for k in terms if k not in decisive)

    def tasks() -> Iterator[Callable[[], NDArray[np.void]]]:
        for fixed in all_subsets(sorted(decisive)):
            present = [k for k in terms if k not in decisive or fixed >> k & 1]
            if len(present) == len(terms):
                fitter = SubsetFitter(estimator, measure, whole, outcome)
            elif present:
                rows = common if missing == "common" else frame.complete(present)
                design = frame.design(present, rows)
                fitter = SubsetFitter(estimator, measure, design, evaluate_outcome(frame, design))
            else:
                continue
            yield from (partial(fitter.fit, b) for b in fitter.batches((free | fixed)[not fixed :]))

    records = []
    with progress(total, "fit") as advance:
        for batch in run_tasks(tasks(), workers if total > batch_size(len(frame)) else 1):
            records.append(batch)
            advance(len(batch))
    return Ranking(
        link=estimator.link,
        method=method,
        order=measure.order,
        terms=frame.terms,
        nobs=len(whole.matrix),
        dropped=len(frame) - len(whole.matrix),
        events=int(outcome.event.sum()),
        missing=missing,
        _at=None if measure.at is None else tuple(measure.at.items()),
        _reference=reference if isinstance(reference, str) else tuple(dict(reference).items()),
        _records=_best_first(np.concatenate(records)),
    )


def _as_point(option: str, point: Point) -> Point:
    if not hasattr(point, "keys") or any(np.ndim(value) for value in dict(point).values()):
        raise ValueError(f"{option} must map each column to one value, such as {{'age': 50}}")
    return dict(point)


def _best_first(records: NDArray[np.void]) -> NDArray[np.void]:
    """Sort by information, with smaller subsets first among equals and failed fits last."""
    subsets = records["subset"]
    return records[np.lexsort((subsets, np.bitwise_count(subsets), -records["information"]))]
