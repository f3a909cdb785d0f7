"""A mixture's parameters, in coordinates of order one, and its compiled likelihood."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from symdiv.models.errors import CollinearityError
from symdiv.models.fitted import Array
from symdiv.models.trajectories import families
from symdiv.models.trajectories._growth import Growth
from symdiv.models.trajectories._independent import Counts, RoundedTwoPart, TwoPart
from symdiv.models.trajectories._mixture import Classes, Mixture
from symdiv.models.trajectories.families import COUNTS, DISCRETE, TWO_PART
from symdiv.models.trajectories.panel import Index, Panel, distinct

# A variance has vanished once it is this share of what the one-class curve leaves at its time.
_VANISHED = 1e-12
#: The largest ratio of two times' standard deviations about the one-class curve.
MAX_SPREAD = 100_000
# The share of a feature's length that the features before it must leave unexplained.
_COLLINEAR = 1e-9


class Parameters(NamedTuple):
    """A mixture's parameters. All but `shared` have a row for each class."""

    own: Array  #: the mean's coefficients, then the zero part's
    shared: Array  #: the covariance's lower triangle by rows, or each time's log scale
    logits: Array  #: the membership's coefficients

    def packed(self) -> Array:
        """Return them as the compiled likelihood takes them, with the first class as reference."""
        return np.concatenate([self.own, self.shared, self.logits[1:] - self.logits[0]], axis=None)

    def of_classes(self, classes: Index) -> Parameters:
        """Reorder or repeat the classes."""
        return Parameters(self.own[classes], self.shared, self.logits[classes])


class Likelihood(NamedTuple):
    """What a compiled likelihood is made from. Each thread makes its own."""

    classes: Callable[[int], Classes]
    weights: Array
    levels: Index
    features: Array
    rows: Index  #: how many each subject has

    def compiled(self, count: int) -> Mixture:
        """Return the likelihood of `count` classes."""
        return Mixture(self.classes(count), self.weights, self.levels, self.features)


