"""Build a model from given parameters, as the truth for a simulation."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from symdiv.models.columns import as_numbers, find_groups
from symdiv.models.parallel import check_count
from symdiv.models.regression.families import FAMILIES, LINKS, ROLE_LINKS, choose_link
from symdiv.models.regression.inputs import read_arrays, with_groups
from symdiv.models.regression.problem import Solution
from symdiv.models.regression.result import RegressionFit

# A logit, or the log of a mean, at which the probability or the mean is exactly 0.
_FAR = 750


def specify(
    family: str,
    *,
    n: int | None = None,
    X: ArrayLike | None = None,
    coef: ArrayLike | None = None,
    Z: ArrayLike | None = None,
    zero_coef: ArrayLike | None = None,
    link: str | None = None,
    trials: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    **parameters: float,
) -> RegressionFit:
    """Return a model with given parameters and no outcomes, to simulate from and to refit.

    Parameters
    ----------
    family, link, trials, offset, groups
        As in `fit_arrays`.
    n : int, optional
        The number of rows, if there are no features. The default is 1.
    X, coef : array_like, optional
        The features, and their coefficients after the intercept's.
    Z, zero_coef : array_like, optional
        The same for the zero part, in the sense that a fit reports it. `Z` is `X` by default.
    **parameters
        The rest by name: mean, p or loc without `coef`; zero, the chance of a structural zero or
        of a hurdle's zero, without `zero_coef`; size, scale, df, scale1, scale2 and weight1; and
        sd with `groups`.

    Examples
    --------
    >>> import symdiv as sd
    >>> truth = sd.specify("zip", mean=2, zero=0.5, n=100)
    >>> truth.refit(truth.simulate(seed=1)).converged
    True
    """
    link = choose_link(family, link)
    shaped = [len(a) for a in map(np.asarray, (X, Z, trials, offset, groups)) if a.ndim]
    rows = (shaped or [1])[0] if n is None else check_count("n", n)
    designs = {"X": X}
    if Z is not None or (FAMILIES[family].regressions > 1 and zero_coef is None):
        designs["Z"] = np.ones(rows) if Z is None else Z
    given = {"y": np.zeros(rows), "trials": trials, "offset": offset}
    problem, origin = read_arrays(
        family, link, designs, given | dict.fromkeys(("weights", "exposure", "groups")), True
    )
    if origin.dropped:
        raise ValueError(f"values are missing in {origin.dropped} rows")
    if groups is not None:
        problem, origin = with_groups(problem, origin, find_groups(groups, "groups"))

    listed = dict(
        zip(problem.roles[: FAMILIES[family].regressions], (coef, zero_coef), strict=False)
    )
    wanted = ["zero" if r == "positive" else r for r in problem.roles if listed.get(r) is None]
    if set(wanted) != set(parameters) or (zero_coef is not None and len(listed) == 1):
        extra = ["zero_coef"] * (zero_coef is not None and len(listed) == 1)
        found = ", ".join([*parameters, *extra]) or "none"
        raise ValueError(f"{family} needs {', '.join(wanted) or 'no more'} here; it got {found}")
    values = []
    for role, part in zip(problem.roles, problem.parts, strict=True):
        if (each := listed.get(role)) is None:
            each = _predictor(role, link, parameters["zero" if role == "positive" else role])
        values.append(np.atleast_1d(as_numbers(each, "coefficients")))
        if values[-1].shape != (len(part.names),) or not np.isfinite(values[-1]).all():
            raise ValueError(
                f"{role} needs a finite coefficient for each of {', '.join(part.names)}"
            )
    theta = np.linalg.solve(problem.to_coefficients(), np.concatenate(values)).astype(float)
    problem = problem._replace(y=np.full(rows, np.nan))
    information = np.full((len(theta), len(theta)), np.nan)
    return RegressionFit(Solution(problem, theta, information, math.nan), origin)


def _predictor(role: str, link: str, value: float) -> float:
    """Return the coefficient of an intercept that gives a parameter its value."""
    link = ROLE_LINKS.get(role, link)
    with np.errstate(all="ignore"):
        predictor = float(LINKS[link].forward(np.float64(value)))
    if role in ("zero", "positive") and math.isinf(predictor):
        predictor = math.copysign(_FAR, predictor)
    if not math.isfinite(predictor) or (role in ("size", "df", "sd") and value < 0):
        raise ValueError(f"{'zero' if role == 'positive' else role} cannot be {value}")
    return -predictor if role == "positive" else predictor
