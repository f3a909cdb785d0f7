"""Integrate one smooth part: try each change of variable with each family of integrals."""

from contextlib import suppress

import sympy as sp

from symdiv.symbolic.integration.derivative import derivative_at_zero
from symdiv.symbolic.integration.products import NoRuleError, Product, Value, as_product
from symdiv.symbolic.integration.rules import integrate_product
from symdiv.symbolic.integration.substitutions import variants
from symdiv.symbolic.pair import Pair
from symdiv.symbolic.region import Region

_EPSILON = sp.Symbol("_epsilon", real=True)


def by_rules(part: Pair, order: sp.Expr | None, hint: sp.Expr | None) -> Value:
    """Integrate first^order second^(1-order) over a smooth part, or the KL integrand for None."""
    for variant, changes in variants(part, hint):
        with suppress(NoRuleError):
            x, space = variant.variables[-1], variant.space
            first, second = (as_product(f, x, space) for f in (variant.first, variant.second))
            if order is None:
                value = _kl(first, second, x, space)
            else:
                value = integrate_product(first**order * second ** (1 - order), x, space)
            return Value(sp.S.Zero, (), changes) + value
    raise NoRuleError


def _kl(first: Product, second: Product, x: sp.Symbol, space: Region) -> Value:
    return _mean_log(first, first * second**-1, x, space)


def _mean_log(weight: Product, ratio: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate weight · log(ratio), as the derivative at ε = 0 of weight · ratio^ε."""
    value = integrate_product(weight * ratio**_EPSILON, x, space)
    conditions = tuple(condition.subs(_EPSILON, 0) for condition in value.conditions)
    slope = derivative_at_zero(value.expression, _EPSILON)
    return Value(slope, conditions, (*value.methods, "differentiation under the integral"))