class Model(NamedTuple):
    """A family, and the coordinates of its parameters, in which each design is orthonormal.

    A class's coefficients are `centre` plus `basis` times their coordinates.
    """

    family: str
    centre: Array
    basis: Array
    membership_basis: Array
    scale: float  #: the unit of the outcome, or 1 for counts
    variances: Array  #: what least squares leaves at each time, in that unit; empty for counts

    @classmethod
    def of_panel(cls, family: str, panel: Panel, names: Mapping[str, Sequence[str]]) -> Model:
        """Centre the coordinates on a least-squares curve. All the weights must be positive."""
        weights, y = panel.weights[panel.units], panel.y
        count = partial(np.bincount, minlength=len(panel.mean))
        zero = _orthonormal(panel.zero, count(panel.cells, weights), names["zero"], "")
        sizes = np.bincount(panel.levels, panel.weights, len(panel.membership))
        membership = _orthonormal(panel.membership, sizes, names["membership"], " in membership")
        where = ""
        if family in (*TWO_PART, "hurdle-poisson"):
            weights, where = weights * (y != 0), " where the outcome is not zero"
        mean = _orthonormal(panel.mean, count(panel.cells, weights), names["mean"], where)

        y = (np.log(y + 0.5) if family in COUNTS else y) - panel.offsets[0, panel.cells]
        weights, centre = weights / weights.sum(), np.zeros(len(mean))
        for _ in range(2):  # the second pass removes the first's rounding error
            totals = count(panel.cells, weights * (y - (panel.mean @ centre)[panel.cells]))
            centre += mean @ (totals @ (panel.mean @ mean))
        scale, variances = 1.0, np.empty(0)
        if family not in COUNTS:
            residuals = y - (panel.mean @ centre)[panel.cells]
            size = abs(y).max() or 1.0
            scale = size * max(np.sqrt(weights @ (residuals / size) ** 2), 1e-9)
            by_time = partial(np.bincount, panel.waves[panel.cells], minlength=len(panel.times))
            squares = by_time(weights * (residuals / scale) ** 2)
            sizes = by_time(weights)  # a two-part outcome may be zero throughout a time
            variances = np.divide(squares, sizes, out=np.ones(len(sizes)), where=sizes > 0)
            variances = np.maximum(variances, 1e-14)
            if family not in DISCRETE:
                _check_spreads(variances[sizes > 0], panel.times[sizes > 0])
        basis = np.zeros((len(mean) + len(zero),) * 2)
        basis[: len(mean), : len(mean)], basis[len(mean) :, len(mean) :] = scale * mean, zero
        centre = np.append(centre, np.zeros(len(zero)))
        return cls(family, centre, basis, membership, float(scale), variances)

    def start(self) -> Array:
        """Return rough parameters of one class."""
        if self.family == "normal":
            shared = np.diag(self.variances)[np.tril_indices(len(self.variances))]
        else:
            shared = np.full(len(self.variances), np.log(self.scale))
        return np.append(np.zeros(len(self.centre)), shared)

    def unpack(self, theta: Array) -> Parameters:
        """Split a vector of coordinates."""
        own, times, features = len(self.centre), len(self.variances), len(self.membership_basis)
        shared = times * (times + 1) // 2 if self.family == "normal" else times
        classes = (len(theta) - shared + features) // (own + features)
        logits = np.append(np.zeros(features), theta[classes * own + shared :])
        return Parameters(
            theta[: classes * own].reshape(classes, own),
            theta[classes * own : classes * own + shared],
            logits.reshape(classes, features),
        )

    def natural(self, theta: Array) -> Parameters:
        """Return the coefficients in the data's own units, and variances for the log scales."""
        own, shared, logits = self.unpack(theta)
        shared = self.scale**2 * shared if self.family == "normal" else np.exp(2 * shared)
        return Parameters(
            self.centre + own @ self.basis.T, shared, logits @ self.membership_basis.T
        )

    def jacobian(self, theta: Array) -> Array:
        """Return the derivatives of the natural parameters in the coordinates."""
        own, shared, _ = self.natural(theta)
        shared = np.full(len(shared), self.scale**2) if self.family == "normal" else 2 * shared
        others = [self.membership_basis] * (len(own) - 1)
        return np.asarray(block_diag(*[self.basis] * len(own), np.diag(shared), *others))

    def outcome_cov(self, theta: Array) -> Array:
        """Return the covariance of the normal errors between the times."""
        shared = self.natural(theta).shared
        if self.family != "normal":
            return np.diag(shared)
        cov, lower = np.empty((len(self.variances),) * 2), np.tril_indices(len(self.variances))
        cov[lower] = cov.T[lower] = shared
        return cov

    def variance_ratios(self, theta: Array) -> Array:
        """Return each time's variance given the earlier ones, over what least squares leaves."""
        cov = self.outcome_cov(theta) / self.scale**2
        for k in range(len(cov)):
            if cov[k, k] > 0:
                cov[k + 1 :] -= np.outer(cov[k + 1 :, k] / cov[k, k], cov[k])
        return cov.diagonal() / self.variances

    def predictors(self, theta: Array, panel: Panel) -> tuple[Array, Array]:
        """Return the mean's predictor and the logit of a zero, in arrays (cells, classes)."""
        mean, zero = np.split(self.natural(theta).own.T, [panel.mean.shape[1]])
        offsets = panel.offsets[..., None]
        return panel.mean @ mean + offsets[0], panel.zero @ zero + offsets[1]

    def means(self, theta: Array, panel: Panel, time: Array | None = None) -> Array:
        """Return each cell's expected outcome in each class, at its own time or the one given."""
        sd = np.ones(1)
        if self.family == "rounded-two-part":
            time = panel.times[panel.waves] if time is None else time
            sd = np.interp(time, panel.times, np.sqrt(self.natural(theta).shared))
        return families.mean(self.family, *self.predictors(theta, panel), sd[:, None])

    def likelihood(self, panel: Panel) -> Likelihood:
        """Lay out a panel for the compiled code."""
        p = panel.mean.shape[1]
        mean, zero = panel.mean @ self.basis[:p, :p], panel.zero @ self.basis[p:, p:]
        offsets = np.array([panel.offsets[0] + panel.mean @ self.centre[:p], panel.offsets[1]])
        lay_out = self._growth if self.family == "normal" else self._independent
        classes = lay_out(panel._replace(mean=mean, zero=zero, offsets=offsets))
        features = panel.membership @ self.membership_basis
        return Likelihood(classes, panel.weights, panel.levels, features, np.bincount(panel.units))

    def _growth(self, panel: Panel) -> Callable[[int], Classes]:
        places = panel.waves[panel.cells] * len(panel.weights) + panel.units
        y = np.zeros((len(panel.times), len(panel.weights)))
        y.ravel()[places] = (panel.y - panel.offsets[0][panel.cells]) / self.scale
        cells = np.full(y.shape, -1)
        cells.ravel()[places] = panel.cells
        groups, subjects = distinct(cells)
        cells = cells[:, subjects].T.copy()
        seen = cells >= 0
        patterns, examples = distinct([seen @ 2 ** np.arange(len(panel.times))])
        return partial(
            Growth,
            y=y,
            groups=groups,
            design=panel.mean[cells] / self.scale * seen[..., None],
            patterns=patterns,
            seen=seen[examples],
            floors=_VANISHED * self.variances,
            scale=self.scale,
        )

    def _independent(self, panel: Panel) -> Callable[[int], Classes]:
        atoms, rows = distinct([panel.cells, panel.y])
        cells = panel.cells[rows]
        arrays: dict[str, Any] = {
            "y": panel.y[rows],
            "offsets": panel.offsets.take(cells, axis=1),
            "mean": panel.mean[cells],
            "zero": panel.zero[cells],
            "atoms": atoms[np.argsort(panel.units, kind="stable")],
            "bounds": np.append(0, np.cumsum(np.bincount(panel.units))),
        }
        if self.family in COUNTS:
            return partial(Counts, kernel=self.family, **arrays)
        floors = np.log(self.scale * np.sqrt(_VANISHED * self.variances))
        kind = TwoPart if self.family == "two-part" else RoundedTwoPart
        return partial(kind, waves=panel.waves[cells], floors=floors, **arrays)


def _check_spreads(variances: Array, times: Array) -> None:
    """Refuse times so unlike that no one set of coordinates suits both."""
    if variances.max() > MAX_SPREAD**2 * variances.min():
        raise ValueError(
            f"the outcomes spread over {MAX_SPREAD:,} times more widely at time "
            f"{times[variances.argmax()]:g} than at time {times[variances.argmin()]:g}; look for "
            "a wild value or a time without variance, or take logarithms"
        )


def _orthonormal(design: Array, weights: NDArray[Any], names: Sequence[str], where: str) -> Array:
    """Return the triangular basis that gives a design's columns unit mean square and no overlap."""
    weighted = design * np.sqrt(weights / weights.sum())[:, None]
    triangle = np.zeros((len(names),) * 2)
    triangle[: len(design)] = np.linalg.qr(weighted, mode="r")
    for name, column, pivot in zip(names, triangle.T, triangle.diagonal(), strict=True):
        if not abs(pivot) > _COLLINEAR * abs(column).max():
            raise CollinearityError(f"{name} is constant, or collinear with the rest{where}")
    return np.asarray(np.linalg.inv(triangle), float)
