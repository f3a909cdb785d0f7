"""Strategies for one smooth part: each combines changes of variable with families of integrals."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symdiv.symbolic.integration.derivative import EPSILON, derivative_at_zero
from symdiv.symbolic.integration.products import ZERO, NoRuleError, Value, as_product
from symdiv.symbolic.integration.residues import kl_by_residues
from symdiv.symbolic.integration.rules import integrate_product
from symdiv.symbolic.integration.series import binomial_series
from symdiv.symbolic.integration.substitutions import variants
from symdiv.symbolic.pair import Limits, Pair
from symdiv.symbolic.region import Region

_PERIODIC = (sp.sin, sp.cos, sp.tan, sp.cot)


def by_rules(part: Pair, order: sp.Expr | None, hint: sp.Expr | None = None) -> Value:
    """Integrate first^order second^(1-order) over a smooth part, or the KL integrand for None."""
    if order is not None:
        return _moment(part, order, hint)
    periodic = (part.first * part.second).has(*_PERIODIC)
    for variant, changes in variants(part, hint, depth=int(periodic)):
        with suppress(NoRuleError):
            return kl_by_residues(variant).by(*changes)
    with suppress(NoRuleError):
        return derivative_at_zero(_moment(part, 1 + EPSILON, hint))
    for variant, changes in variants(part, hint, depth=1, shifts=True):
        with suppress(NoRuleError):
            for logarithm in _log_ratios(variant):
                with suppress(NoRuleError):
                    return _mean_term_by_term(logarithm, variant).by(*changes)
    raise NoRuleError


def integrate_expression(integrand: sp.Expr, limits: tuple[Limits, ...], region: Region) -> Value:
    """Integrate a smooth expression: as a product, as a polynomial, in halves or term by term."""
    part = Pair(integrand, sp.S.One, limits, region)
    if integrand.is_polynomial(*part.variables) and all(
        not end.is_infinite for _, *ends in limits for end in ends
    ):
        return Value(sp.integrate(sp.expand(integrand), *reversed(limits)))
    if sign := part.space.sign(integrand):
        for ordering in _orderings(part):
            with suppress(NoRuleError):
                return _moment(replace(ordering, first=sign * integrand), sp.S.One, None) * sign
    *outer, (x, lower, upper) = limits
    if lower.is_infinite and upper.is_infinite:
        halves = [(*outer, (x, lower, sp.S.Zero)), (*outer, (x, sp.S.Zero, upper))]
        return sum((integrate_expression(integrand, half, region) for half in halves), ZERO)
    terms = sp.Add.make_args(
        integrand if integrand.is_Add else sp.expand_mul(integrand, deep=False)
    )
    if len(terms) == 1:
        raise NoRuleError
    return _finite(sum((integrate_expression(t, limits, region) for t in terms), ZERO), region)


def _orderings(part: Pair) -> Iterator[Pair]:
    yield part
    if len(part.limits) == 2 and not sp.Tuple(*part.limits[1][1:]).has(part.variables[0]):
        yield replace(part, limits=part.limits[::-1])


def _finite(value: Value, region: Region) -> Value:
    """Accept a sum of integrals only if each is finite, since infinities might cancel."""
    if not all(map(region.positive, value.conditions)):
        raise NoRuleError
    return replace(value, conditions=())


def _moment(part: Pair, order: sp.Expr, hint: sp.Expr | None) -> Value:
    with suppress(NoRuleError):
        return binomial_series(part, order)
    for variant, changes in variants(part, hint):
        with suppress(NoRuleError):
            x, space = variant.variables[-1], variant.space
            first, second = (as_product(f, x, space) for f in (variant.first, variant.second))
            value = integrate_product(first**order * second ** (1 - order), x, space).by(*changes)
            return value if len(part.limits) == 1 else _outer_integral(value, part)
    raise NoRuleError


def _outer_integral(inner: Value, part: Pair) -> Value:
    outer = part.limits[:1]
    if inner.expression.has(sp.hyper) or sp.Tuple(*inner.conditions).has(part.variables[0]):
        raise NoRuleError
    constant, rest = inner.expression.as_independent(part.variables[0], as_Add=False)
    if rest.is_polynomial(part.variables[0]):
        value = integrate_expression(rest, outer, part.region)
    else:
        value = _moment(Pair(rest, sp.S.One, outer, part.region), sp.S.One, None)
    return replace(inner, expression=sp.S.Zero) + value * constant


def _log_ratios(part: Pair) -> Iterator[sp.Expr]:
    """Yield log(first / second) as a sum: from the factors as written, then fully factored."""
    x, space = part.variables[-1], part.space
    yield space.log(part.first) - space.log(part.second)
    ratio = as_product(part.first, x, space) * as_product(part.second, x, space) ** -1
    logs = (power * sp.log(base) for base, power in ratio.powers.items())
    yield sp.Add(ratio.scale, ratio.exponent, *logs)


def _mean_term_by_term(logarithm: sp.Expr, part: Pair) -> Value:
    """Take the mean of each term of a sum under the first density."""
    weights: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(logarithm, power_base=False, log=False)):
        weight, shape = term.as_independent(*part.variables, as_Add=False)
        weights[shape] = weights.get(shape, 0) + weight
    total = ZERO
    for shape, weight in weights.items():
        if isinstance(shape, sp.log):
            tilted = part.first * shape.args[0] ** EPSILON
            mean = derivative_at_zero(_tilted_integral(tilted, part))
        else:
            mean = integrate_expression(part.first * shape, part.limits, part.region)
        total += mean * weight
    return _finite(total, part.region)


def _tilted_integral(integrand: sp.Expr, part: Pair) -> Value:
    for ordering in _orderings(replace(part, first=integrand, second=sp.S.One)):
        with suppress(NoRuleError):
            return _moment(ordering, sp.S.One, None)
    raise NoRuleError


def by_sympy(part: Pair, order: sp.Expr | None) -> Value:
    """Hand the integral to SymPy, whose answers are sometimes wrong and must be checked."""
    signed = {
        symbol: sp.Symbol(symbol.name, positive=True)
        for symbol in part.region.symbols
        if part.region.positive(symbol)
    }
    value = part.integral(order).xreplace(signed).doit()
    unusable = (sp.Integral, sp.Piecewise, sp.meijerg, sp.exp_polar, sp.RootSum, sp.I)
    if value.has(*unusable, sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise NoRuleError
    return Value(value.xreplace({new: old for old, new in signed.items()})).by("sympy.integrate")
