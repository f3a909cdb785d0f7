"""Decide whether a definition is a distribution function, a density or a copula on its domain."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product

import sympy as sp
from mpmath import mp, mpf

from symdiv import reference
from symdiv.reference.divergences import precision
from symdiv.reference.quadrature import NegativeDensityError, node, spans
from symdiv.symbolic.identities import vanishes
from symdiv.symbolic.integration.products import SYMPY_FAILURES, NoRuleError
from symdiv.symbolic.integration.strategies import integrate_expression
from symdiv.symbolic.integration.substitutions import end_value, normalise
from symdiv.symbolic.numeric import Oracle, callable_at
from symdiv.symbolic.pair import Pair, branch, cells, smooth_parts
from symdiv.symbolic.problem import Problem
from symdiv.symbolic.region import Point
from symdiv.symbolic.results import Validation

_DIGITS = 14
# Where a density is inspected, in the coordinate that maps the real line onto a piece.
_PROBES = {1: [k / 32 for k in range(-88, 89)], 2: [0, -0.5, 0.5, -1, 1, -1.75, 1.75, -2.75, 2.75]}

_Failures = Iterator[tuple[str, Point]]


def refute(problem: Problem) -> Validation | None:
    """Search the domain numerically for a witness that the definition is invalid."""
    shift = {} if problem.shift is None else {problem.shift: sp.S.Zero}
    problem = problem.at(shift)
    oracle = problem.oracle()
    masses = _margins if len(problem.pair.limits) == 2 else _mass
    for point in problem.survey(3):
        with precision(60):
            checks = [_signs(oracle, point), _jumps(problem, oracle, point), masses(oracle, point)]
            try:
                reason, where = next(chain(*checks), ("", {}))
            except NegativeDensityError as error:
                reason, where = str(error), {}
        if reason:
            witness = tuple((point | where).items())
            return Validation("refuted", _in_terms_of_cdf(problem, reason), witness)
    return None


def _in_terms_of_cdf(problem: Problem, reason: str) -> str:
    if problem.cdf is None:
        return reason
    return reason.replace("the density integrates to", "G(1) - G(0) is").replace(
        "the density", "the slope of G"
    )


def _probes(points: list[mpf], dimension: int) -> list[mpf]:
    places = sorted(_PROBES[dimension], key=abs)
    return [node(lower, upper, s)[0] for lower, upper in spans(points) for s in places]


def _floats(symbols: tuple[sp.Symbol, ...], values: tuple[mpf, ...]) -> Point:
    return {symbol: sp.Float(value, 6) for symbol, value in zip(symbols, values, strict=True)}


def _value(function: Callable[..., mpf], *x: mpf) -> mpf:
    try:
        value = function(*x)
    except ZeroDivisionError:
        return mp.nan
    return mp.nan if value is None else mp.convert(value)


def _signs(oracle: Oracle, point: Point) -> _Failures:
    variables = oracle.pair.variables
    density = callable_at(oracle.pair.first, variables, point)
    grid: list[tuple] = [()]
    for axis in range(len(variables)):
        points = oracle.points(axis, point)
        grid = [(*outer, x) for outer in grid for x in _probes(points(*outer), len(variables))]
    for x in grid:
        value = _value(density, *x)
        if mp.isnan(value):  # An isolated 0/0 does no harm.
            value = _value(density, *(c + mpf(10) ** -12 * (k + 1) for k, c in enumerate(x)))
        if not value.imag and value.real < 0:  # It may be rounding error.
            with mp.extradps(500):
                value = _value(density, *x)
        if value.imag or not value.real > -(mpf(10) ** -50):
            yield f"the density is {mp.nstr(value, 6)}", _floats(variables, x)


def _jumps(problem: Problem, oracle: Oracle, point: Point) -> _Failures:
    """Check that G is continuous and runs from 0 to 1."""
    if problem.cdf is None:
        return
    variables = problem.pair.variables
    cdf = callable_at(problem.cdf, variables, point)
    ends = sorted(oracle.points(0, point)())
    for x in ends[1:-1]:
        # A cusp rises less over the shorter distance, and a jump does not.
        wide, narrow = (cdf(x + h) - cdf(x - h) for h in (mpf(10) ** -25, mpf(10) ** -50))
        if abs(narrow) > 1e-40 and mp.almosteq(wide / narrow, 1, 1e-6):
            yield f"G jumps by {mp.nstr(narrow, 6)}", _floats(variables, (x,))
    density = callable_at(problem.pair.first, variables, point)
    for end, inner, direction in ((0, ends[1] * 0.3, -1), (1, (ends[-2] + 2) / 3, 1)):
        rise = reference.integral(density, [end, inner], _DIGITS)
        if _differs(rise, direction * (end - cdf(inner))):
            found = mp.nstr(cdf(inner) + direction * rise.value, _DIGITS)
            yield f"G({end}) is {found}, not {end}", {}


def _differs(estimate: reference.Estimate, target: mpf) -> bool:
    return abs(estimate.value - target) > 100 * estimate.error + mpf(10) ** -_DIGITS


def _mass(oracle: Oracle, point: Point) -> _Failures:
    density = callable_at(oracle.pair.first, oracle.pair.variables, point)
    mass = reference.integral(density, oracle.points(0, point)(), _DIGITS)
    if _differs(mass, 1):
        yield f"the density integrates to {mp.nstr(mass.value, _DIGITS)}, not 1", {}


def _margins(oracle: Oracle, point: Point) -> _Failures:
    for side, level in product((oracle, Oracle(_transposed(oracle.pair))), ("0.23", "0.64")):
        outer, inner = side.pair.variables
        density = partial(callable_at(side.pair.first, (outer, inner), point), mpf(level))
        mass = reference.integral(density, side.points(1, point)(mpf(level)), _DIGITS)
        if _differs(mass, 1):
            found = mp.nstr(mass.value, _DIGITS)
            yield f"the integral over {inner} is {found}, not 1", {outer: sp.Rational(level)}


def _transposed(pair: Pair) -> Pair:
    return replace(pair, limits=pair.limits[::-1])


def prove(problem: Problem) -> bool:
    """Try to prove that the density is non-negative, with the masses that it should have."""
    if problem.shift is not None:
        problem = problem.at({problem.shift: sp.S.Zero})
    try:
        return all(
            _proved_on(problem.at(face).at(dict(e.args for e in condition.atoms(sp.Eq))), cell)
            for face in problem.faces()
            for condition, cell in cells(problem.at(face).pair)
        )
    except (NoRuleError, *SYMPY_FAILURES):
        return False


def _proved_on(problem: Problem, cell: Pair) -> bool:
    parts = smooth_parts(cell)
    if any(part.space.sign(normalise(part.first, part.space)) not in (0, 1) for part in parts):
        return False
    if problem.cdf is not None:
        levels = [sp.S.Zero]
        for part in parts:
            ((u, lower, upper),) = part.limits
            formula = branch(problem.cdf, part)
            levels += [end_value(formula, u, *end, part.space) for end in ((lower, 1), (upper, -1))]
        joins = zip(levels[::2], [*levels[1::2], 1], strict=True)
        return all(vanishes(left - right, cell.region) for left, right in joins)
    sides = [cell] if len(cell.limits) == 1 else [cell, _transposed(cell)]
    return all(_unit_sections(side) for side in sides)


def _unit_sections(pair: Pair) -> bool:
    """Prove that the integral over the innermost variable is 1."""
    totals: dict = {}
    for part in smooth_parts(pair):
        outer = part.space.without(part.variables[-1])
        value = integrate_expression(part.first, part.limits[-1:], outer)
        if not all(map(outer.positive, value.conditions)):
            return False
        totals[outer] = totals.get(outer, 0) + value.expression
    return all(vanishes(total - 1, outer) for outer, total in totals.items())
