"""Rank, average and compare probability models by information divergence.

Each name is imported on first use, so evaluating a divergence loads neither SymPy nor pandas.
"""

from importlib import import_module

__version__ = "0.2.0"

_SUBPACKAGES = ("datasets", "kernels", "plots", "sklearn", "symbolic")
# Type checkers read __init__.pyi, which imports the same names.
_NAMES = {
    "divergence": "Copula Link copula link",
    "divergence.derived": (
        "cumulative_residual_kl equilibrium geometric_maximum geometric_minimum "
        "scaled_survival_divergence"
    ),
    "divergence.pairs": (
        "Distribution Divergence ToleranceError bhattacharyya distribution hellinger jeffreys "
        "jensen_shannon jensen_shannon_bounds kl mixture pairwise renyi symmetrised"
    ),
    "models": (
        "CollinearityError ConvergenceWarning SeparationError SurvivalFit SurvivalSummary "
        "fit_survival fit_survival_arrays"
    ),
    "models.regression": "GEEFit RegressionFit fit fit_arrays fit_gee specify",
    "models.trajectories": "TrajectoryFit fit_trajectories",
    "selection": "CrossValidation ModelAverage Ranking RankingBootstrap Screening rank screen",
    "comparison": (
        "Comparison ComparisonTable Projection SampleSize StatisticDivergence compare "
        "posterior_kl project sample_size statistic_kl"
    ),
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}

# A star import must work without the extras.
__all__ = sorted([*_HOMES, "datasets", "kernels", "symbolic"])


def __getattr__(name: str) -> object:
    if name in _SUBPACKAGES:
        return import_module(f"symdiv.{name}")
    if name in _HOMES:
        return globals().setdefault(name, getattr(import_module(f"symdiv.{_HOMES[name]}"), name))
    raise AttributeError(f"module 'symdiv' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
