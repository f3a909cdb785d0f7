"""The data of a ranking: one matrix from which every subset takes its rows and columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from symdiv.divergence import Link
from symdiv.models.survival.cohort import Subjects
from symdiv.models.survival.estimator import Estimator
from symdiv.models.survival.inputs import evaluate_outcome
from symdiv.models.survival.outcome import Array, Mask, Outcome, Places
from symdiv.selection.enumeration import Members, mark_terms

if TYPE_CHECKING:
    from symdiv.models.design import Design, ModelFrame
    from symdiv.models.encoder import Encoder

Point = Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    """Features and outcomes, and how to fit and measure subsets of them.

    A term has one set of columns, except for an interaction whose coding depends on which other
    terms are present. That has a set for each coding.
    """

    link: Link
    method: str
    order: float
    outcome: Outcome
    matrix: Array  #: NaN where a term is missing
    names: tuple[str, ...]
    owners: Places  #: each column's term
    forced: tuple[int, ...]
    #: For each term with several codings: the term, those that decide its coding, the combinations
    #: of them that occur, and for each combination which of the term's columns it takes.
    codings: tuple[tuple[int, Places, Mask, Mask], ...]
    sources: tuple[tuple[Encoder, Places], ...]  #: the encoders' columns that make up the matrix
    specials: Encoder  #: of the offset and strata
    point: Array | None = None  #: the features at which to measure, or None for every subject's
    origin: Array | None = None  #: the null model's features, or None for their mean

    def stored(self) -> dict[str, Any]:
        """Return the fields in the types that a stored result may hold."""
        return {**vars(self), "outcome": self.outcome._asdict()}

    @classmethod
    def restore(cls, fields: Mapping[str, Any]) -> Study:
        """Undo `stored`."""
        return cls(**{**fields, "outcome": Outcome(**fields["outcome"])})

    @property
    def estimator(self) -> Estimator:
        """The way to fit."""
        return Estimator(self.link, self.method)

    @property
    def complete(self) -> Places:
        """The rows that have every term."""
        return np.flatnonzero(~np.isnan(self.matrix).any(axis=1))

    def columns(self, members: Members) -> Mask:
        """Return a row for each subset, which marks its columns."""
        marks = mark_terms(members, self.forced, self.owners.max() + 1)
        included = marks[:, self.owners]
        for term, deciders, combinations, taken in self.codings:
            found = (marks[:, None, deciders] == combinations).all(axis=2).argmax(axis=1)
            included[:, self.owners == term] &= taken[found]
        return included

    def reweighted(self, weights: Array) -> Study:
        """Return the study with other case weights, and without the rows that have none."""
        rows = np.flatnonzero(weights)
        outcome = self.outcome._replace(weights=weights).take(rows)
        return replace(self, outcome=outcome, matrix=self.matrix[rows])

    def row_at(self, point: Point) -> Array:
        """Return the features at a point that is given in the data's own columns."""
        return np.concatenate([encoder.row_at(point)[taken] for encoder, taken in self.sources])

    def subjects(self, rows: Places) -> Subjects:
        """Return some of its own rows, to predict for."""
        outcome = self.outcome.take(rows)
        return Subjects(self.matrix[rows], outcome.offset, outcome.strata, pd.Index(rows))

    def read(self, data: object) -> Subjects:
        """Return new rows, to predict for."""
        parts = [encoder.encode(data).matrix[:, taken] for encoder, taken in self.sources]
        return Subjects(*self.specials.encode(data)._replace(matrix=np.hstack(parts)))


def build_study(
    frame: ModelFrame,
    estimator: Estimator,
    order: float,
    members: Members,
    forced: tuple[int, ...],
    common: bool,
) -> Study:
    """Evaluate each term once: on the rows that have all terms if `common`, or else on its own."""

    def rows_of(terms: Sequence[int]) -> Mask:
        return frame.complete(None if common else terms)

    base = frame.design([], rows_of([]))
    alike = defaultdict(list)
    for term in range(len(frame.terms)):
        alike[b"" if common else rows_of([term]).tobytes()].append(term)
    designs = [frame.design(terms, rows_of(terms)) for terms in alike.values()]
    categorical = {factor for design in designs for factor in design.encoder.levels}
    deciders = dict(_find_deciders(frame.factors, categorical))
    pieces = [(d, np.flatnonzero(~np.isin(d.owners, list(deciders)))) for d in designs]

    codings = []
    for term, others in deciders.items():
        combinations = _combinations(members, forced, term, others)
        distinct: dict[tuple[tuple[str, ...], bytes], tuple[Design, Places]] = {}
        keys = []
        for combination in combinations:
            terms = [*others[combination].tolist(), term]
            design = frame.design(terms, rows_of(terms))
            taken = np.flatnonzero(design.owners == term)
            keys.append((tuple(design.names[j] for j in taken), design.rows.tobytes()))
            distinct.setdefault(keys[-1], (design, taken))
        pieces += distinct.values()
        if len(distinct) > 1:
            table = [[key == other for other in distinct for _ in other[0]] for key in keys]
            codings.append((term, others, combinations, np.array(table)))

    owners = np.concatenate([design.owners[taken] for design, taken in pieces])
    matrix, start = np.full((len(base.rows), len(owners)), np.nan, order="F"), 0
    for design, taken in pieces:
        rows = np.searchsorted(base.rows, design.rows)
        matrix[rows, start : (start := start + len(taken))] = design.matrix[:, taken]
    study = Study(
        link=estimator.link,
        method=estimator.method,
        order=order,
        outcome=deepcopy(evaluate_outcome(frame, base)),  # it may be a view of the user's data
        matrix=matrix,
        names=tuple(design.names[j] for design, taken in pieces for j in taken),
        owners=owners,
        forced=forced,
        codings=tuple(codings),
        sources=tuple((design.encoder.features_only(), taken) for design, taken in pieces),
        specials=base.encoder,
    )
    return study if study.outcome.weights is None else study.reweighted(study.outcome.weights)


def _find_deciders(
    factors: Sequence[Sequence[str]], categorical: set[str]
) -> Iterator[tuple[int, Places]]:
    """Yield each interaction with a category, and the earlier terms that span some of it."""
    sets = [set(term) for term in factors]
    for k, term in enumerate(sets):
        if len(term) > 1 and term & categorical:
            overlap = [s & term and s - categorical == term - categorical for s in sets[:k]]
            yield k, np.flatnonzero(list(map(bool, overlap)))


def _combinations(members: Members, forced: tuple[int, ...], term: int, others: Places) -> Mask:
    """Return the combinations of `others` that occur in the subsets that hold `term`."""
    marks = np.array([(members == k).any(axis=1) | (k in forced) for k in (term, *others)])
    found = marks[:, marks[0]] if marks[0].any() else np.ones((len(marks), 1), bool)
    return found[1:, group_rows(found.T)[0]].T


def group_rows(marks: Mask) -> tuple[Places, Places]:
    """Return the place of one row of each kind, and each row's kind."""
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)[1:]
