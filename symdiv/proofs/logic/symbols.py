"""Symbols and abstract functions, each with an example at which to look for a witness."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp
from sympy import Expr, Symbol
from sympy.core.function import AppliedUndef

Point = Mapping[Symbol, Any]

_EXAMPLES: dict[Symbol, Expr] = {}
_FRACTIONS: dict[Symbol, Symbol] = {}


def _symbol(name: str, example: str, **assumptions: bool) -> Symbol:
    symbol = Symbol(name, **assumptions)
    if _EXAMPLES.setdefault(symbol, sp.Rational(example)) != sp.Rational(example):
        raise ValueError(f"{name} already has the example {_EXAMPLES[symbol]}")
    return symbol


def real(name: str, example: str) -> Symbol:
    """Declare a real number."""
    return _symbol(name, example, real=True)


def integer(name: str, example: str, **assumptions: bool) -> Symbol:
    """Declare an integer."""
    return _symbol(name, example, integer=True, **assumptions)


def positive(name: str, example: str) -> Symbol:
    """Declare a positive number."""
    return _symbol(name, example, positive=True)


def fraction(name: str, example: str) -> Symbol:
    """Declare a number strictly between 0 and 1."""
    symbol = positive(name, example)
    _FRACTIONS.setdefault(symbol, Symbol(f"odds({name})", positive=True))
    return symbol


def in_odds(expr: Expr) -> Expr:
    """Write each fraction p as t/(1+t) with t > 0, which is how SymPy can know that p < 1."""
    return expr.xreplace({p: odds / (1 + odds) for p, odds in _FRACTIONS.items()})


def abstract(
    name: str,
    example: Callable[..., Expr],
    derivative: Callable[[Expr], Expr] | None = None,
    **assumptions: bool,
) -> Any:
    """Declare a function of which a proof knows only its derivative and its assumptions.

    `example` is one such function. It is used for witnesses, and never in a proof.
    """
    rules: dict[str, Any] = {"example": staticmethod(example)}
    if derivative is not None:
        rules["fdiff"] = lambda self, argindex=1: derivative(self.args[0])
    return sp.Function(name, **rules, **assumptions)


def abstract_distribution(cdf: str, pdf: str, example: Callable[[Expr], Expr]) -> tuple[Any, Any]:
    """Declare an arbitrary distribution function and its positive density."""
    point = sp.Dummy(real=True)
    density = abstract(pdf, lambda at: example(point).diff(point).subs(point, at), positive=True)
    return abstract(cdf, example, density, positive=True), density


def concrete(expr: Expr) -> Expr:
    """Replace each abstract function by its example."""
    return expr.replace(lambda f: isinstance(f, AppliedUndef), lambda f: f.example(*f.args))


def example_point(*exprs: Expr, at: Point | None = None) -> dict[Symbol, Expr]:
    """Give each free symbol a value: the one in `at`, or else its example."""
    values = {**_EXAMPLES, **(at or {})}
    symbols = sorted(sp.Tuple(*exprs).free_symbols, key=str)
    return {symbol: sp.sympify(values[symbol]) for symbol in symbols}


x = real("x", "4/5")
y = real("y", "-1/3")
z = real("z", "2/5")
theta = real("theta", "7/10")
s = real("s", "3/10")
q = positive("q", "3/10")
t = positive("t", "3/2")
alpha = positive("alpha", "3")
nu = positive("nu", "3")
rate = positive("lambda", "1")
u = fraction("u", "1/2")
v = fraction("v", "1/5")
p = fraction("p", "3/10")
half = sp.S.Half
