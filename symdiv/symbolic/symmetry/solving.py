"""Find the values of one parameter at which a family is symmetric."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise

import sympy as sp
from scipy.optimize import brentq

from symdiv.symbolic.problem import Problem
from symdiv.symbolic.region import Point, interior_point
from symdiv.symbolic.results import Comparison, Solution
from symdiv.symbolic.symmetry.arguments import by_any_argument
from symdiv.symbolic.symmetry.verdict import PROBE_ORDER, compare
from symdiv.symbolic.timelimit import TimeLimitError, run_limited

# The scan, as odds within the parameter's interval.
_SCAN = [sp.Rational(n, 100) for n in (6, 13, 29, 59, 91, 137, 290, 630, 1530)]
_ROUND_VALUES = [sp.S.Zero, sp.S.One, -sp.S.One, sp.S.Half, sp.Integer(2)]


def solve(
    problem: Problem, parameter: sp.Symbol, order: sp.Expr | None, seconds: float
) -> tuple[Solution, ...]:
    """Scan the gap between the directions for roots, and try to prove each one exact."""
    others = next(problem.pair.region.without(parameter).samples(1))
    lower, upper = problem.pair.region.ends(parameter)

    @cache
    def at(value: sp.Expr, q: sp.Expr = order or PROBE_ORDER) -> Comparison:
        return run_limited(
            seconds, compare, problem, others | {parameter: value}, q, problem.digits
        )

    scan = [interior_point(lower, upper, odds) for odds in _SCAN]
    signed = [value for value in sorted(scan) if at(value).differs]
    if not signed:
        raise ValueError(
            f"the directions agree at every value of {parameter} tried; see symmetry()"
        )
    roots = [
        _root(at, left, right, problem.digits)
        for left, right in pairwise(signed)
        if at(left).gap * at(right).gap < 0
    ]
    solutions = []
    for value in dict.fromkeys(_exact_candidates(roots, others)):
        number = value.xreplace(others)
        if lower < number < upper or (parameter, value) in problem.closed_ends:
            with suppress(TimeLimitError):
                special = problem.at({parameter: value})
                if not at(number).differs and (
                    verdict := run_limited(seconds, by_any_argument, special, order)
                ):
                    solutions.append(Solution(parameter, value, verdict))
                    roots = [(x, error) for x, error in roots if abs(x - number) > error]
    for x, error in roots:
        if order is not None or _crosses(lambda value: at(value, sp.S.One), x, error):
            digits = sp.Float(x, problem.digits)
            solutions.append(Solution(parameter, digits, None, error, tuple(others.items())))
    return tuple(sorted(solutions, key=lambda solution: solution.value.xreplace(others)))


def _root(
    at: Callable[[sp.Expr], Comparison], left: sp.Expr, right: sp.Expr, digits: int
) -> tuple[float, float]:
    """Return a root of the gap, and a distance on both sides of which its signs are opposite."""

    def relative_gap(x: float) -> float:
        found = at(sp.Rational(x))
        if abs(found.gap) <= found.error:
            return 0.0
        total = float(found.forward) + float(found.reverse)
        return float(found.gap) / total if total < float("inf") else float(sp.sign(found.gap))

    error = 10.0 ** (3 - digits) * float(max(abs(left), abs(right)))
    x = brentq(relative_gap, float(left), float(right), xtol=error / 10, disp=False)
    while error < right - left and not _crosses(at, x, error):
        error *= 30
    return x, error


def _crosses(at: Callable[[sp.Expr], Comparison], x: float, error: float) -> bool:
    below, above = (at(sp.Rational(x + side * error)) for side in (-1, 1))
    resolved = all(abs(found.gap) > found.error for found in (below, above))
    return resolved and below.gap * above.gap < 0


def _exact_candidates(roots: list[tuple[float, float]], others: Point) -> Iterator[sp.Expr]:
    """Yield simple values: the gap may touch zero at one without changing sign."""
    yield from _ROUND_VALUES
    for symbol in others:
        yield from (symbol, -symbol, 1 / symbol, 1 - symbol, 2 - symbol)
    for x, error in roots:
        fraction = sp.Rational(x).limit_denominator(100)
        if abs(fraction - x) <= error:
            yield fraction
