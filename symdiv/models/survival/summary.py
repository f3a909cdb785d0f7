"""A survival fit's intervals and tests, on one page."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from symdiv.models.results import Result, format_table
from symdiv.models.survival.estimates import Estimates
from symdiv.models.survival.inference import Test, chi_square_table

_RATIOS = {"po": "an odds", "ph": "a hazard"}


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalSummary(Result):
    """Intervals and tests. See `SurvivalFit.summary`.

    Attributes
    ----------
    fit : SurvivalFit
    level : float
        Of the intervals.
    concordance : float
    """

    fit: Estimates
    level: float
    concordance: float
    _tests: tuple[Test, ...]
    _terms: tuple[Test, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The fit's table with intervals, and for "po" and "ph" the odds or hazard `ratio`."""
        table = pd.concat([self.fit.table, self.fit.intervals(self.level)], axis=1)
        if self.fit.link.name in _RATIOS:
            with np.errstate(over="ignore"):
                ratios = np.exp(table[["coef", "low", "high"]].to_numpy())
            table[["ratio", "ratio_low", "ratio_high"]] = ratios
        return table

    @property
    def tests(self) -> pd.DataFrame:
        """The likelihood ratio, Wald and score tests that all coefficients are zero.

        With sandwich errors the last two are robust, and the first is left out.
        """
        return chi_square_table(self._tests, "test")

    @property
    def terms(self) -> pd.DataFrame:
        """Wald's test of each term, which takes all the columns of a category or spline at once."""
        return chi_square_table(self._terms, "term")

    @property
    def heading(self) -> str:
        """The fit's heading, its concordance, and what the intervals are."""
        if not self.fit.names:
            return self.fit.heading
        intervals = f"{100 * self.level:g}% intervals"
        if kind := _RATIOS.get(self.fit.link.name):
            intervals += f"; each ratio is {kind} ratio"
        return f"{self.fit.heading}\nConcordance {self.concordance:.4f}\n{intervals}"

    def _shown(self) -> pd.DataFrame:
        return self.table.reset_index()

    def _further(self) -> list[pd.DataFrame]:
        tables = self.terms[self.terms["df"] > 1], self.tests
        return [table.reset_index() for table in tables if len(table)]

    def __repr__(self) -> str:
        return "\n\n".join([super().__repr__(), *map(format_table, self._further())])

    def _repr_html_(self) -> str:
        tables = (t.to_html(index=False, float_format="{:.4g}".format) for t in self._further())
        return super()._repr_html_() + "".join(tables)
