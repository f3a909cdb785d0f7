"""A first-order bound on the rounding error of a formula in plain double precision.

What can be settled in advance is, so that the bound costs a few operations at run time. It assumes
parameters whose products neither overflow nor underflow.
"""

from typing import NamedTuple

import sympy
from sympy import Add, Expr, Function, Mul, S, exp, log, loggamma, polygamma


class size(Function):
    """An absolute value, which SymPy leaves alone."""

    @classmethod
    def eval(cls, value: Expr) -> Expr | None:
        """Drop it where the sign is known."""
        if value.is_nonnegative or value.is_nonpositive:
            return value if value.is_nonnegative else -value
        coefficient, rest = value.as_coeff_Mul()
        return None if coefficient == 1 else abs(coefficient) * cls(rest)


class _Error(NamedTuple):
    """The error in units of 2⁻⁵³ is `relative` times the value's size, plus `absolute`."""

    relative: int
    absolute: Expr


def error_bound(expr: Expr) -> Expr:
    """Return a bound on the error of `expr`, in units of 2⁻⁵³."""
    relative, absolute = _error(expr)
    return relative * size(expr) + absolute


def _error(expr: Expr) -> _Error:
    if expr.is_Symbol or expr.is_Piecewise:  # Pieces only choose a parameter's sign.
        return _Error(0, S.Zero)
    if expr.is_number:
        return _Error(int(not (expr.is_Rational and expr.q.bit_count() == 1)), S.Zero)
    if expr.is_Add:
        return _of_sum(expr.args)
    if expr.is_Mul:
        parts = list(map(_error, expr.args))
        others = [size(Mul(*expr.args[:k], *expr.args[k + 1 :])) for k in range(len(parts))]
        roundings = len(parts) - 1 - (abs(expr.args[0]) in (1, 2, S.Half))
        absolute = Add(*(part.absolute * rest for part, rest in zip(parts, others, strict=True)))
        return _Error(roundings + sum(part.relative for part in parts), absolute)
    if expr.is_Pow and not expr.exp.is_Integer:
        return _Error(3, size(expr) * error_bound(expr.exp * log(expr.base)))
    inner = expr.base if expr.is_Pow else expr.args[-1]
    relative, absolute = error = _error(inner)
    if isinstance(expr, sympy.Abs):
        return error
    if isinstance(expr, exp):
        return _Error(3, expr * error_bound(inner))
    share = absolute / size(inner)
    if expr.is_Pow:
        power = abs(int(expr.exp))
        return _Error(power * (relative + 1), power * share * size(expr))
    if isinstance(expr, log):
        return _Error(3, relative + share)
    if isinstance(expr, loggamma):  # y |ψ(y)| is below 2 |log Γ(y)| + 2.
        return _Error(8 + 2 * relative, 100 + 2 * relative + share * (2 * size(expr) + 2))
    if isinstance(expr, polygamma):  # y ψ'(y) is below |ψ(y)| + 3.
        return _Error(6 + relative, 18 + 3 * relative + share * (size(expr) + 3))
    raise ValueError(f"no rule bounds the error of {expr}")


def _of_sum(terms: tuple[Expr, ...]) -> _Error:
    parts, roundings = list(map(_error, terms)), len(terms) - 1
    absolute = Add(*(part.absolute for part in parts))
    largest = max(part.relative for part in parts)
    if all(term.is_nonnegative for term in terms) or (roundings == 1 and not largest):
        return _Error(largest + roundings, absolute)
    sizes = ((part.relative + roundings) * size(t) for part, t in zip(parts, terms, strict=True))
    return _Error(0, absolute + Add(*sizes))
