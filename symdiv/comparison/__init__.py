"""Compare models that need not be nested, and plan the sample that would tell them apart."""

from symdiv.comparison.comparing import compare
from symdiv.comparison.planning import SampleSize, sample_size
from symdiv.comparison.posterior import posterior_kl
from symdiv.comparison.projection import Projection, project
from symdiv.comparison.result import Comparison
from symdiv.comparison.statistic import StatisticDivergence, statistic_kl
from symdiv.comparison.table import ComparisonTable

__all__ = [
    "Comparison",
    "ComparisonTable",
    "Projection",
    "SampleSize",
    "StatisticDivergence",
    "compare",
    "posterior_kl",
    "project",
    "sample_size",
    "statistic_kl",
]
