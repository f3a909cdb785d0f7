"""Join the cases of a derivation into one expression."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import sympy as sp
from sympy.core.relational import Relational

from symdiv.symbolic.derivation import Case
from symdiv.symbolic.integration.products import factor
from symdiv.symbolic.integration.tidy import tidy


def assemble(cases: Sequence[Case], outer: Callable[[sp.Expr], sp.Expr] = sp.Id) -> sp.Expr:
    """Return a Piecewise of `outer` of each value, and ``oo`` where an integral diverges."""
    branches = []
    for case in _without_redundant(_without_mirrors(cases)):
        value = case.value.expression
        finite = [sp.Gt(condition, 0, evaluate=False) for condition in case.value.conditions]
        branches.append(
            (value if value == sp.oo else outer(value), sp.And(case.condition, *finite))
        )
        if finite:
            branches.append((sp.oo, case.condition))
    runs = groupby(branches, key=lambda branch: branch[0])
    merged = [(value, _plain(sp.Or(*(condition for _, condition in run)))) for value, run in runs]
    # The cases cover the domain, so the last needs no condition.
    return sp.Piecewise(*merged[:-1], (merged[-1][0], True))


def _plain(condition: sp.Basic) -> sp.Basic:
    """Reduce a combination of numeric bounds on one symbol to the intervals that it describes."""
    if not isinstance(condition, sp.And | sp.Or):
        return condition
    groups: dict[sp.Symbol | None, list[sp.Basic]] = {}
    for part in map(_plain, condition.args):
        if isinstance(part, sp.And) and set(part.args) & set(condition.args):
            continue  # A or (A and B) is A.
        bounds = all(r.lhs.is_Symbol and r.rhs.is_number for r in part.atoms(Relational))
        symbol = next(iter(part.free_symbols)) if bounds and len(part.free_symbols) == 1 else None
        groups.setdefault(symbol, []).append(part)
    joined = {symbol: condition.func(*parts) for symbol, parts in groups.items()}
    return condition.func(
        *(part if s is None else part.as_set().as_relational(s) for s, part in joined.items())
    )


def rename(expression: sp.Expr, names: dict) -> sp.Expr:
    """Replace symbols, and write each inequality that is not a plain bound as ``expr > 0``."""

    def restate(relation: sp.Basic) -> sp.Basic:
        difference = relation.gts - relation.lts
        return (
            relation if relation.canonical.lhs.is_Symbol else sp.Gt(difference, 0, evaluate=False)
        )

    expression = expression.xreplace(names)
    if not expression.is_Piecewise:
        return expression
    branches = [
        (value, condition.replace(lambda e: isinstance(e, sp.Gt | sp.Lt), restate))
        for value, condition in expression.args
    ]
    return sp.Piecewise(*branches, evaluate=False)


def finiteness(expression: sp.Expr) -> sp.Basic:
    """Return the condition under which an assembled expression is not ``oo``."""
    if not expression.is_Piecewise:
        return sp.S(expression != sp.oo)
    finite = sp.false
    for value, condition in reversed(expression.args):
        here = finiteness(value)
        if here == sp.true or here == finite:
            finite = finite if here == finite else condition | finite
        else:
            finite = (condition & here) | (~condition & finite)
    return finite


def _without_mirrors(cases: Sequence[Case]) -> list[Case]:
    """Merge the cases for the two signs of a parameter, if its absolute value serves for both."""
    merged = list(cases)
    for symbol in sp.ordered(set().union(*(case.condition.free_symbols for case in cases))):
        plus, minus = (
            [case for case in merged if side in sp.And.make_args(case.condition)]
            for side in (symbol > 0, symbol < 0)
        )
        if (
            plus
            and len(plus) == len(minus)
            and all(map(_mirrors, plus, minus, [symbol] * len(plus)))
        ):
            merged = [_unsigned(c, symbol) if c in plus else c for c in merged if c not in minus]
    return merged


def _mirrors(plus: Case, minus: Case, symbol: sp.Symbol) -> bool:
    reflected = minus.value.expression.subs(symbol, -symbol)
    return (
        plus.condition.xreplace({symbol > 0: symbol < 0}) == minus.condition
        and not plus.value.conditions + minus.value.conditions
        and (reflected == plus.value.expression or _vanishes(plus.value.expression - reflected))
    )


def _unsigned(case: Case, symbol: sp.Symbol) -> Case:
    size = sp.Symbol("_size", positive=True)
    expression = case.value.expression.subs(symbol, size).subs(size, abs(symbol))
    return replace(
        case,
        condition=case.condition.xreplace({symbol > 0: sp.true}),
        value=replace(case.value, expression=expression),
    )


def _without_redundant(cases: Sequence[Case]) -> list[Case]:
    """Drop each special case that all the cases after it get right."""
    kept: list[Case] = []
    for case in reversed(cases):
        if not (case.fixed and kept and all(_covers(later, case) for later in kept)):
            kept.insert(0, case)
    return kept


def _covers(general: Case, special: Case) -> bool:
    condition = general.condition.subs(special.fixed)
    if condition == sp.false and general.condition.atoms(sp.Eq):
        return True  # It is another special case, which cannot hold at the same time.
    if condition == sp.false or general.value.conditions or special.value.conditions:
        return False
    value = general.value.expression
    for symbol, replacement in special.fixed:
        value = value.xreplace({symbol: replacement})
    if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return False
    difference = value - special.value.expression.subs(general.fixed)
    return _vanishes(tidy(difference, special.region))


def _vanishes(expression: sp.Expr) -> bool:
    return factor(sp.expand(expression)) == 0
