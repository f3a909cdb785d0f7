"""Differentiate a closed form in an exponent, which may be a hypergeometric parameter."""

import sympy as sp

from symdiv.symbolic.integration.products import NoRuleError, Value

EPSILON = sp.Symbol("_epsilon", real=True)


def derivative_at_zero(value: Value) -> Value:
    """Turn the integral of f · h^ε into the integral of f · log(h)."""
    linear = value.expression.replace(
        lambda e: isinstance(e, sp.hyper) and e.has(EPSILON), lambda e: _linearise(e, EPSILON)
    )
    slope = linear.diff(EPSILON).subs(EPSILON, 0)
    conditions = tuple(condition.subs(EPSILON, 0) for condition in value.conditions)
    if slope.has(sp.nan, sp.zoo):
        raise NoRuleError
    return Value(slope, conditions, (*value.methods, "differentiation under the integral"))


def _linearise(series: sp.hyper, epsilon: sp.Symbol) -> sp.Expr:
    """Return an expression with the value and the slope of `series` at `epsilon` = 0.

    When an upper parameter vanishes there, every term but the first has it as a factor, and the
    slope is again a hypergeometric series. Euler's transformation may bring that about.
    """
    upper, lower, z = list(series.ap), list(series.bq), series.argument
    if z.has(epsilon):
        raise NoRuleError
    forms = [(sp.S.One, upper)]
    if (len(upper), len(lower)) == (2, 1):
        forms.append(((1 - z) ** (lower[0] - sum(upper)), [lower[0] - a for a in upper]))
    for front, parameters in forms:
        at_zero = [sp.expand(a.subs(epsilon, 0)) for a in parameters]
        if 0 in at_zero:
            small = parameters[at_zero.index(0)]
            at_zero.remove(0)
            below = [b.subs(epsilon, 0) for b in lower]
            tail = sp.hyper([1, 1, *(a + 1 for a in at_zero)], [2, *(b + 1 for b in below)], z)
            return front * (1 + small * z * sp.Mul(*at_zero) / sp.Mul(*below) * tail)
    raise NoRuleError
