"""Symmetric measures built from the Kullback-Leibler and Rényi divergences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.pairs.adapters import as_distribution, as_pair
from symdiv.divergence.pairs.base import Array, Distribution
from symdiv.divergence.pairs.categorical import Categorical
from symdiv.divergence.pairs.constructors import mixing_weights, mixture
from symdiv.divergence.pairs.measures import kl, renyi
from symdiv.divergence.pairs.numeric import integrate_within

#: The most distributions in a pairwise matrix, which then takes 3.2 GB.
MAX_PAIRWISE = 20_000


def _harmonic(a: Any, b: Any) -> Any:
    with np.errstate(divide="ignore", over="ignore"):
        return 2 / (1 / a + 1 / b)


_MEANS: dict[str, Callable[[Any, Any], Any]] = {
    "minimum": np.minimum,
    "arithmetic": lambda a, b: a / 2 + b / 2,
    "geometric": lambda a, b: np.sqrt(a) * np.sqrt(b),
    "harmonic": _harmonic,
}


def symmetrised(p: Any, r: Any, mean: str, *, rtol: float = 1e-10) -> Any:
    """Combine K(p : r) and K(r : p).

    Parameters
    ----------
    p, r, rtol
        As in `kl`.
    mean : {"minimum", "arithmetic", "geometric", "harmonic"}
        How to combine them. The minimum is the intrinsic discrepancy.
    """
    if mean not in _MEANS:
        raise ValueError(f"unknown mean {mean!r}; choose from {', '.join(_MEANS)}")
    p, r = as_pair(p, r)
    return _MEANS[mean](kl(p, r, rtol=rtol), kl(r, p, rtol=rtol))


def jeffreys(p: Any, r: Any, *, rtol: float = 1e-10) -> Any:
    """Compute the Jeffreys divergence K(p : r) + K(r : p). The arguments are those of `kl`."""
    return 2 * symmetrised(p, r, "arithmetic", rtol=rtol)


def bhattacharyya(p: Any, r: Any, *, rtol: float = 1e-10) -> Any:
    """Compute the Bhattacharyya distance -log ∫ √(p r). The arguments are those of `kl`."""
    return renyi(p, r, 0.5, rtol=rtol) / 2


def hellinger(p: Any, r: Any, *, rtol: float = 1e-10) -> Any:
    """Compute the Hellinger distance √(1 - ∫ √(p r)), from 0 to 1. Arguments are as in `kl`."""
    return np.sqrt(-np.expm1(-bhattacharyya(p, r, rtol=rtol)))


def jensen_shannon(
    distributions: Any, weights: ArrayLike | None = None, *, rtol: float = 1e-10
) -> Any:
    """Compute the Jensen-Shannon divergence: the weighted mean of each K(f : mixture).

    Parameters
    ----------
    distributions : sequence
        Univariate distributions or probability vectors, or an array of them along its first axis.
    weights : array_like, optional
        Their probabilities. By default they are equal.
    rtol : float
        As in `kl`.

    Examples
    --------
    >>> print(f"{jensen_shannon([[1, 0], [0, 1]]):.6f}")
    0.693147
    """
    parts = _listed(distributions)
    mixed = mixture(parts, weights)
    shares = [share for share, _ in mixed._weighted()]
    if all(isinstance(part, Categorical) for part in parts):
        # The mixture minimises the mean divergence, so its rounding has only a second-order effect.
        masses = np.broadcast_arrays(*(part._masses() for part in parts))
        plain = sum(share[..., None] * p for share, p in zip(shares, masses, strict=True))
        mixed = Categorical(np.where(np.ptp(masses, axis=0) == 0, masses[0], plain))
    else:
        shape = mixed.shape
        known = np.broadcast_to(~mixed._unknown(), shape)
        values = np.full(shape, np.nan)
        values[known] = integrate_within(mixed._select(shape, known), rtol)
        if not np.isnan(values[known]).any():
            return values[()]
    # Term by term is slower, but has more ways to reach the tolerance.
    terms = (
        share * np.where(share == 0, 0, kl(part, mixed, rtol=rtol))
        for share, part in zip(shares, parts, strict=True)
    )
    return sum(terms)


class Bounds(NamedTuple):
    """Two upper bounds on a Jensen-Shannon divergence."""

    jeffreys: float  #: the sum over pairs of both weights times the Jeffreys divergence
    entropy: float  #: the entropy of the weights


def jensen_shannon_bounds(
    distributions: Any, weights: ArrayLike | None = None, *, rtol: float = 1e-10
) -> Bounds:
    """Compute two upper bounds on `jensen_shannon`, which need no mixture.

    The arguments are the same, but the distributions may be multivariate, and each is a single one.

    Returns
    -------
    jeffreys : float
        The sum over pairs of both weights times the Jeffreys divergence.
    entropy : float
        The entropy of the weights.
    """
    matrix = pairwise(distributions, rtol=rtol)
    shares = mixing_weights(weights, len(matrix))
    if shares.ndim > 1:
        raise ValueError("the bounds take one vector of weights")
    used = shares != 0
    shares = shares[used] / shares.sum()
    return Bounds(
        float(shares @ matrix[used][:, used] @ shares), float(abs(shares @ np.log(shares)))
    )


def pairwise(distributions: Any, order: float = 1, *, rtol: float = 1e-10) -> Array:
    """Compute the matrix of divergences of each distribution (row) from each other (column).

    Only half is computed where symmetry is proved: at order 1/2, and for shifts of an even density.

    Parameters
    ----------
    distributions : sequence
        Single distributions, or a one-dimensional array of them. There may be up to 20,000.
    order : float
        The Rényi order; 1 gives Kullback-Leibler.
    rtol : float
        As in `kl`.

    Examples
    --------
    >>> from symdiv import distribution
    >>> pairwise(distribution("normal", loc=[0, 1, 3]))
    array([[0. , 0.5, 4.5],
           [0.5, 0. , 2. ],
           [4.5, 2. , 0. ]])
    """
    groups = _grouped(distributions)
    count = sum(len(places) for places, _ in groups)
    if count > MAX_PAIRWISE:
        raise ValueError(f"a pairwise matrix may have {MAX_PAIRWISE:,} rows, not {count:,}")
    matrix = np.empty((count, count))
    for k, (rows, first) in enumerate(groups):
        block = _within(first, order, rtol)
        if len(groups) == 1:
            return block
        matrix[np.ix_(rows, rows)] = block
        for columns, second in groups[:k]:
            block = matrix[np.ix_(rows, columns)] = renyi(first[:, None], second, order, rtol=rtol)
            back = block.T if order == 0.5 else renyi(second[:, None], first, order, rtol=rtol)
            matrix[np.ix_(columns, rows)] = back
    return matrix


def _within(members: Distribution, order: float, rtol: float) -> Array:
    (count,) = members.shape
    matrix = np.zeros((count, count))
    symmetric = count and (order == 0.5 or members._is_symmetric())
    step = max(2**16 // max(count, 1), 16)
    for start in range(0, count, step):
        stop = min(start + step, count)
        block = members[start:stop]
        rows, columns = np.triu_indices(stop - start, 1)
        upper = renyi(block[rows], block[columns], order, rtol=rtol)
        lower = upper if symmetric else renyi(block[columns], block[rows], order, rtol=rtol)
        matrix[start + rows, start + columns], matrix[start + columns, start + rows] = upper, lower
        upper = renyi(block[:, None], members[stop:], order, rtol=rtol)
        lower = upper if symmetric else renyi(members[stop:], block[:, None], order, rtol=rtol)
        matrix[start:stop, stop:], matrix[stop:, start:stop] = upper, lower.T
    np.fill_diagonal(matrix, np.where(members._unknown(), np.nan, 0))
    return matrix


def _listed(distributions: Any) -> list[Any]:
    if isinstance(distributions, list | tuple):
        return [as_distribution(item) for item in distributions]
    array = as_distribution(distributions)
    if not array.shape:
        raise ValueError("expected several distributions, not a single one")
    return [array[k] for k in range(array.shape[0])]


def _grouped(distributions: Any) -> list[tuple[list[int], Distribution]]:
    """Gather distributions into arrays of one kind, each with the places of its members."""
    if not isinstance(distributions, list | tuple):
        array = as_distribution(distributions)
        if len(array.shape) != 1:
            raise ValueError(
                f"expected a list of distributions, not an array of shape {array.shape}"
            )
        return [(list(range(array.shape[0])), array)]
    parts, kinds = _listed(distributions), dict[Any, list[int]]()
    for k, part in enumerate(parts):
        if part.shape:
            raise ValueError(
                f"item {k} is an array of shape {part.shape}, not a single distribution"
            )
        sizes = tuple((key, value.shape) for key, value in part.parameters.items())
        kinds.setdefault((part.name, sizes) if part._stacks else k, []).append(k)
    groups = []
    for places in kinds.values():
        columns = zip(*(parts[k].parameters.values() for k in places), strict=True)
        groups.append((places, parts[places[0]][None]._with(list(map(np.array, columns)))))
    return groups
