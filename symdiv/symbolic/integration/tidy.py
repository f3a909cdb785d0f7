"""Shorten a closed form by steps that are cheap and repeatable, unlike ``sympy.simplify``."""

import sympy as sp

from symdiv.symbolic.integration.products import factor
from symdiv.symbolic.integration.substitutions import normalise
from symdiv.symbolic.region import Region


def tidy(expression: sp.Expr, region: Region) -> sp.Expr:
    """Return the shortest of a few forms of `expression`, all equal on `region`."""
    expression = expression.replace(lambda e: isinstance(e, sp.hyper), _elementary)
    expression = expression.replace(
        lambda e: isinstance(e, sp.gamma) and region.positive(e.args[0].as_coeff_Add()[1]),
        sp.expand_func,
    )
    expression = normalise(expression, region)
    expression = expression.replace(
        lambda e: e.is_Pow and not e.exp.is_Integer, lambda e: factor(e.base) ** e.exp
    )
    expanded = sp.expand(expression, power_exp=False, power_base=False, log=False, deep=False)
    forms = [_grouped(sp.expand_mul(expanded), region), factor(expression), expression]
    return min((_join_exponentials(form) for form in forms), key=sp.count_ops)


def _elementary(series: sp.hyper) -> sp.Expr:
    """Expand a short hypergeometric series with numeric parameters, if the result is plain."""
    upper, lower = ([sp.expand(p) for p in side] for side in (series.ap, series.bq))
    series = sp.hyper(upper, lower, factor(series.argument))
    if 0 in upper:
        return sp.S.One
    if len(series.ap) > 3 or not all(p.is_Rational for p in upper + lower):
        return series
    # On 0 < z < 1 nothing is polar, and the expansion continues analytically to z < 0.
    z = sp.Symbol("_z", positive=True)
    expanded = sp.hyperexpand(sp.hyper(upper, lower, z))
    if expanded.has(sp.hyper, sp.exp_polar, sp.I, sp.Piecewise, sp.lerchphi, sp.sqrt(z)):
        return series
    value = expanded.xreplace({z: series.argument})
    return series if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo) else value


def _grouped(expression: sp.Expr, region: Region) -> sp.Expr:
    """Collect the terms that share their logarithms, and factor each coefficient."""
    groups: dict[sp.Expr, sp.Expr] = {}
    exponents = set().union(*(e.free_symbols for e in expression.atoms(sp.exp)))
    for term in sp.Add.make_args(expression):
        key = sp.Mul(
            *(
                f
                for f in sp.Mul.make_args(term)
                if f in exponents or (f.is_Function and not isinstance(f, sp.exp))
            )
        )
        groups[key] = groups.get(key, 0) + term / key
    return sp.Add(*(key * factor(coefficient) for key, coefficient in groups.items()))


def _join_exponentials(expression: sp.Expr) -> sp.Expr:
    joined = sp.powsimp(expression, combine="exp")
    return joined.replace(sp.exp, lambda exponent: sp.exp(sp.factor(exponent)))
