"""One linear predictor's features, in the standardised units that the search works in."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv, dpotrf

from symdiv.models.errors import CollinearityError
from symdiv.models.fitted import Array
from symdiv.models.regression._scans import NARROW_FEATURES, narrow_gram, standardise

#: The share of a feature's sum of squares that the features before it must leave unexplained.
COLLINEAR = 1e-12
_BLOCK = 1024  # rows to a call of BLAS, which Ctrl-C cannot stop


class Part(NamedTuple):
    """A design whose intercept, if it has one, comes first in `names` and is not stored."""

    names: tuple[str, ...] = ("Intercept",)
    columns: Array | None = None  #: one row for each feature, less its centre and over its scale
    centres: Array = np.empty(0)
    scales: Array = np.empty(0)
    offset: Array | None = None

    @classmethod
    def of(cls, X: Array, names: Sequence[str], intercept: bool, offset: Array | None) -> Part:
        """Standardise a finite matrix that has no column for the intercept."""
        if not (X.shape[1] or intercept):
            raise ValueError("a model needs an intercept or a feature")
        columns, centres, scales = standardise(X, intercept)
        names = ("Intercept", *names) if intercept else tuple(names)
        return cls(names, columns if len(scales) else None, centres, scales, offset)

    @property
    def intercept(self) -> bool:
        """Whether the first coefficient is an intercept."""
        return len(self.names) > len(self.scales)

    @property
    def uniform(self) -> bool:
        """Whether the predictor is the same in every row."""
        return self.columns is None and self.offset is None

    def take(self, rows: Any) -> Part:
        """Return some rows, in the same units."""
        return self._replace(
            columns=None if self.columns is None else np.ascontiguousarray(self.columns[:, rows]),
            offset=None if self.offset is None else self.offset[rows],
        )

    def design(self, rows: int) -> Array:
        """Return a row for each coefficient, the intercept included."""
        ones = np.ones((int(self.intercept), rows))
        return ones if self.columns is None else np.vstack([ones, self.columns])

    def matrix(self, rows: int) -> Array:
        """Return the design matrix in the data's units, with a column for each coefficient."""
        design = self.design(rows)
        features = design[self.intercept :]
        features[:] = features * self.scales[:, None] + self.centres[:, None]
        return design.T

    def predict(self, theta: Array) -> Array:
        """Return the predictor on the last axis, which has length 1 if it is `uniform`."""
        value: Any = theta[..., :1] if self.intercept else 0
        if self.columns is not None:
            value = value + theta[..., self.intercept :] @ self.columns
        return np.asarray(value if self.offset is None else value + self.offset)

    def to_coefficients(self) -> Array:
        """Return the matrix that takes standardised coefficients to the data's units."""
        size, first = len(self.names), int(self.intercept)
        matrix = np.zeros((size, size))
        matrix.flat[first * (size + 1) :: size + 1] = 1 / self.scales
        if first:
            matrix[0, 0], matrix[0, 1:] = 1, -self.centres / self.scales
        return matrix

    def gram(self, rows: int, weights: Array | None = None) -> Array:
        """Return the weighted sums of squares and products of `design`."""
        if self.columns is not None and len(self.columns) <= NARROW_FEATURES:
            weights = None if weights is None else np.ascontiguousarray(weights)
            return narrow_gram(self.columns, self.intercept, weights)
        gram, first = np.zeros((len(self.names),) * 2), int(self.intercept)
        if self.columns is not None:
            for start in range(0, rows, _BLOCK):
                block = self.columns[:, start : start + _BLOCK]
                weighted = block if weights is None else block * weights[start : start + _BLOCK]
                gram[first:, first:] += weighted @ block.T
                gram[:first, first:] += weighted.sum(axis=1)
        if first:
            gram[0, 0], gram[1:, 0] = rows if weights is None else weights.sum(), gram[0, 1:]
        return gram

    def regress(self, values: Array, weights: Array | None, gram: Array | None = None) -> Array:
        """Solve the normal equations for `values`, ignoring the offset.

        A slight ridge lets them be singular. Regressing the residuals recovers what that loses.
        """
        weighted = values if weights is None else values * weights
        sums = np.empty(len(self.names))
        sums[0] = weighted.sum()
        if self.columns is not None:
            sums[self.intercept :] = self.columns @ weighted
        gram = (self.gram(len(values), weights) if gram is None else gram).copy()
        gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-14) + 1e-300
        return np.asarray(dgesv(gram, sums)[2])

    def least_squares(self, y: Array, weights: Array | None) -> tuple[Array, Array, Array]:
        """Return the coefficients that bring `predict` closest to `y`, the residuals and `gram`."""
        gram, theta = self.gram(len(y), weights), np.zeros(len(self.names))
        residuals = y if self.offset is None else y - self.offset
        for refining in range(8):
            theta += (step := self.regress(residuals, weights, gram))
            residuals = y - self.predict(theta)
            if refining and abs(step).max() <= 1e-7 * abs(theta).max():
                break
        return theta, residuals, gram

    def null_space(self, rows: Any) -> Array:
        """Return, as columns, the directions that move no predictor among the flagged `rows`."""
        gram = self.gram(len(rows), rows.astype(float))
        scales = _norms(gram)
        values, vectors = np.linalg.eigh(gram / scales / scales[:, None])
        return np.linalg.qr(vectors[:, values < COLLINEAR / 10] / scales[:, None])[0]

    def check_rank(self, rows: int, weights: Array | None, where: str = "") -> None:
        """Name the first feature that those before it determine, on the rows that have weight."""
        if self.columns is None:
            return
        gram = self.gram(rows, None if weights is None or weights.all() else np.sign(weights))
        factor, failed = dpotrf(gram)
        dependent = factor.diagonal() ** 2 <= COLLINEAR * gram.diagonal()
        if failed:
            dependent[failed - 1 :] = True
        if not dependent.any():
            return
        j, scales = int(dependent.argmax()), _norms(gram)
        shares = abs(np.linalg.solve(gram[:j, :j], gram[:j, j])) * scales[:j] / scales[j]
        others = list(compress(self.names[self.intercept :], shares[self.intercept :] > 1e-6))
        if others:
            problem = f"collinear with {', '.join(others)}{where}; drop one of them"
        elif self.intercept:
            problem = f"constant{where}, so collinear with the intercept"
        else:
            problem = f"zero in every row{where}"
        raise CollinearityError(f"{self.names[j]} is {problem}")


def _norms(gram: Array) -> Array:
    return np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
