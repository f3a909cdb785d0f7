"""Recognise when one model is a special case of another, from their `structure()`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import orth

from symdiv.models.fitted import Array
from symdiv.models.regression import FAMILIES

Structure = Mapping[str, Any]
Edges = list[int | None]

# For a family and a wider one, the parameters that the first holds on a boundary: an infinite
# size, say. None means that some parameter has no meaning there.
_EDGES: dict[tuple[str, str], int | None] = {
    ("poisson", "negbin"): 1,
    ("poisson", "zip"): 1,
    ("poisson", "zinb"): 2,
    ("negbin", "zinb"): 1,
    ("zip", "zinb"): 1,
    ("hurdle-poisson", "hurdle-negbin"): 1,
    ("normal", "student-t"): 1,
    ("normal", "normal-mixture"): None,
    ("poisson", "negbin-1"): 1,
    ("negbin-geometric", "negbin"): 0,
    ("cauchy", "student-t"): 0,
    ("expon", "gamma"): 0,
    ("expon", "weibull_min"): 0,
    ("normal", "gennorm"): 0,
    ("laplace", "gennorm"): 0,
    ("normal", "skewnorm"): None,
}
_SURVEYED = (*FAMILIES, "two-part", "rounded-two-part", "survival")
# A hurdle model holds these too, if its zero part can give every kind of row any chance of zero.
_HURDLE_EDGES = {
    ("poisson", "hurdle-poisson"): 0,
    ("poisson", "hurdle-negbin"): 1,
    ("negbin", "hurdle-negbin"): 0,
    ("zip", "hurdle-poisson"): 0,
    ("zip", "hurdle-negbin"): 1,
    ("zinb", "hurdle-negbin"): 0,
}


class Nesting(NamedTuple):
    """How two models are related.

    `relation` is "non-nested", "equivalent", "reference within fitted", "fitted within reference"
    or "unknown". `edges` is as `inference.likelihood_ratio` takes it.
    """

    relation: str
    edges: int | None = None


def find_nesting(reference: Structure, fitted: Structure) -> Nesting:
    """Return how two models of the same rows are related."""
    if "family" not in reference or "family" not in fitted:
        return Nesting("unknown")
    forward, backward = _boundaries(reference, fitted), _boundaries(fitted, reference)
    if forward is not None and backward is not None:
        return Nesting("equivalent")
    for relation, edges in (
        ("reference within fitted", forward),
        ("fitted within reference", backward),
    ):
        if edges is not None:
            return Nesting(relation, None if None in edges else sum(filter(None, edges)))
    # Only the families of `fit` have had every pair looked at.
    known = all(each["family"].partition(" ")[0] in _SURVEYED for each in (reference, fitted))
    return Nesting("non-nested" if known else "unknown")


def row_features(structure: Structure) -> list[Array]:
    """Return the columns that tell one row's law from another's."""
    designs = (design for part, design in structure["designs"].items() if part != "membership")
    columns = [column for design in designs for column in design.T]
    columns += [structure.get(name) for name in ("offset", "zero_offset", "trials")]
    return [column for column in columns if column is not None and (column != column[0]).any()]


def is_uniform(structure: Structure) -> bool:
    """Return whether every row is known to have the same law."""
    return "designs" in structure and not row_features(structure)


def _boundaries(small: Structure, large: Structure) -> Edges | None:
    """List the boundaries on which `small` lies in `large`, or return None if it does not."""
    family, latent = _family_edges(small, large), _latent_edges(small, large)
    if family is None or latent is None:
        return None
    return family + latent if _links_agree(small, large) and _spanned(small, large) else None


def _family_edges(small: Structure, large: Structure) -> Edges | None:
    families = small["family"], large["family"]
    zero = large.get("designs", {}).get("zero")
    if families in _EDGES:
        # With no extra zeros, their slopes are undefined.
        sloped = zero is not None and "zero" not in small["designs"] and zero.shape[1] > 1
        return [None if sloped else _EDGES[families]]
    if families in _HURDLE_EDGES and _saturates(zero, small):
        return [_HURDLE_EDGES[families]]
    if all(family.startswith("survival") for family in families) and is_uniform(small):
        return []  # without features, every link gives the same law
    return [] if families[0] == families[1] else None


def _latent_edges(small: Structure, large: Structure) -> Edges | None:
    """Compare random intercepts, classes and free variances, which all tie a unit's rows."""
    counts = {
        name: (small.get(name, least), large.get(name, least))
        for name, least in (("random", 0), ("classes", 1), ("free", 0))
    }
    if any(few > many for few, many in counts.values()):
        return None
    tied = small.get("random") or small.get("free") or small.get("classes", 1) > 1
    if tied and not np.array_equal(small["units"], large["units"]):
        return None
    added = {name for name, (few, many) in counts.items() if few < many}
    return [edge for name, edge in (("random", 1), ("classes", None)) if name in added]


def _links_agree(small: Structure, large: Structure) -> bool:
    """Return whether the larger model's link can give all that the smaller one's does."""
    if small.get("link") == large.get("link"):
        return True
    if "zero" in large.get("designs", {}):  # the link is that of the zero part
        return "zero" not in small["designs"] or _saturates(large["designs"]["zero"], small)
    return not small.get("random") and _saturates(large["designs"]["mean"], small)


def _spanned(small: Structure, large: Structure) -> bool:
    """Return whether each linear predictor of `small` is one that `large` can take."""
    if "designs" not in large or "designs" not in small:  # one of SciPy's, which has no features
        return "designs" not in small or is_uniform(small)
    needed = dict(small["designs"])
    if small.get("classes", 1) == 1:
        needed.pop("membership", None)
    for part, name in ("mean", "offset"), ("zero", "zero_offset"):
        own, other = (0 if each.get(name) is None else each[name] for each in (small, large))
        if part in needed and np.any(shift := own - other):
            needed[part] = np.column_stack([needed[part], shift])
    designs = large["designs"]
    return all(part in designs and _spans(designs[part], each) for part, each in needed.items())


def _spans(design: Array, columns: Array) -> bool:
    """Return whether each of `columns` is a linear combination of the design's."""
    if len(design) != len(columns):
        return False
    if np.array_equal(design[:, : columns.shape[1]], columns):
        return True
    basis = orth(design / np.maximum(abs(design).max(axis=0), 1e-300), 1e-13)
    residuals = columns - basis @ (basis.T @ columns)
    # A column far from zero is judged by its spread, or any design with an intercept would do.
    allowed = 1e-8 * np.ptp(columns, axis=0) + 1e-12 * abs(columns).max(axis=0)
    return bool((abs(residuals) <= allowed).all())


def _saturates(design: Array | None, structure: Structure) -> bool:
    """Return whether `design` can give any value to each kind of row that a model tells apart."""
    if design is None:
        return False
    columns = np.column_stack([np.ones(len(design)), *row_features({**structure, "trials": None})])
    unseen = np.ones(len(design), bool)
    kinds: list[Any] = []
    while unseen.any():
        if len(kinds) == design.shape[1]:
            return False
        kinds.append((columns == columns[unseen.argmax()]).all(axis=1))
        unseen &= ~kinds[-1]
    return _spans(design, np.column_stack(kinds).astype(float))
