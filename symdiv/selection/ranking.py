"""Rank the subsets of a formula's terms by their divergence from the null model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from symdiv import divergence
from symdiv.divergence.links import Link, check_order
from symdiv.models.errors import check_choice
from symdiv.models.parallel import check_count, check_workers
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.inputs import survival_frame
from symdiv.selection.enumeration import count_terms, find_margins, list_subsets
from symdiv.selection.information import measure_subsets
from symdiv.selection.result import Ranking
from symdiv.selection.study import Point, build_study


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
    *,
    forced: str | Sequence[str] = (),
    max_size: int | None = None,
    hierarchy: bool = True,
    weights: str | ArrayLike | None = None,
) -> Ranking:
    """Fit the non-empty subsets of a formula's terms, and rank them by information.

    A subset's information is the divergence K(f_θ : f_0) of the link at θ = β'(z - reference),
    averaged over the subjects' features z. With the defaults it does not depend on the features'
    units or origin. There may be up to 4,194,303 subsets, as 22 terms have.

    Parameters
    ----------
    formula, data, link, method, weights
        As in `fit_survival`. A categorical term enters whole, and strata and offsets are in every
        model.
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
    forced : str or sequence of str
        Terms of the formula that every subset holds.
    max_size : int, optional
        The most terms in a subset, counting the forced ones.
    hierarchy : bool
        Whether an interaction appears only with those of its main effects, and of its lower
        interactions, that the formula has.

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
    at = None if at is None else as_point("at", at)
    if isinstance(reference, str):
        check_choice("reference", reference, ("mean", "zero"))
    else:
        reference = as_point("reference", reference)

    frame = survival_frame(formula, data, weights)
    if not frame.terms:
        raise ValueError("the formula has no terms to rank")
    margins = find_margins(frame.factors) if hierarchy else [[] for _ in frame.terms]
    named = [_find_term(name, frame.terms) for name in np.atleast_1d(forced).tolist()]
    always = tuple(sorted({*named, *(j for k in named for j in margins[k])}))
    most = len(frame.terms) if max_size is None else check_count("max_size", max_size)
    if most < len(always):
        raise ValueError(f"max_size is {most}, but it counts the {len(always)} forced terms")
    members = list_subsets(margins, always, most - len(always))

    study = build_study(frame, estimator, float(order), members, always, missing == "common")
    estimator.prepare(study.matrix[:, :0], study.outcome)  # refuses an outcome that orders nobody
    if at is not None:
        study = replace(study, point=study.row_at(at))
    if not isinstance(reference, str):
        study = replace(study, origin=study.row_at(reference))
    elif reference == "zero":
        study = replace(study, origin=np.zeros(len(study.names)))

    records, complete = measure_subsets(study, members, workers), study.complete
    return Ranking(
        link=estimator.link,
        method=method,
        order=study.order,
        terms=frame.terms,
        forced=tuple(frame.terms[k] for k in always),
        max_size=None if max_size is None else most,
        nobs=len(complete),
        dropped=len(frame) - len(complete),
        events=int(study.outcome.event[complete].sum()),
        missing=missing,
        _at=None if at is None else tuple(at.items()),
        _reference=reference if isinstance(reference, str) else tuple(reference.items()),
        _members=members,
        _records=records,
        _order=np.lexsort((count_terms(members, ()), -records["information"])).astype(np.int32),
        _study=study.stored(),
    )


def as_point(option: str, point: Point) -> Point:
    """Return a mapping or a Series as a dictionary with one value for each column."""
    if not hasattr(point, "keys") or any(np.ndim(value) for value in dict(point).values()):
        raise ValueError(f"{option} must map each column to one value, such as {{'age': 50}}")
    return dict(point)


def _find_term(name: object, terms: Sequence[str]) -> int:
    """Return a term's place, whatever its spaces, its backticks and the order of its factors."""

    def key(text: object) -> list[str]:
        return sorted("".join(str(text).replace("`", "").split()).split(":"))

    for k, term in enumerate(terms):
        if key(term) == key(name):
            return k
    raise ValueError(f"cannot force {name!r}: the formula's terms are {', '.join(terms)}")
