"""Derive a divergence over a whole domain, case by case."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symdiv.symbolic.integration.products import ZERO, NoRuleError, Value, factor
from symdiv.symbolic.integration.tidy import tidy
from symdiv.symbolic.pair import Pair, cells, smooth_parts
from symdiv.symbolic.region import Region

ORDER = sp.Symbol("_q", positive=True)

Strategy = Callable[[Pair, sp.Expr | None], Value]


@dataclass(frozen=True)
class Case:
    """The value of an integral on part of the domain. Of several cases, the first that holds wins.

    Attributes
    ----------
    condition : sympy.Basic
        Where the case applies.
    fixed : tuple of (symbol, expression)
        The symbols that the condition pins down, in the order in which they were replaced.
    region : Region
        The range of the remaining symbols.
    value : Value
        The integral and its conditions of finiteness.
    """

    condition: sp.Basic
    fixed: tuple[tuple[sp.Symbol, sp.Expr], ...]
    region: Region
    value: Value


def derive(pair: Pair, order: sp.Expr | None, strategy: Strategy) -> list[Case]:
    """Integrate first^order second^(1-order), or the KL integrand for None, on a pair's region.

    Raises
    ------
    NoRuleError
        If the strategy fails on some part.
    """
    cases = []
    for condition, cell in cells(pair):
        fixed = tuple(e.args for e in sp.ordered(condition.atoms(sp.Eq)))
        for case in _with_special_values(cell, order, strategy):
            cases.append(
                replace(case, condition=condition & case.condition, fixed=fixed + case.fixed)
            )
    return cases


def _with_special_values(pair: Pair, order: sp.Expr | None, strategy: Strategy) -> Iterator[Case]:
    """Yield the generic case, after a fresh derivation for each value at which it is 0/0."""
    region = pair.region.where(ORDER, 0, sp.oo) if order == ORDER else pair.region
    value = _integrate(replace(pair, region=region), order, strategy)
    for symbol, special in _singular_values(value, region):
        special_order = special if symbol == ORDER else order
        for case in derive(pair.at({symbol: special}), special_order, strategy):
            condition = sp.Eq(symbol, special, evaluate=False) & case.condition
            yield replace(case, condition=condition, fixed=((symbol, special), *case.fixed))
    yield Case(sp.true, (), region, value)


def _integrate(pair: Pair, order: sp.Expr | None, strategy: Strategy) -> Value:
    parts = smooth_parts(pair)
    if order == 1 or all(factor(part.first - part.second) == 0 for part in parts):
        return Value(sp.S.Zero if order is None else sp.S.One)
    total = ZERO
    if any(part.first != 0 and part.second == 0 for part in parts):
        total = total.by("comparing the supports")
        if order is None or (order != ORDER and order > 1):
            return replace(total, expression=sp.oo)
        total = replace(total, conditions=(1 - order,))
    for part in parts:
        if part.first != 0 and part.second != 0:
            total += strategy(part, order)
    conditions: list[sp.Expr] = []
    for condition in total.conditions:
        conditions.append(_reduced(condition, pair.region, conditions))
    if any(condition.is_nonpositive for condition in conditions):
        return replace(total, expression=sp.oo, conditions=())
    undecided = dict.fromkeys(condition for condition in conditions if not condition.is_positive)
    return Value(tidy(total.expression, pair.region), tuple(undecided), total.methods)


def _reduced(condition: sp.Expr, region: Region, assumed: Sequence[sp.Expr]) -> sp.Expr:
    """Replace each factor whose sign is known, or follows from those `assumed`, by that sign."""

    def reduce(part: sp.Expr) -> sp.Expr:
        products = [factor(part * other) for other in assumed if not other.is_number]
        signs = (region.sign(candidate) for candidate in (part, *products))
        return next((sp.S(sign) for sign in signs if sign is not None), part)

    return sp.expand_mul(sp.Mul(*map(reduce, sp.Mul.make_args(factor(condition)))))


def _singular_values(value: Value, region: Region) -> list[tuple[sp.Symbol, sp.Expr]]:
    """Solve for the zeros of the denominators, other than where the integral ceases to exist."""
    powers = sp.ordered(value.expression.atoms(sp.Pow))
    bases = [power.base for power in powers if power.exp.is_negative]
    found = []
    for base in bases:
        for part in sp.Mul.make_args(sp.numer(factor(base))):
            zero = part.base if part.is_Pow and part.exp.is_positive else part
            if region.sign(zero) is None and not _bounds(zero, value.conditions, region):
                found += _roots(zero, region)
    return list(dict.fromkeys(found))


def _bounds(zero: sp.Expr, conditions: Sequence[sp.Expr], region: Region) -> bool:
    """Tell whether the conditions of finiteness keep an expression from vanishing."""
    factors = [part for c in conditions for part in sp.Mul.make_args(sp.numer(factor(c)))]
    return any(region.sign(factor(zero / part)) for part in factors)


def _roots(zero: sp.Expr, region: Region) -> list[tuple[sp.Symbol, sp.Expr]]:
    symbol = next(s for s in reversed(region.symbols) if zero.has(s))
    lower, upper = region.ends(symbol)
    if isinstance(zero, sp.gamma):
        return []
    try:
        roots = sp.solve(zero, symbol)
    except NotImplementedError:
        raise NoRuleError from None  # The formula may be 0/0 somewhere that cannot be named.
    return [
        (symbol, root)
        for root in roots
        if root.is_real is not False
        and region.sign(root - lower) not in (0, -1)
        and region.sign(upper - root) not in (0, -1)
    ]
