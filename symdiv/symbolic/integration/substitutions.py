"""Changes of variable, suggested by the form of the densities."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symdiv.symbolic.integration.products import NoRuleError, exponential, factor
from symdiv.symbolic.pair import Pair
from symdiv.symbolic.region import Region


def variants(part: Pair, hint: sp.Expr | None, depth: int = 2) -> Iterator[tuple[Pair, tuple]]:
    """Yield a smooth pair in other variables, fewest changes first, with the changes made.

    Both densities take the Jacobian, so every variant has the divergences of the original.
    """
    level: list[tuple[Pair, tuple]] = [(part, ())]
    yield level[0]
    for generation in range(depth):
        parents, level = level, []
        for parent, changes in parents:
            hints = [hint] if hint is not None and not changes else []
            for new in dict.fromkeys([*hints, *_suggestions(parent)]):
                with suppress(NoRuleError):
                    t = sp.Symbol("_" + "twz"[generation], real=True)
                    changed = change_variable(parent, new, t)
                    note = f"the substitution {t} = {new}".replace(" _", " ").replace("(_", "(")
                    level.append((changed, (*changes, note)))
                    yield level[-1]


def _suggestions(part: Pair) -> Iterator[sp.Expr]:
    x, lower, upper = part.limits[-1]
    both = sp.Tuple(*(_with_exponentials(f) for f in (part.first, part.second)))
    for function in sp.ordered(both.atoms(sp.exp)):
        rate = sp.expand(function.exp).diff(x)
        if rate != 0 and not rate.has(x):
            rate = -rate if part.region.sign(rate) == -1 else rate
            yield from (sp.exp(rate * x), sp.exp(2 * rate * x))
    for power in sp.ordered(both.atoms(sp.Pow)):
        if power.base.has(x) and not power.base.diff(x).has(x) and not power.exp.is_Integer:
            # A density holds x^(a-1) as well as the x^a that it is a function of.
            yield from (power.base**e for e in (power.exp, power.exp + 1) if not e.has(x))
    for function in sp.ordered(both.atoms(sp.log)):
        if function.has(x) and not function.args[0].diff(x).has(x):
            yield -function
    for function in sp.ordered(both.atoms(sp.erfinv)):
        if function.has(x):
            yield function
    for function in sp.ordered(both.atoms(sp.sin, sp.cos, sp.tan, sp.cot)):
        if function.has(x) and (lower, upper) == (0, 1):
            yield -sp.cot(sp.pi * x)
    for end in (lower, upper):
        if end != 0 and not end.is_infinite and (lower.is_infinite or upper.is_infinite):
            yield x - end if end == lower else end - x
    if (lower, upper) == (-sp.oo, 0):
        yield -x


def _with_exponentials(expression: sp.Expr) -> sp.Expr:
    return expression.replace(
        lambda e: isinstance(e, HyperbolicFunction), lambda e: e.rewrite(sp.exp)
    )


def change_variable(part: Pair, new: sp.Expr, t: sp.Symbol) -> Pair:
    """Rewrite a smooth pair in t = `new`, a monotone function of its innermost variable."""
    x, lower, upper = part.limits[-1]
    direction = part.space.sign(factor(new.diff(x)))
    if not direction:
        raise NoRuleError
    ends = [_end_value(new, x, end, side, part.space) for end, side in ((lower, 1), (upper, -1))]
    lower, upper = ends[::direction]
    outer = part.space.without(x)
    if outer.sign(lower) in (0, 1):
        t = sp.Symbol(t.name, positive=True)
    space = outer.where(t, lower, upper)
    old = _inverse(new, x, t, part.space)
    first, second = (
        normalise(_with_exponentials(f).xreplace({x: old}) * direction * old.diff(t), space)
        for f in (part.first, part.second)
    )
    return Pair(first, second, (*part.limits[:-1], (t, lower, upper)), part.region)


def _inverse(new: sp.Expr, x: sp.Symbol, t: sp.Expr, space: Region) -> sp.Expr:
    """Solve new = t for x, by undoing one operation at a time."""
    if new == x:
        return t
    if new.is_Add or new.is_Mul:
        constant, rest = new.as_independent(x)
        if rest != new:
            return _inverse(rest, x, t - constant if new.is_Add else t / constant, space)
    elif new.is_Pow and not new.exp.has(x) and space.positive(new.base):
        return _inverse(new.base, x, t ** (1 / new.exp), space)
    elif isinstance(new, sp.cot):
        return _inverse(new.args[0], x, sp.pi / 2 - sp.atan(t), space)
    elif isinstance(new, sp.exp | sp.log | sp.erfinv):
        return _inverse(new.args[0], x, new.inverse()(t), space)
    with suppress(NotImplementedError):
        point = next(space.samples(1))
        target = sp.Symbol("_target", real=True)
        for root in sp.solve(new - target, x):
            if abs((root.xreplace({target: new}) - x).evalf(30, subs=point)) < 1e-20:
                return root.xreplace({target: t})
    raise NoRuleError


def _end_value(new: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, space: Region) -> sp.Expr:
    value = new.subs(x, end)
    if value.has(sp.nan, sp.zoo, sp.AccumBounds) or (
        value.free_symbols and value.has(sp.oo, -sp.oo)
    ):
        value = sp.limit(new, x, end, "+" if side == 1 else "-")
    value = value.replace(
        lambda e: e.is_Pow and e.base == 0 and space.sign(e.exp),
        lambda e: sp.S.Zero if space.positive(e.exp) else sp.oo,
    )
    if value.has(sp.Limit, sp.nan, sp.zoo) or (value.free_symbols and value.has(sp.oo, -sp.oo)):
        raise NoRuleError
    return value


def normalise(expression: sp.Expr, space: Region) -> sp.Expr:
    """Undo nested powers, logarithms and exponentials wherever the signs on `space` allow."""

    def step(e: sp.Expr) -> sp.Expr:
        if isinstance(e, sp.exp):
            return exponential(e.exp) if e.exp.has(sp.log) else e
        if isinstance(e, sp.log):
            return space.log(factor(e.args[0]))
        if isinstance(e, sp.Abs) and (sign := space.sign(e.args[0])):
            return sign * e.args[0]
        if isinstance(e, sp.sin | sp.cos | sp.tan | sp.cot) and e.has(sp.atan):
            return sp.expand_trig(e.func(sp.expand(e.args[0])))
        if e.is_Pow and not e.exp.is_Integer and space.positive(base := factor(e.base)):
            return exponential(e.exp * space.log(base))
        return e

    return sp.bottom_up(expression, step)
