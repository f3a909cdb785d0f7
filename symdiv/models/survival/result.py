"""The result of a survival fit."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from symdiv.models.survival import inference
from symdiv.models.survival.calibration import calibration_table
from symdiv.models.survival.comparing import Comparable
from symdiv.models.survival.concordance import concordance
from symdiv.models.survival.prediction import check_level, quantile_table, survival_table
from symdiv.models.survival.summary import SurvivalSummary


class SurvivalFit(Comparable):
    """A fitted model G⁻¹(F(t | z)) = h(t) + β'z. A positive coefficient means earlier events.

    It keeps the features and outcomes that were used, from which its bands and tests are worked
    out on request, so a pickle of it holds those too.

    Attributes
    ----------
    link : Link
    method : {"mle", "partial"}
    errors : {"ordinary", "sandwich"}
        The kind of every standard error, interval, band and test.
    names : tuple of str
        The features.
    loglik : float
        The full or partial log-likelihood, as `method` says.
    nobs, dropped, events : int
        The rows used, the rows left out for missing values, and the rows used that have an event.
    converged : bool
        If False, the coefficients are only where the search stopped, and have no standard errors.
    iterations : int
    """

    @property
    def baseline(self) -> pd.DataFrame:
        """The `time` of each step of the baseline, its new value `h`, and any `stratum`."""
        model = self._model
        steps, labels = model.steps, model.cohort.strata_levels
        levels = model.levels[steps] - model.centres @ model.coef
        table = pd.DataFrame({"time": model.knots.times[steps], "h": levels})
        if model.knots.strata is not None:
            table.insert(0, "stratum", [labels[k] for k in model.knots.strata[steps]])
        return table

    def summary(self, level: float = 0.95) -> SurvivalSummary:
        """Return intervals, odds or hazard ratios, the concordance, and tests of the terms."""
        check_level(level)
        model = self._model
        tests = tuple(inference.global_tests(model)), tuple(inference.term_tests(model))
        return SurvivalSummary(self, float(level), self.concordance(), *tests)

    def concordance(self) -> float:
        """Return Harrell's C: the share of pairs in known order that the fit ranks correctly.

        Pairs are from one stratum, both were at risk at the earlier event, and they count with the
        product of their weights. A tie in the linear predictor counts half.
        """
        model = self._model
        return concordance(model.effects(model.cohort.subjects), model.cohort.outcome)

    def check_link(self) -> pd.DataFrame:
        """Test whether the effects are constant in time on the link's scale, as the model says.

        These are score tests, in the full likelihood, of coefficients β + γ u(t), where u is the
        fitted distribution function of an average subject. For "ph" they play the part of R's
        ``cox.zph``.

        Returns
        -------
        DataFrame
            The χ² `statistic`, `df` and `p`. Row "(link)" lets all effects grow or fade together,
            which is what a wrong link looks like. Then come each term alone, and all at once.
        """
        return inference.chi_square_table(inference.link_tests(self._model), "term")

    def calibration(self, groups: int = 3) -> pd.DataFrame:
        """Set the fitted curves beside the observed ones, in equal groups of the linear predictor.

        Returns
        -------
        DataFrame
            A line for each `group` (1 has the lowest risk), its number of `rows` and each `time`,
            with the mean `fitted` survival, and the `observed` by Kaplan-Meier or Turnbull.
        """
        if not (isinstance(groups, Integral) and 1 <= groups <= 100):
            raise ValueError(f"groups must be a whole number from 1 to 100, not {groups!r}")
        return calibration_table(self._model, groups)

    def predict(self, data: Any = None, *, strata: Any = None, offset: Any = None) -> pd.Series:
        """Return the linear predictor β'z plus any offset, for new rows or else the fitted ones.

        The arguments are as in `predict_survival`. The fitted rows are labelled by position.
        """
        cohort = self._model.cohort
        subjects = cohort.subjects if data is None else cohort.read(data, strata, offset)
        return pd.Series(subjects.effects(self._coef), subjects.labels, name="linear")

    def predict_survival(
        self,
        data: Any,
        times: ArrayLike | None = None,
        *,
        level: float | None = 0.95,
        given: float | None = None,
        strata: Any = None,
        offset: Any = None,
    ) -> pd.DataFrame:
        """Predict survival curves, with pointwise confidence bands.

        Parameters
        ----------
        data : DataFrame, mapping or array_like
            New rows, or one point such as ``{"age": 50}``. After `fit_survival_arrays`, a matrix.
        times : array_like, optional
            By default the times at which the curves step, thinned to 500 if there are more.
        level : float or None
            Of the band, which allows for the errors of the baseline and the coefficients. None
            leaves it out.
        given : float, optional
            Predict for those who are still free of the event at this time.
        strata, offset : array_like, optional
            Those of the new rows, if `fit_survival_arrays` was given any.

        Returns
        -------
        DataFrame
            A line for each `row` and `time`, with `survival`, `low` and `high`. These are NaN after
            the stratum's last observed time, unless the curve has reached zero.
        """
        model = self._model
        return survival_table(model, model.cohort.read(data, strata, offset), times, level, given)

    def predict_quantiles(
        self,
        data: Any,
        probabilities: ArrayLike = 0.5,
        *,
        level: float | None = 0.95,
        given: float | None = None,
        strata: Any = None,
        offset: Any = None,
    ) -> pd.DataFrame:
        """Predict the times by which the event has come with some probabilities.

        The other arguments are as in `predict_survival`.

        Returns
        -------
        DataFrame
            A line for each `row` and `probability`, with the `time` and the `low` and `high` ends
            of Woodruff's interval. A time that follow-up does not reach is ``inf``.
        """
        model = self._model
        subjects = model.cohort.read(data, strata, offset)
        return quantile_table(model, subjects, probabilities, level, given)
