"""The multivariate normal and Dirichlet families."""

from __future__ import annotations

from typing import Any

import numpy as np

from symdiv.divergence.pairs._sticks import breaks
from symdiv.divergence.pairs.base import Array, Distribution
from symdiv.divergence.pairs.categorical import totals
from symdiv.divergence.pairs.forms import Domain
from symdiv.divergence.pairs.members import Member
from symdiv.divergence.pairs.precise import closed_forms, generated

_REAL = Domain(-np.inf, False, np.inf, False, False)
_POSITIVE = Domain(0, False, np.inf, False, False)


class _Multivariate(Distribution):
    def _partner(self, other: Distribution) -> list[Array]:
        """Return the parameters of `other`, which must be of this family and dimension."""
        if type(other) is not type(self):
            raise ValueError(f"a {self.name} distribution can be compared only with another")
        sizes = [side._arrays()[0][0].shape[-1] for side in (self, other)]
        if sizes[0] != sizes[1]:
            raise ValueError(f"the distributions have {sizes[0]} and {sizes[1]} dimensions")
        return list(other.parameters.values())


class MultivariateNormal(_Multivariate):
    """Normal distributions. The kernel checks each covariance as it factors it."""

    name, _core = "multivariate-normal", (1, 2)

    def __init__(self, mean: Array, cov: Array) -> None:
        if not mean.ndim or cov.shape[-2:] != mean.shape[-1:] * 2 or not mean.shape[-1]:
            raise ValueError(
                "mean and cov need shapes (..., d) and (..., d, d), "
                f"not {mean.shape} and {cov.shape}"
            )
        self.parameters = {"mean": mean, "cov": cov}
        for key, value in self.parameters.items():
            _REAL.check(value, key)

    def _closed_form(self, other: Distribution, order: Any) -> Array:
        from symdiv.divergence.pairs._gaussian import divergences  # which loads LAPACK

        arrays = [*self.parameters.values(), *self._partner(other)]
        shape = np.broadcast_shapes(self.shape, other.shape, np.shape(order))
        flat = [
            _rows(array, shape, core) for array, core in zip(arrays, self._core * 2, strict=True)
        ]
        flat.append(_rows(np.asarray(order), shape, 0))
        return divergences(*flat).reshape(shape)

    def _precise_form(self, other: Distribution, order: float) -> Any:
        from mpmath import mp

        arrays = [*self.parameters.values(), *self._partner(other)]
        mean, cov, mean2, cov2 = (mp.matrix(array.tolist()) for array in arrays)
        cov, cov2, q = (cov + cov.T) / 2, (cov2 + cov2.T) / 2, mp.mpf(order)
        first, second = mp.cholesky(cov, tol=0), mp.cholesky(cov2, tol=0)
        try:
            mixed = mp.cholesky(q * cov2 + (1 - q) * cov, tol=0)
        except (ValueError, ZeroDivisionError):
            return mp.inf

        def log_ratio(factor: Any) -> Any:
            return mp.fsum(mp.log(factor[k, k] / second[k, k]) for k in range(factor.rows))

        value = q * mp.norm(mixed**-1 * (mean - mean2)) ** 2 / 2 - log_ratio(first)
        if q == 1:
            return value + (mp.mnorm(second**-1 * first, "f") ** 2 - cov.rows) / 2
        return value + log_ratio(mixed) / (1 - q)

    def _is_symmetric(self) -> bool:
        # A reflection through the midpoint of two means exchanges the members.
        cov = self.parameters["cov"]
        return bool((cov == cov[(0,) * (cov.ndim - 2)]).all())


class Dirichlet(_Multivariate):
    """Dirichlet distributions.

    The shares that successive components take of what is left are independent beta variables, so
    a divergence is the sum of theirs.
    """

    name, _core = "dirichlet", (1,)

    def __init__(self, alpha: Array) -> None:
        if not alpha.ndim or alpha.shape[-1] < 2:
            raise ValueError("alpha must be a vector with at least two entries")
        _POSITIVE.check(alpha, "alpha")
        self.parameters = {"alpha": alpha}

    def _closed_form(self, other: Distribution, order: Any) -> Array:
        first, second = _breaks(self.parameters["alpha"]), _breaks(*self._partner(other))
        order = order if np.isscalar(order) else order[..., None]
        return np.asarray(totals(closed_forms(first, second, order)))

    def _precise_form(self, other: Distribution, order: float) -> Any:
        from mpmath import mp

        row = _breaks(self.parameters["alpha"])._form.row
        part = generated("kl" if order == 1 else "renyi", row)
        a, b = self.parameters["alpha"].tolist(), self._partner(other)[0].tolist()
        sticks = range(1, len(a))
        return mp.fsum(
            part(a[k], mp.fsum(a[:k]), 0, b[k], mp.fsum(b[:k]), 0, order) for k in sticks
        )


def _rows(array: Array, shape: tuple[int, ...], core: int) -> Array:
    """Broadcast the leading axes and flatten them, with no copy of an array that they all share."""
    inner = array.shape[array.ndim - core :]
    return np.broadcast_to(np.array(array, copy=None, order="C"), shape + inner).reshape(-1, *inner)


def _breaks(alpha: Array) -> Member:
    """Return the beta laws of each component against those before it, whose sum is kept exact."""
    a, b, b_low = breaks(alpha.reshape(-1, alpha.shape[-1])).reshape(3, *alpha[..., 1:].shape)
    return Member("_stick", {"a": a, "b": b, "b_low": b_low})
