"""Report a mixture's parameters and classes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from symdiv.models._optimiser import Status
from symdiv.models.fitted import Array
from symdiv.models.reporting import count_observations, state_criteria, wald_table
from symdiv.models.results import FORMAT, Result, count_rows
from symdiv.models.trajectories import diagnosis
from symdiv.models.trajectories._mixture import Mixture
from symdiv.models.trajectories.families import TITLES
from symdiv.models.trajectories.inputs import Source
from symdiv.models.trajectories.model import Model, Parameters
from symdiv.models.trajectories.panel import Panel
from symdiv.models.trajectories.search import Solution, tolerance

_STORED: dict[str, Any] = {"model": Model, "panel": Panel, "source": Source, "solution": Solution}


class Examined(NamedTuple):
    """What the likelihood says about each subject. All but the first have a column a class."""

    pointwise: Array
    logliks: Array
    prior: Array
    posterior: Array


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Result):
    """The half of a TrajectoryFit that reports on the fit, and that stores it."""

    _model: Model
    _panel: Panel
    _source: Source
    _solution: Solution

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return FORMAT, {name: getattr(self, f"_{name}")._asdict() for name in _STORED}

    @classmethod
    def _upgrade(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Rebuild the named tuples, which are stored as dictionaries."""
        return {f"_{name}": kind(**fields[name]) for name, kind in _STORED.items()}

    @property
    def family(self) -> str:
        """The family's name."""
        return self._model.family

    @property
    def classes(self) -> int:
        """The number of classes."""
        return len(self._natural.own)

    @property
    def outcome(self) -> str:
        """The formula's left side."""
        return self._source.outcome

    @property
    def time(self) -> str:
        """The name of the column of times."""
        return self._source.columns["time"] or "time"

    @property
    def times(self) -> Array:
        """The different times, in order."""
        return self._panel.times.copy()

    @property
    def converged(self) -> bool:
        """Whether the fit reached an optimum, which may be on the boundary."""
        return self._solution.converged

    @property
    def loglik(self) -> float:
        """The marginal log-likelihood with all its constants."""
        return self._solution.loglik

    @property
    def nparams(self) -> int:
        """The number of free parameters, all of them counted."""
        return len(self._solution.theta)

    @property
    def nobs(self) -> float:
        """The number of subjects, each as often as its weight says."""
        return count_observations(self._panel.weights)

    @property
    def dropped(self) -> int:
        """The number of rows left out for missing values."""
        return self._source.dropped

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return 2 * self.nparams - 2 * self.loglik

    @property
    def bic(self) -> float:
        """Schwarz's criterion, for the number of subjects."""
        return self.nparams * math.log(self.nobs) - 2 * self.loglik

    @property
    def starts(self) -> int:
        """The number of starts that were run."""
        return len(self._solution.reached)

    @property
    def recurrences(self) -> int:
        """The number of starts that reached the best optimum."""
        return self._solution.recurrences

    @property
    def optima(self) -> pd.DataFrame:
        """The log-likelihood of each optimum, best first, and how many starts reached it."""
        reached = self._solution.reached
        reached = np.sort(reached[~np.isnan(reached)])[::-1]
        firsts = np.flatnonzero(-np.diff(reached, prepend=np.inf) > tolerance(reached))
        counts = np.diff(firsts, append=len(reached))
        return pd.DataFrame({"loglik": reached[firsts], "starts": counts})

    @property
    def flags(self) -> tuple[str, ...]:
        """A sentence for each tiny or degenerate class, and any other doubt about the optimum."""
        solution, weights = self._solution, self._panel.weights
        found = [*diagnosis.search_flags(solution, self._model, self._panel.times)]
        if self.converged:
            _, logliks, _, posterior = (array[weights > 0] for array in self._examined)
            found += diagnosis.class_flags(weights[weights > 0] @ posterior, logliks)
        if solution.status == Status.FLAT:
            found += diagnosis.boundary_flags(self._labels, self._cov)
        return tuple(found)

    @property
    def table(self) -> pd.DataFrame:
        """Every parameter, by part and feature, with its standard error and Wald test."""
        own, shared, logits = self._natural
        table = wald_table(np.concatenate([own, shared, logits[1:]], None), self._cov, self._index)
        table.iloc[own.size : own.size + len(shared), 2:] = np.nan  # zero is no null value here
        return table

    @property
    def coef(self) -> pd.DataFrame:
        """Each class's coefficients. Those of the logit of a zero are named like "zero: t"."""
        return self._by_class(self._natural.own)

    @property
    def se(self) -> pd.DataFrame:
        """Their standard errors, from the observed information."""
        own = self._natural.own
        return self._by_class(np.sqrt(self._cov.diagonal()[: own.size]).reshape(own.shape))

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance matrix of all the parameters in `table`."""
        return pd.DataFrame(self._cov, self._index, self._index, copy=True)

    @property
    def membership(self) -> pd.DataFrame:
        """The coefficients of each class's log odds against class 1."""
        return pd.DataFrame(self._natural.logits, self._numbers, self._source.names["membership"])

    @property
    def outcome_cov(self) -> pd.DataFrame:
        """The covariance of the normal errors between times, which is diagonal if two-part."""
        if not len(self._model.variances):
            raise AttributeError(f"the {self.family} family has no normal errors")
        times = pd.Index(self._panel.times, name=self.time)
        return pd.DataFrame(self._model.outcome_cov(self._solution.theta), times, times)

    @property
    def shares(self) -> pd.Series:
        """The share of the subjects in each class."""
        weights = self._panel.weights
        shares = weights[weights > 0] @ self._examined.posterior[weights > 0] / weights.sum()
        return pd.Series(shares, self._numbers, name="share")

    @property
    def posterior(self) -> pd.DataFrame:
        """Each subject's probability of each class, given their outcomes."""
        return pd.DataFrame(self._examined.posterior, self._subjects, self._numbers, copy=True)

    @property
    def class_loglik(self) -> pd.DataFrame:
        """Each subject's log-likelihood if they were known to be in each class."""
        return pd.DataFrame(self._examined.logliks, self._subjects, self._numbers, copy=True)

    @property
    def assignments(self) -> pd.Series:
        """Each subject's most probable class."""
        return pd.Series(self._examined.posterior.argmax(axis=1) + 1, self._subjects, name="class")

    @property
    def entropy(self) -> float:
        """How well the classes are told apart: 1 if every posterior is certain, 0 if uniform."""
        if self.classes == 1:
            return 1.0
        weights = self._panel.weights
        doubt = weights[weights > 0] @ entr(self._examined.posterior[weights > 0]).sum(axis=1)
        return float(1 - doubt / self.nobs / math.log(self.classes))

    @property
    def heading(self) -> str:
        """What was fitted, to how many rows, how the search went, and the flags."""
        rows = count_rows(len(self._panel.y), self.dropped)
        lines = [
            f"{TITLES[self.family]} with {self.classes} class{'es' * (self.classes > 1)}",
            f"{self.nobs:.12g} subjects, {rows}",
        ]
        if not self.converged:
            return "\n".join([*lines, f"The fit DID NOT CONVERGE. {self.flags[0]}"])
        lines.append(state_criteria(self.loglik, self.aic, self.bic))
        if self.classes > 1:
            shares = ", ".join(f"{share:.1%}" for share in self.shares)
            lines.append(f"Class shares {shares}; entropy {self.entropy:.3f}")
        if self.starts > 1:
            failed = np.isnan(self._solution.reached).sum()
            lines.append(
                f"{self.recurrences} of {self.starts} starts reached this optimum"
                + f", and {failed} reached none" * bool(failed)
            )
        return "\n".join([*lines, *self.flags])

    def information(self) -> Array:
        """Return the negated Hessian of `loglik`, in the parameters that `scores` uses."""
        weighted = self._panel.reweighted(self._panel.weights)
        return self._compiled(weighted).finish(self._solution.theta, 0).information

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()

    def _compiled(self, panel: Panel) -> Mixture:
        return self._model.likelihood(panel).compiled(self.classes)

    @cached_property
    def _examined(self) -> Examined:
        return Examined(*self._compiled(self._panel).examine(self._solution.theta))

    @cached_property
    def _cov(self) -> Array:
        jacobian, weights = self._model.jacobian(self._solution.theta), self._panel.weights
        unit = weights[weights > 0].mean()
        return diagnosis.covariance(self.information(), jacobian, unit, self._solution.status)

    @property
    def _natural(self) -> Parameters:
        return self._model.natural(self._solution.theta)

    @property
    def _numbers(self) -> pd.Index:
        return pd.RangeIndex(1, self.classes + 1, name="class")

    @property
    def _subjects(self) -> pd.Index:
        return self._source.subject_index(self._source.subjects)

    @property
    def _labels(self) -> list[tuple[str, str]]:
        """The part and the name of each parameter."""
        names, times = self._source.names, [f"{time:.15g}" for time in self._panel.times]
        parts = {"mean": "", "zero": " zero"}
        own = [(f"class {k}{parts[p]}", x) for k in self._numbers for p in parts for x in names[p]]
        if self.family == "normal":
            pairs = zip(*np.tril_indices(len(times)), strict=True)
            shared = [("covariance", f"{times[b]}, {times[a]}") for a, b in pairs]
        else:
            shared = [("variance", time) for time in times[: len(self._model.variances)]]
        logits = [
            (f"class {k} membership", x) for k in self._numbers[1:] for x in names["membership"]
        ]
        return own + shared + logits

    @property
    def _index(self) -> pd.Index:
        return pd.MultiIndex.from_tuples(self._labels, names=["part", "feature"])

    def _by_class(self, values: Array) -> pd.DataFrame:
        names = self._source.names
        columns = [*names["mean"], *(f"zero: {name}" for name in names["zero"])]
        return pd.DataFrame(values, self._numbers, columns)
