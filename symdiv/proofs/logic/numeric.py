"""Steps that compare numbers. They can refute a claim or agree with it, but never prove it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from symdiv.proofs.logic.claims import Outcome, Step
from symdiv.proofs.logic.symbols import Point, concrete, example_point

DIGITS = 25
MARGIN = 1000
"""A gap counts only when it is this many times its estimated error."""
COARSEST = 1e-9
"""Agreement counts only when the relative error is below this."""
SIGNS = {"<": -1, ">": 1}


class Figure(str):
    """A rounded decimal, which stands for every number that rounds to it."""

    @property
    def unit(self) -> Decimal:
        """The value of one in its last place."""
        return Decimal(1).scaleb(int(Decimal(self).as_tuple().exponent))


def figures(text: str) -> tuple[Figure, ...]:
    """Read figures that are separated by spaces."""
    return tuple(map(Figure, text.split()))


@dataclass(frozen=True)
class Estimate:
    """A number with its uncertainty.

    Attributes
    ----------
    value : float
        The number.
    error : float
        The error that a numerical method reports, which is itself an estimate.
    radius : float
        The half-width of an interval that is certain, such as that of a rounded figure.
    """

    value: float
    error: float = 0.0
    radius: float = 0.0


def measure(number: Any) -> Estimate:
    """Convert a figure, an interval, an exact number or an mpmath number to an `Estimate`."""
    if isinstance(number, Estimate):
        return number
    if isinstance(number, Figure):
        return Estimate(float(number), radius=float(number.unit) / 2)
    if isinstance(number, mpmath.iv.mpf):
        return Estimate(float(number.mid), radius=float(number.delta) / 2)
    return Estimate(float(sp.N(number, DIGITS)), 10.0**-DIGITS)


def quadrature(
    integrand: Expr, variable: Symbol, points: Sequence[Any], at: Point | None = None
) -> Estimate:
    """Integrate through `points`, with examples for the symbols that `at` leaves out."""
    integrand = concrete(integrand)
    values = example_point(integrand, at=at)
    values.pop(variable, None)
    function = sp.lambdify(variable, integrand.subs(values), "mpmath", cse=True)
    with mpmath.workdps(DIGITS):
        value, error = mpmath.quad(function, list(map(float, points)), error=True)
    return Estimate(float(value), float(error))


def _separate(left: Any, right: Any) -> tuple[int | None, str, float]:
    """Return the sign of left - right (0 if they agree, None if unclear), evidence and error."""
    a, b = measure(left), measure(right)
    scale = max(abs(a.value), abs(b.value))
    error = a.error + b.error + 4 * sys.float_info.epsilon * scale
    gap = abs(a.value - b.value) - a.radius - b.radius
    sign = None
    if gap > MARGIN * error:
        sign = 1 if a.value > b.value else -1
    elif gap <= error <= COARSEST * max(scale, 1):
        sign = 0
    return sign, f"{_show(left, a)} against {_show(right, b)}", error


def _show(number: Any, estimate: Estimate) -> str:
    if isinstance(number, Figure):
        return number
    return f"{estimate.value:.7g}" + (f" ± {estimate.radius:.2g}" if estimate.radius else "")


def agrees(says: str, left: Any, right: Any) -> Step:
    """Check that two numbers are equal to within their uncertainty."""
    sign, evidence, error = _separate(left, right)
    outcome = {None: Outcome.UNDECIDED, 0: Outcome.NUMERIC}.get(sign, Outcome.REFUTED)
    return Step(says, outcome, evidence, error)


def compares(says: str, left: Any, relation: str, right: Any) -> Step:
    """Check ``left < right`` or ``left > right``, by a gap far above the error."""
    sign, evidence, error = _separate(left, right)
    outcomes = {SIGNS[relation]: Outcome.NUMERIC, -SIGNS[relation]: Outcome.REFUTED}
    return Step(says, outcomes.get(sign or 0, Outcome.UNDECIDED), evidence, error)
