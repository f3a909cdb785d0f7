"""List the subsets of a formula's terms that are to be fitted.

A subset is a row of its terms' places in the formula, in increasing order and padded with -1, so
a small subset of many terms stays small. The forced terms are in every subset, and are not listed.
"""

from collections.abc import Collection, Sequence
from math import comb

import numpy as np
from numpy.typing import NDArray

Members = NDArray[np.int16]

#: The subsets of 22 terms.
MAX_SUBSETS = 2**22 - 1


def find_margins(factors: Sequence[Collection[str]]) -> list[list[int]]:
    """Return for each term the others whose factors it contains. They come before it."""
    sets = [frozenset(term) for term in factors]
    return [
        [j for j in range(k) if sets[j] < term] if len(term) > 1 else []
        for k, term in enumerate(sets)
    ]


def list_subsets(margins: Sequence[Sequence[int]], forced: Collection[int], most: int) -> Members:
    """Return the subsets of at most `most` terms, besides the forced, that hold all their margins.

    Neighbours differ in few terms, so that one fit is a good start for the next.
    """
    needs = {k: set(terms).difference(forced) for k, terms in enumerate(margins) if k not in forced}
    most = min(most, len(needs))
    plain = sum(not terms for terms in needs.values())
    total = 0
    for size in range(most + 1):
        _check_total(total := total + comb(plain, size), forced)

    growing, full = np.full((1, most), -1, np.int16), []
    sizes, total = np.zeros(1, np.int16), 1
    for term, needed in needs.items() if most else ():
        rows = np.arange(len(growing))[::-1]  # reflected, as in a Gray code
        for margin in needed:
            rows = rows[(growing[rows] == margin).any(axis=1)]
        _check_total(total := total + len(rows), forced)
        added = growing[rows]
        added[np.arange(len(rows)), sizes[rows]] = term
        room = sizes[rows] + 1 < most
        full.append(added[~room])
        growing = np.concatenate([growing, added[room]])
        sizes = np.concatenate([sizes, sizes[rows][room] + 1])
    return np.concatenate([growing, *full])[not forced :]


def _check_total(total: int, forced: Collection[int]) -> None:
    if total - (not forced) > MAX_SUBSETS:
        raise ValueError(
            f"there are more than {MAX_SUBSETS:,} subsets, the limit; set max_size (--max-size) "
            "to rank only small ones, or use screen to try each feature on its own"
        )


def count_terms(members: Members, forced: Collection[object]) -> NDArray[np.intp]:
    """Return the size of each subset."""
    return np.count_nonzero(members >= 0, axis=1) + len(forced)


def mark_terms(members: Members, forced: Sequence[int], terms: int) -> NDArray[np.bool_]:
    """Return a row for each subset and a column for each term, true where it holds the term."""
    marks = np.zeros((len(members), terms + 1), bool)
    np.put_along_axis(marks, members, True, axis=1)
    marks[:, list(forced)] = True
    return marks[:, :-1]


def name_subsets(
    members: Members, forced: Sequence[int], terms: Sequence[str]
) -> list[tuple[str, ...]]:
    """Return the names of each subset's terms, in the formula's order."""
    names, sizes = np.array(terms, dtype=object), count_terms(members, ())
    subsets = np.empty(len(members), dtype=object)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        always = np.broadcast_to(np.array(forced, np.int16), (len(rows), len(forced)))
        places = np.sort(np.hstack([members[rows, :size], always]))
        subsets[rows] = np.fromiter(zip(*names[places.T], strict=True), object, len(rows))
    return subsets.tolist()


def sum_by_term(
    members: Members, forced: Sequence[int], terms: int, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return for each term the total weight of the subsets that hold it."""
    totals = np.zeros(terms + 1)
    for column in members.T:
        totals += np.bincount(column + 1, weights, terms + 1)
    totals[1:][list(forced)] = weights.sum()
    return totals[1:]
