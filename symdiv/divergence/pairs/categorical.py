"""Probability vectors, as distributions on 0, 1, 2 and so on."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symdiv.divergence.pairs._laws import CallbackLaw
from symdiv.divergence.pairs.base import Array, Distribution, Univariate, bounded, select
from symdiv.divergence.pairs.forms import Domain
from symdiv.divergence.pairs.members import Member
from symdiv.divergence.pairs.precise import closed_forms

#: How far from 1 a vector's sum may be. It leaves room for single precision and printed tables.
SLACK = 1e-4


def totals(vectors: Array) -> Array:
    """Sum along the last axis, which for a short one is much faster than ``sum``."""
    return np.einsum("...k->...", vectors) if vectors.shape[-1] < 64 else vectors.sum(-1)


def check_probabilities(vectors: Array, what: str) -> Array:
    """Return `vectors`, or raise unless each along the last axis is a distribution."""
    if not vectors.ndim or not vectors.shape[-1]:
        raise ValueError(f"{what} must be a vector with an entry for each category")
    Domain(0, True, np.inf, False, False).check(vectors, what)
    Domain(1 - SLACK, True, 1 + SLACK, True, False).check(totals(vectors), f"the sum of {what}")
    return vectors


class Categorical(Univariate):
    """The distributions with masses `p` along the last axis, each divided by their sum."""

    name, discrete, _core = "categorical", True, (1,)

    def __init__(self, p: Array) -> None:
        self.parameters = {"p": p}

    def support(self) -> tuple[Any, Any]:
        """Return the ends of the support."""
        present = self.parameters["p"] > 0
        return present.argmax(-1) + 0.0, present.shape[-1] - 1.0 - present[..., ::-1].argmax(-1)

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the mass."""
        with np.errstate(divide="ignore"):
            return np.log(_look_up(self._masses(), x, 0, 0) * (np.floor(x) == x))

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X ≤ x)."""
        return _look_up(self._masses().cumsum(-1)[..., :-1], x, 0, 1)

    def sf(self, x: ArrayLike) -> Any:
        """Return P(X > x)."""
        return _look_up(self._masses()[..., :0:-1].cumsum(-1)[..., ::-1], x, 1, 0)

    def mean(self) -> Any:
        """Return the mean."""
        masses = self._masses()
        return masses @ np.arange(masses.shape[-1])

    def _masses(self) -> Array:
        return self.parameters["p"] / totals(self.parameters["p"])[..., None]

    def _law(self) -> CallbackLaw:
        with np.errstate(divide="ignore"):
            logs = np.log(self._masses())

        def log_mass(member: int, x: Array) -> Array:
            return logs[member, x.clip(0, logs.shape[1] - 1).astype(int)]

        return CallbackLaw(log_mass, np.zeros(self.shape), *self.support(), True, True)

    def _landmarks(self, detail: int) -> tuple[Array, Array]:
        # Close enough together that every mass between them is added.
        places = np.arange(0, self.parameters["p"].shape[-1], 4096)
        return bounded(*self.support(), places, np.ones(len(places)))

    def _precise_density(self) -> Callable[[Any], Any]:
        from mpmath import mp

        masses = self.parameters["p"].tolist()
        with mp.workprec(2200):
            total = mp.fsum(masses)
        return lambda x: masses[int(x)] / total if 0 <= x < len(masses) else mp.zero

    def _closed_form(self, other: Distribution, order: Any) -> Array | None:
        if not isinstance(other, Categorical):
            return None
        p, r = self.parameters["p"], other.parameters["p"]
        if p.shape[-1] != r.shape[-1]:
            raise ValueError(f"the vectors have {p.shape[-1]} and {r.shape[-1]} categories")
        with np.errstate(all="ignore"):
            values = _by_excess(p, r, order) if np.all(order == 1) else _renyi(p, r, order)
        return np.asarray(values)

    def _precise_form(self, other: Distribution, order: float) -> Any:
        from mpmath import mp

        if not isinstance(other, Categorical):
            return np.nan
        p, r, q = self._precise_density(), other._precise_density(), mp.mpf(order)
        pairs = [(p(k), r(k)) for k in range(len(self.parameters["p"])) if p(k)]
        if q >= 1 and not all(b for _, b in pairs):
            return mp.inf
        if q == 1:
            return mp.fsum(a * mp.log(a / b) for a, b in pairs)
        return mp.log(mp.fsum(b * (a / b) ** q for a, b in pairs if b)) / (q - 1)


def _look_up(table: Array, x: ArrayLike, before: float, after: float) -> Any:
    """Return each table's entry at the floor of `x`."""
    ends = np.ones((*table.shape[:-1], 1))
    table = np.concatenate([before * ends, table, after * ends, np.nan * ends], axis=-1)
    size = table.shape[-1]
    places = np.nan_to_num(np.floor(x).clip(-1, size - 3) + 1, nan=size - 1).astype(int)
    starts = size * np.arange(ends.size).reshape(ends.shape[:-1])
    return table.ravel()[starts + places]


def _excess(p: Array, r: Array, order: Any) -> Any:
    """Return (p^q r^(1-q) - q p - (1-q) r) / (q - 1), the divergence of two Poisson laws."""
    first, second = (Member("poisson", {"mean": np.asarray(mean)}) for mean in (p, r))
    return closed_forms(first, second, order)


def _by_excess(p: Array, r: Array, order: Any) -> Any:
    """Add terms that are never negative, and take out the part due to unequal totals."""
    total, first = totals(r), totals(p)
    excess = totals(_excess(p, r, order if np.isscalar(order) else order[..., None]))
    gap, part = (first - total) / total, 0.0
    if np.any(np.maximum(order, 1) * (abs(gap) + 1e-14) ** 2 > 1e-16 * excess):
        gap = totals(p - r) / total
        # That part is nearly proportional to the square of the gap, which 1 + gap would round.
        ratio = 1 + np.where(abs(gap) < 2**-52, 2**-52, gap)
        part = total * _excess(ratio, np.ones(()), order) * (gap / (ratio - 1)) ** 2
    value = (excess - part) / (first * (1 + gap) ** (order - 1))
    if np.any(order != 1):
        value = np.where(order == 1, value, np.log1p((order - 1) * value) / (order - 1))
    return np.where(excess < 4 * part, -1, value)


def _renyi(p: Array, r: Array, order: Any) -> Array:
    """Sum the products p^q r^(1-q) by their logarithms, unless that sum is near 1."""
    q = np.asarray(order)[..., None]
    log_ratio = np.where(abs(p - r) < r / 2, np.log1p((p - r) / r), np.log(p) - np.log(r))
    logs = np.where(p == 0, -np.inf, np.log(p) + (q - 1) * log_ratio)
    top = logs.max(-1)
    moment = np.where(np.isinf(top), top, top + np.log(totals(np.exp(logs - top[..., None]))))
    scale = np.log(totals(p)) + (order - 1) * np.log1p(totals(p - r) / totals(r))
    values = np.asarray((moment - scale) / (order - 1))
    near = np.broadcast_to((abs(moment) < 0.7) | (order == 1), values.shape)
    chosen = order if np.isscalar(order) else select(order, near.shape, near)
    p, r = select(p, near.shape, near, 1), select(r, near.shape, near, 1)
    values[near] = _by_excess(p, r, chosen)
    return values
