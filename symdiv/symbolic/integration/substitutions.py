"""Changes of variable, suggested by the form of the densities."""

import re
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symdiv.symbolic.integration.products import NoRuleError, exponential, factor
from symdiv.symbolic.pair import Pair
from symdiv.symbolic.region import Region

_NAMES = ("_t", "_w", "_z", "_y", "_s")


def variants(
    part: Pair, hint: sp.Expr | None, depth: int = 2, shifts: bool = False
) -> Iterator[tuple[Pair, tuple[str, ...]]]:
    """Yield a smooth pair in other variables, fewest changes first, with the changes made.

    Both densities take the Jacobian, so every variant has the divergences of the original. With
    `shifts`, the only changes are the hint and those that centre the first density.
    """
    level: list[tuple[Pair, tuple[str, ...]]] = [(part, ())]
    yield level[0]
    if sp.Tuple(part.first, part.second).has(HyperbolicFunction, sp.log):
        first, second = (
            normalise(with_exponentials(f), part.space) for f in (part.first, part.second)
        )
        yield Pair(first, second, part.limits, part.region), ()
    for _ in range(depth):
        parents, level = level, []
        for parent, changes in parents:
            hints = [hint] if hint is not None and not changes else []
            taken = {symbol.name for symbol in (*parent.space.symbols, *part.variables)}
            t = next(sp.Symbol(name, real=True) for name in _NAMES if name not in taken)
            for new in dict.fromkeys([*hints, *(_shifts if shifts else _suggestions)(parent)]):
                with suppress(NoRuleError):
                    note = re.sub(r"\b_", "", f"the substitution {t} = {new}")
                    level.append((change_variable(parent, new, t), (*changes, note)))
                    yield level[-1]


def _shifts(part: Pair) -> Iterator[sp.Expr]:
    x = part.variables[-1]
    yield from (term for term in sp.ordered(part.first.atoms(sp.Add)) if term.diff(x) == 1)


def _suggestions(part: Pair) -> Iterator[sp.Expr]:
    x, lower, upper = part.limits[-1]
    both = sp.Tuple(*(with_exponentials(f) for f in (part.first, part.second)))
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


def with_exponentials(expression: sp.Expr) -> sp.Expr:
    """Write hyperbolic functions in terms of exp."""
    return expression.replace(
        lambda e: isinstance(e, HyperbolicFunction), lambda e: e.rewrite(sp.exp)
    )


def change_variable(part: Pair, new: sp.Expr, t: sp.Symbol) -> Pair:
    """Rewrite a smooth pair in t = `new`, a monotone function of its innermost variable."""
    x, lower, upper = part.limits[-1]
    direction = part.space.sign(factor(new.diff(x)))
    if not direction:
        raise NoRuleError
    ends = [end_value(new, x, end, side, part.space) for end, side in ((lower, 1), (upper, -1))]
    lower, upper = ends[::direction]
    outer = part.space.without(x)
    if outer.sign(lower) in (0, 1):
        t = sp.Symbol(t.name, positive=True)
    space = outer.where(t, lower, upper)
    old = _inverse(new, x, t, part.space)
    first, second = (
        normalise(with_exponentials(f).xreplace({x: old}) * direction * old.diff(t), space)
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


def end_value(new: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, space: Region) -> sp.Expr:
    """Return the limit of `new` as x tends to `end`, from above if `side` is 1."""

    def resolve(power: sp.Expr) -> sp.Expr:
        grows = space.positive(power.exp) == (power.base != 0)
        return sp.oo if grows else sp.S.Zero

    def unresolved(value: sp.Expr) -> bool:
        vague = value.free_symbols and value.has(sp.oo, -sp.oo)
        return bool(vague) or value.has(sp.nan, sp.zoo, sp.AccumBounds, sp.Limit)

    value = new.subs(x, end).replace(
        lambda e: e.is_Pow and e.base in (0, sp.oo, sp.zoo) and space.sign(e.exp), resolve
    )
    if unresolved(value):
        with suppress(NotImplementedError, ValueError, TypeError):
            value = sp.limit(new, x, end, "+" if side == 1 else "-")
    if unresolved(value):
        raise NoRuleError
    return value


def _angle(tangent: sp.Expr) -> sp.Expr | None:
    """Return an angle with this tangent, if it is a tangent, a cotangent or a reciprocal of one."""
    base, power = tangent.as_base_exp()
    if not isinstance(base, sp.tan | sp.cot) or power not in (1, -1):
        return None
    return base.args[0] if isinstance(base, sp.tan) == (power == 1) else sp.pi / 2 - base.args[0]


def normalise(expression: sp.Expr, space: Region) -> sp.Expr:
    """Undo nested powers, logarithms and exponentials wherever the signs on `space` allow."""

    def step(e: sp.Expr) -> sp.Expr:
        if isinstance(e, sp.exp):
            return exponential(e.exp) if e.exp.has(sp.log) else e
        if isinstance(e, sp.log):
            return space.log(factor(e.args[0]))
        if isinstance(e, sp.atan) and (angle := _angle(factor(e.args[0]))) is not None:
            inside = space.positive(sp.pi / 2 - angle) and space.positive(sp.pi / 2 + angle)
            return angle if inside else e
        if isinstance(e, sp.erfinv):
            sign = -1 if (inner := sp.expand(e.args[0])).could_extract_minus_sign() else 1
            inner *= sign
            return sign * (inner.args[0] if isinstance(inner, sp.erf) else sp.erfinv(inner))
        if isinstance(e, sp.Abs) and (known := space.sign(e.args[0])):
            return known * e.args[0]
        if isinstance(e, sp.sin | sp.cos | sp.tan | sp.cot) and e.has(sp.atan):
            return sp.expand_trig(e.func(sp.expand(e.args[0])))
        if e.is_Pow and not e.exp.is_Integer and space.positive(base := factor(e.base)):
            return exponential(e.exp * space.log(base))
        return e

    return sp.bottom_up(expression, step)
