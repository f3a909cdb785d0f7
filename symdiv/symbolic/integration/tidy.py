"""Shorten a closed form by steps that are cheap and repeatable, unlike ``sympy.simplify``."""

import sympy as sp

from symdiv.symbolic.integration.products import factor
from symdiv.symbolic.integration.substitutions import normalise
from symdiv.symbolic.region import Region


def tidy(expression: sp.Expr, region: Region) -> sp.Expr:
    """Return the shortest of a few forms of `expression`, all equal on `region`."""
    expression = normalise(sp.expand_func(expression), region)
    expanded = sp.expand(expression, power_exp=False, power_base=False, log=False, deep=False)
    forms = [_grouped(sp.expand_mul(expanded), region), factor(expression), expression]
    return min((_join_exponentials(form) for form in forms), key=sp.count_ops)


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
