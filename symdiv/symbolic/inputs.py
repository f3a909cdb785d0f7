"""Check what a user passes to the engine, and name the cause when it is unusable."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

#: The most nodes that the expression tree of a definition may have.
MAX_NODES = 2000


def expression(value: Any, symbols: Sequence[sp.Symbol]) -> sp.Expr:
    """Return a definition's expression, with each float replaced by the decimal it prints as."""
    if isinstance(value, int | float):
        value = sp.S(value)
    if not isinstance(value, sp.Expr):
        raise TypeError(f"expected a SymPy expression, not {type(value).__name__}")
    if next(islice(sp.preorder_traversal(value), MAX_NODES, None), None) is not None:
        raise ValueError(f"the expression is too large: the limit is {MAX_NODES} nodes")
    for symbol in sp.ordered(value.free_symbols - set(symbols)):
        if symbol.name in {known.name for known in symbols}:
            raise ValueError(f"two symbols with different assumptions are both named {symbol}")
        raise ValueError(f"{symbol} is neither a variable nor a parameter with a domain")
    for part in sp.ordered(value.atoms(AppliedUndef, sp.Integral, sp.Derivative, sp.Sum)):
        raise ValueError(f"{part} cannot be evaluated: write it with explicit functions")
    for part in sp.ordered(value.atoms(sp.floor, sp.ceiling, sp.frac, sp.Mod)):
        raise ValueError(f"{part} has unlisted break points: write it as a Piecewise")
    if value.has(sp.nan, sp.zoo, sp.I):
        raise ValueError(f"{value} is not a real expression")
    return value.xreplace({f: _as_printed(f) for f in value.atoms(sp.Float)})


def _as_printed(value: sp.Float) -> sp.Rational:
    """Return the decimal that a float prints as, or a simple fraction that prints the same."""
    decimal = sp.Rational(str(value))
    fraction = decimal.limit_denominator(1000)
    return fraction if abs(fraction - value) <= abs(value) * 2**-52 else decimal


def domains(
    parameters: Mapping[sp.Symbol, sp.Set], variables: Sequence[sp.Symbol]
) -> dict[sp.Symbol, sp.Interval]:
    """Check that each parameter is a distinct symbol, with an interval that fits it."""
    if not isinstance(parameters, Mapping):
        raise TypeError("parameters must map each symbol to its domain, as in {a: sympy.S.Reals}")
    symbols = [*variables, *parameters]
    for symbol in symbols:
        if not isinstance(symbol, sp.Symbol):
            raise TypeError(f"variables and parameters must be SymPy symbols, not {symbol!r}")
        if [other.name for other in symbols if other.is_Symbol].count(symbol.name) > 1:
            raise ValueError(f"{symbol} names more than one variable or parameter")
        if symbol.name.startswith("_"):
            raise ValueError(f"{symbol}: names that start with an underscore are reserved")
    for symbol, domain in parameters.items():
        if not isinstance(domain, sp.Interval) or domain.free_symbols:
            raise ValueError(
                f"the domain of {symbol} must be an interval with numeric ends, not {domain}"
            )
        check_assumptions(symbol, domain.inf, domain.sup)
    return dict(parameters)


def check_assumptions(symbol: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> None:
    """Refuse a symbol whose assumptions may have let SymPy simplify wrongly on its range."""
    if (
        (symbol.is_nonnegative and lower < 0)
        or (symbol.is_nonpositive and upper > 0)
        or symbol.is_rational
        or symbol.is_real is False
    ):
        raise ValueError(f"the assumptions on {symbol} contradict its range, {lower} to {upper}")


def number(value: Any) -> sp.Expr:
    """Return a finite real number, or a string that spells one, as the exact number that it is."""
    try:
        result = sp.Rational(value) if isinstance(value, str) else sp.sympify(value, strict=True)
    except (TypeError, ValueError, ZeroDivisionError):
        result = None
    if not (isinstance(result, sp.Expr) and result.is_number and result.is_real):
        raise ValueError(f"expected a finite real number, not {value!r}")
    return sp.Rational(result) if result.is_Float else result


def order(value: Any, as_typed: bool = True) -> sp.Expr:
    """Return a Rényi order as an exact number; if `as_typed`, the float 0.3 becomes 3/10."""
    try:
        result = number(str(value) if as_typed and isinstance(value, float | sp.Float) else value)
    except ValueError:
        result = sp.S.Zero
    if not result > 0:
        raise ValueError(f"the order must be a positive finite number, not {value!r}")
    return result


def values(
    given: Mapping[Any, Any], parameters: Mapping[sp.Symbol, sp.Set], complete: bool = True
) -> dict[sp.Symbol, sp.Expr]:
    """Return exact values for parameters, which may be given by symbol or by name."""
    named = {str(key): value for key, value in given.items()}
    point = {s: number(named.pop(str(s))) for s in parameters if str(s) in named}
    for name in named:
        raise ValueError(f"unknown parameter {name}; the parameters are {list(parameters)}")
    for symbol, domain in parameters.items():
        if symbol not in point:
            if complete:
                raise ValueError(f"no value was given for {symbol}")
        elif point[symbol] not in domain:
            raise ValueError(f"{symbol} = {float(point[symbol]):g} is outside its domain {domain}")
    return point
