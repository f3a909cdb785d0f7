"""Prove that two expressions are equal on a region. Numbers only ever rule an identity out."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from symdiv.symbolic.integration.products import SYMPY_FAILURES, factor
from symdiv.symbolic.integration.substitutions import normalise, with_exponentials
from symdiv.symbolic.pair import Limits, Pair, cells, smooth_parts
from symdiv.symbolic.region import Region
from symdiv.symbolic.timelimit import DEFAULT_SECONDS, run_limited


@dataclass(frozen=True)
class Step:
    """An identity that holds, apart from break points, on a region and a range of variables.

    Attributes
    ----------
    statement : str
        What the identity says.
    lhs, rhs : sympy.Expr
        Its two sides, in real symbols with the names of the user's.
    region : Region
        The open intervals of the parameters.
    limits : tuple of (symbol, lower, upper)
        The ranges of the variables.
    """

    statement: str
    lhs: sp.Expr
    rhs: sp.Expr
    region: Region
    limits: tuple[Limits, ...] = ()

    def check(self, time_limit: float = DEFAULT_SECONDS) -> bool:
        """Prove the identity again, symbolically and from its two sides alone."""
        return run_limited(time_limit, holds, self)

    def __str__(self) -> str:
        ranges = ", ".join(f"{a} < {x} < {b}" for x, a, b in self.region.bounds + self.limits)
        return f"{self.statement}: {self.lhs} = {self.rhs}" + (f" for {ranges}" if ranges else "")


def holds(step: Step) -> bool:
    """Tell whether a step's identity could be proved."""
    if step.lhs == step.rhs:
        return True
    sides = Pair(step.lhs, step.rhs, step.limits, step.region)
    try:
        return not _visibly_different(sides) and all(
            vanishes(part.first - part.second, part.space)
            for _, cell in cells(sides)
            for part in smooth_parts(cell)
        )
    except SYMPY_FAILURES:
        return False


def _visibly_different(sides: Pair) -> bool:
    for point in sides.space.samples(3):
        lhs, rhs = (side.xreplace(point).evalf(40) for side in (sides.first, sides.second))
        # Far out in a tail, both sides are tiny however much they differ.
        scale = abs(lhs) if rhs.is_Float and abs(rhs) < 1e-300 else 1 + abs(lhs)
        if lhs.is_Float and rhs.is_Number and abs(lhs - rhs) > 1e-30 * scale:
            return True
    return False


def vanishes(expression: sp.Expr, space: Region) -> bool:
    """Tell whether an expression provably is zero throughout `space`."""
    return any(form == 0 for form in _forms(expression, space))


def _forms(expression: sp.Expr, space: Region) -> Iterator[sp.Expr]:
    """Yield equal forms, the cheap ones first."""
    yield factor(expression)
    expression = normalise(with_exponentials(expression), space)
    yield factor(expression)
    expression = normalise(sp.expand(sp.numer(sp.together(expression))), space)
    yield factor(sp.expand(expression))
    if expression.has(TrigonometricFunction):
        yield sp.expand(
            sp.numer(sp.together(expression.rewrite(sp.sin, sp.cos, sp.tan, sp.cot, sp.exp)))
        )
    yield sp.simplify(expression)
