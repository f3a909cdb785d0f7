"""Estimators for scikit-learn, which take scikit-survival's outcome arrays."""

from symdiv.extras import require

require("sklearn", "sklearn")

from symdiv.sklearn.regressor import SurvivalRegressor  # noqa: E402
from symdiv.sklearn.selector import InformationSelector  # noqa: E402

__all__ = [
    "InformationSelector",
    "SurvivalRegressor",
]
