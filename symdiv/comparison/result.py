"""The results of `compare`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from symdiv.comparison import inference, summary
from symdiv.comparison.inference import Test
from symdiv.comparison.table import tabulate
from symdiv.models.fitted import Array
from symdiv.models.results import Result
from symdiv.models.survival.prediction import check_level

#: Jeffreys' grades for twice the divergence, which end at Bayes factors of √10, 10 and 100.
JEFFREYS = {
    "barely worth a mention": math.log(10),
    "substantial": 2 * math.log(10),
    "strong": 4 * math.log(10),
    "decisive": math.inf,
}


def jeffreys_grade(kl: float) -> str | None:
    """Return the grade of a divergence, or None for NaN."""
    return next((grade for grade, top in JEFFREYS.items() if 2 * kl <= top), None)


class Spread(NamedTuple):
    """The mean, standard deviation and central interval of a quantity over random draws."""

    mean: float
    sd: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Array, level: float) -> Spread:
        """Summarise draws, with an interval that holds the share `level` of them."""
        tail = (1 - check_level(level)) / 2
        low, high = np.quantile(draws, [tail, 1 - tail])
        return cls(*map(float, (draws.mean(), draws.std(ddof=1), low, high)))


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """How different two models are, and which fits better.

    Pairs hold the reference's value first. A number that the inputs do not allow is NaN.

    Attributes
    ----------
    names : tuple of str
    nparams : tuple of float
    kl : float
        The sum over units of K(reference : fitted) between the two fitted laws, in nats.
    kl_method : str
        "closed form", "summation", "quadrature" or "Monte Carlo"; empty if there is no `kl`.
    kl_se : float
        The standard error of a Monte Carlo value, and 0 for the other methods.
    bootstrap : ndarray
        `kl` for each resample of the units, with NaN where a refit failed.
    level : float
        The coverage of intervals. The summary's verdict tests at 1 - `level`.
    relation : str
        "non-nested", "reference within fitted", "fitted within reference", "equivalent", or
        "unknown" where a model's form cannot be seen.
    pointwise_loglik : ndarray of shape (2, units)
    weights : ndarray
        How many times each unit was observed.
    pseudoclass_draws : ndarray
        For two latent class models, the log ratio given classes drawn from the posteriors.
    notes : tuple of str
        Whatever qualifies the comparison.
    """

    names: tuple[str, str]
    nparams: tuple[float, float]
    kl: float
    kl_method: str
    kl_se: float
    bootstrap: Array
    level: float
    relation: str
    pointwise_loglik: Array
    weights: Array
    pseudoclass_draws: Array
    notes: tuple[str, ...]
    _edges: int | None
    _distinguishability: tuple[float, float]

    @property
    def nobs(self) -> float:
        """The number of independent units, counted with their weights."""
        return float(self.weights.sum())

    @property
    def kl_interval(self) -> tuple[float, float]:
        """The bootstrap interval of `kl`, unless more than a tenth of the refits failed.

        Estimation error pushes a divergence up, and percentiles of the resamples would count
        that twice. So the square roots of the percentiles are moved down by twice their bias.
        The bootstrap fails at a divergence of 0, so there a test decides whether 0 is included.
        """
        values = self.bootstrap[~np.isnan(self.bootstrap)]
        if not len(values) or len(values) < 0.9 * len(self.bootstrap) or math.isinf(self.kl):
            return math.nan, math.nan
        tail = (1 - self.level) / 2
        low, middle, high = np.quantile(np.sqrt(values), [tail, 0.5, 1 - tail], method="nearest")
        shift = 2 * max(middle - math.sqrt(self.kl), 0)
        test = self.likelihood_ratio
        p = self.distinguishability.pvalue if math.isnan(test.pvalue) else test.pvalue
        if self.same_fit or p >= 1 - self.level:
            low = 0
        return float(max(low - shift, 0) ** 2), float(max(high - shift, 0) ** 2)

    @property
    def jeffreys(self) -> str | None:
        """The grade of 2 `kl` on Jeffreys' scale, whose steps are 2.303, 4.605 and 9.210."""
        return jeffreys_grade(self.kl)

    @property
    def loglik(self) -> tuple[float, float]:
        """The two log-likelihoods."""
        return tuple((self.pointwise_loglik @ self.weights).tolist())

    @property
    def aic(self) -> tuple[float, float]:
        """Akaike's criterion for each model. Lower is better."""
        return self._criterion(2)

    @property
    def bic(self) -> tuple[float, float]:
        """Schwarz's criterion for each model, with n the number of independent units."""
        return self._criterion(math.log(self.nobs))

    def _criterion(self, price: float) -> tuple[float, float]:
        return tuple((price * np.array(self.nparams) - 2 * np.array(self.loglik)).tolist())

    @property
    def contributions(self) -> Array:
        """The log-likelihood ratio of one observation of each unit."""
        return self.pointwise_loglik[0] - self.pointwise_loglik[1]

    @property
    def log_ratio(self) -> float:
        """The log-likelihood ratio. It is positive if the reference fits better."""
        return float(self.weights @ self.contributions)

    @property
    def vuong(self) -> Test:
        """Vuong's z and its two-sided p-value. A positive z favours the reference."""
        return self._test(inference.vuong, 0)

    @property
    def vuong_aic(self) -> Test:
        """Vuong's test with Akaike's correction for the numbers of parameters."""
        return self._test(inference.vuong, self.nparams[0] - self.nparams[1])

    @property
    def vuong_bic(self) -> Test:
        """Vuong's test with Schwarz's correction."""
        return self._test(inference.vuong, self._schwarz)

    @property
    def clarke(self) -> Test:
        """The number of units that the reference fits better, and the sign test's p-value."""
        return self._test(inference.clarke, 0)

    @property
    def clarke_bic(self) -> Test:
        """Clarke's test with Schwarz's correction."""
        return self._test(inference.clarke, self._schwarz)

    @property
    def _schwarz(self) -> float:
        return (self.nparams[0] - self.nparams[1]) * math.log(self.nobs) / 2

    def _test(self, test: inference.Method, penalty: float) -> Test:
        if self.same_fit or not math.isfinite(self.log_ratio + penalty):
            return Test()
        result = test(self.contributions, self.weights, penalty)
        return Test(result.statistic) if self.nested else result

    @property
    def distinguishability(self) -> Test:
        """Vuong's variance test. Unless it rejects, his z need not be normal."""
        return Test(*self._distinguishability)

    @property
    def likelihood_ratio(self) -> Test:
        """For nested models, the test of the smaller. Its p-value allows for one boundary."""
        if "within" not in self.relation:
            return Test()
        sign = 1 if self.relation.startswith("fitted") else -1
        df = sign * (self.nparams[0] - self.nparams[1])
        gain = 0 if self.same_fit else sign * self.log_ratio
        return inference.likelihood_ratio(gain, df, self._edges)

    @property
    def nested(self) -> bool:
        """Whether one model is known to contain the other."""
        return self.relation not in ("non-nested", "unknown")

    @property
    def same_fit(self) -> bool:
        """Whether the models give every unit the same log-likelihood, to within 1e-6."""
        return inference.coincide(self.contributions)

    @property
    def pseudoclass(self) -> Spread | None:
        """The spread of `pseudoclass_draws`, if there are any."""
        draws = self.pseudoclass_draws
        return Spread.of(draws, self.level) if len(draws) else None

    @property
    def paper_estimate(self) -> float:
        """The paper's "empirical estimate", the sum over observations of r log(r/f).

        It is no divergence: it can be negative, and for densities it changes with the units.
        """
        return float(self.weights @ (np.exp(self.pointwise_loglik[0]) * self.contributions))

    @property
    def verdict(self) -> str:
        """Which model fits better, in a sentence."""
        return summary.verdict(self)

    @property
    def tests(self) -> pd.DataFrame:
        """The statistic and p-value of each test that applies."""
        tests = (
            {"likelihood ratio": self.likelihood_ratio}
            if self.nested
            else {
                "distinguishability": self.distinguishability,
                "Vuong": self.vuong,
                "Vuong, AIC-corrected": self.vuong_aic,
                "Vuong, BIC-corrected": self.vuong_bic,
                "Clarke": self.clarke,
                "Clarke, BIC-corrected": self.clarke_bic,
            }
        )
        table = pd.DataFrame(tests.values(), pd.Index(tests, name="test"), ["statistic", "p"])
        return table.dropna(subset="statistic")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, as in `ComparisonTable`."""
        return tabulate((self,))

    @property
    def heading(self) -> str:
        """Both answers in words."""
        return summary.describe(self)

    def _shown(self) -> pd.DataFrame:
        return self.tests.reset_index()
