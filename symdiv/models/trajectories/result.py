"""The result of fitting a mixture of trajectories."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from symdiv.models.columns import as_frame, as_numbers
from symdiv.models.errors import check_choice
from symdiv.models.fitted import Array
from symdiv.models.parallel import check_count
from symdiv.models.regression.inputs import check_weights
from symdiv.models.trajectories import families
from symdiv.models.trajectories.estimates import Estimates
from symdiv.models.trajectories.inputs import check_outcomes
from symdiv.models.trajectories.panel import Index
from symdiv.models.trajectories.prediction import read_column, read_curves, read_subjects
from symdiv.models.trajectories.search import Search

_ROUNDED = "rounded-two-part"


@dataclass(frozen=True, repr=False, eq=False)
class TrajectoryFit(Estimates):
    """A mixture that was fitted by `fit_trajectories`. Its independent units are the subjects."""

    @property
    def discrete(self) -> bool:
        """Whether the likelihood is a mass. A two-part one is a density everywhere but at zero."""
        return self.family in families.DISCRETE

    @property
    def outcomes(self) -> Array:
        """The outcome in each row that was used."""
        return self._panel.y.copy()

    @property
    def rows(self) -> Index:
        """The positions of those rows in the data."""
        return self._source.rows.copy()

    @property
    def units(self) -> Index:
        """For each of those rows its subject, numbered in order of first appearance."""
        return self._panel.units.copy()

    @property
    def weights(self) -> Array:
        """How many times each subject was observed."""
        return self._panel.weights.copy()

    @property
    def pointwise_loglik(self) -> Array:
        """Each subject's marginal log-likelihood, with all its constants."""
        return self._examined.pointwise.copy()

    def trajectories(self) -> pd.DataFrame:
        """Return each class's fitted and observed mean at each time, and its subjects there.

        Subjects count in a class by their posterior probability of it.
        """
        panel, means = self._panel, self._model.means(self._solution.theta, self._panel)
        shares = np.where(panel.weights[:, None] > 0, self._examined.posterior, 0)
        total = partial(np.bincount, panel.waves[panel.cells], minlength=len(panel.times))
        tables = []
        for k in range(self.classes):
            weights = (panel.weights * shares[:, k])[panel.units]
            sums = {"fitted": weights * means[panel.cells, k], "observed": weights * panel.y}
            table = pd.DataFrame({"class": k + 1, "time": panel.times})
            sizes = pd.Series(total(weights))
            table = table.assign(**{name: total(each) / sizes for name, each in sums.items()})
            tables.append(table.assign(subjects=sizes))
        return pd.concat(tables, ignore_index=True)

    def predict(
        self, data: Any = None, kind: str = "mean", *, offset: Any = None
    ) -> pd.Series | pd.DataFrame:
        """Predict the rows that were fitted, or new ones.

        Parameters
        ----------
        data : DataFrame or mapping, optional
            New rows, with the columns that `kind` needs.
        kind : {"mean", "classes", "membership", "posterior"}
            For each row: the expected outcome given the features alone, that in each class, or the
            probability of each class given the features. "posterior" has a row for each subject,
            and uses their outcomes too.
        offset : str or array_like, optional
            For the new rows, unless the fit named a column that `data` has too.
        """
        check_choice("kind", kind, ("mean", "classes", "membership", "posterior"))
        if data is None and offset is not None:
            raise ValueError("offset is for new rows, so give their data too")
        if kind == "posterior":
            return self.posterior if data is None else self._classify(data, offset)
        data = None if data is None else as_frame(data)
        index = pd.Index(self._source.rows) if data is None else data.index
        if kind == "mean":
            means = np.sum(self._prior(data) * self._means(data, offset), axis=1)
            return pd.Series(means, index, name=kind)
        values = self._means(data, offset) if kind == "classes" else self._prior(data)
        return pd.DataFrame(values, index, self._numbers)

    def simulate(self, size: int | None = None, *, seed: Any = None) -> Array:
        """Draw each subject's class and then its rows' outcomes, `size` times if that is given."""
        model, panel, theta = self._model, self._panel, self._solution.theta
        shape = 1 if size is None else check_count("size", size, 0), len(panel.weights)
        rng, waves = np.random.default_rng(seed), panel.waves[panel.cells]
        bounds = np.cumsum(self._examined.prior, axis=1)[:, :-1]
        drawn = (rng.random((*shape, 1)) >= bounds).sum(axis=2)[:, panel.units]
        eta, logit = (each[panel.cells, drawn] for each in model.predictors(theta, panel))
        noise = np.zeros(())
        if len(model.variances):
            root = np.linalg.cholesky(model.outcome_cov(theta))
            noise = (rng.standard_normal((*shape, len(root))) @ root.T)[:, panel.units, waves]
        outcomes = families.draw(self.family, eta, logit, noise, rng)
        return outcomes[0] if size is None else outcomes

    def loglik_of(self, outcomes: ArrayLike) -> Array:
        """Return `pointwise_loglik` for other outcomes, whose leading axes are kept."""
        y, rows = as_numbers(outcomes, "outcomes"), len(self._panel.y)
        if y.shape[-1:] != (rows,):
            raise ValueError(f"outcomes must have a last axis of {rows} rows")
        shape = *y.shape[:-1], len(self._panel.weights)
        if not y.size:
            return np.empty(shape)
        possible = families.is_possible(self.family, y)
        panel = self._panel.repeated(np.where(possible, y, 0).reshape(-1, rows))
        values = self._compiled(panel).examine(self._solution.theta)[0]
        values[panel.units[~possible.ravel()]] = -np.inf
        values[panel.units[np.isnan(y).ravel()]] = np.nan
        return values.reshape(shape)

    def laws(self) -> None:
        """Return None, because a subject's rows depend on each other."""

    def scores(self) -> Array:
        """Return the gradient of each subject's log-likelihood, in an array (subjects, nparams).

        The parameters are the search's own, such as the coefficients of orthonormal features.
        """
        return self._compiled(self._panel).scores(self._solution.theta)

    def refit(self, outcomes: ArrayLike | None = None, weights: ArrayLike | None = None) -> Self:
        """Fit the same model to other outcomes or subjects' weights, starting only from this fit.

        A fit that fails has `converged` false; nothing is raised or warned.
        """
        panel = self._panel
        for field, role, values in ("y", "outcomes", outcomes), ("weights", "weights", weights):
            if values is not None:
                array: Any = np.array(as_numbers(values, role))
                if array.shape != (shape := getattr(panel, field).shape):
                    raise ValueError(f"{role} must have shape {shape}, not {array.shape}")
                panel = panel._replace(**{field: array})
        check_outcomes(self.family, panel.y)
        check_weights(panel.weights)
        solution = Search(self._model, panel, self.classes).resume(self._solution)
        return type(self)(self._model, panel, self._source, solution)

    def rounded(
        self, *, starts: int | None = None, seed: Any = 0, workers: int | None = None
    ) -> Self:
        """Refit a two-part mixture as masses on the whole numbers, to compare it with counts.

        The density is integrated over the cell that rounds to each count, and all of it below 1.5
        goes to 1. This fit is one start, and the options are those of `fit_trajectories`.
        """
        if self.discrete:
            return self
        if self.family == "normal":
            raise ValueError(
                "a growth mixture's joint density cannot be integrated over rounding cells, so it "
                "cannot be compared with a model of counts; use the family two-part"
            )
        check_outcomes(_ROUNDED, self._panel.y)
        starts = None if starts is None else check_count("starts", starts)
        model, known = self._model._replace(family=_ROUNDED), [self._solution.theta]
        solution = Search(model, self._panel, self.classes).explore(starts, seed, workers, known)
        return type(self)(model, self._panel, self._source, solution)

    def structure(self) -> dict[str, Any]:
        """Describe the family and the designs, from which nesting can be told."""
        panel = self._panel
        designs = {"mean": panel.mean[panel.cells], "membership": panel.membership[panel.levels]}
        if families.has_zero_part(self.family):
            designs["zero"] = panel.zero[panel.cells]
        offsets = zip(("offset", "zero_offset"), panel.offsets[:, panel.cells], strict=True)
        return {
            "name": f"{self.classes}-class {self.family}",
            "family": self.family,
            "classes": self.classes,
            "designs": designs,
            "free": len(self._natural.shared),
            "waves": panel.waves[panel.cells],
            **{name: values for name, values in offsets if values.any()},
        }

    def _prior(self, data: pd.DataFrame | None) -> Array:
        if data is None:
            return self._examined.prior[self._panel.units]
        features = self._source.encoders["membership"].encode(data).matrix
        return np.asarray(softmax(features @ self._natural.logits.T, axis=1))

    def _means(self, data: pd.DataFrame | None, offset: Any) -> Array:
        panel, theta = self._panel, self._solution.theta
        if data is None:
            return self._model.means(theta, panel)[panel.cells]
        parts: dict[str, Any] = read_curves(self._source, data, offset)
        time = read_column(self._source, data, "time") if self.family == _ROUNDED else None
        return self._model.means(theta, panel._replace(**parts), time)

    def _classify(self, data: Any, offset: Any) -> pd.DataFrame:
        panel, subjects = read_subjects(self._source, self._model, self.times, data, offset)
        posterior = self._compiled(panel).examine(self._solution.theta)[3]
        return pd.DataFrame(posterior, self._source.subject_index(subjects), self._numbers)
