"""A pair of densities, and its division into pieces on which both are smooth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import sympy as sp
from sympy.core.relational import Relational

from symdiv.symbolic.region import Region

Limits = tuple[sp.Symbol, sp.Expr, sp.Expr]

_KINKED = (sp.Abs, sp.sign, sp.Heaviside, sp.Min, sp.Max)


class UnorderedError(ValueError):
    """The order of two break points could not be decided on a region."""

    def __init__(self, difference: sp.Expr) -> None:
        super().__init__(difference)
        self.difference = difference


@dataclass(frozen=True)
class Piece:
    """An interval on which both densities are smooth.

    Attributes
    ----------
    lower, upper : sympy.Expr
        Its ends.
    first, second : sympy.Expr
        The densities f_θ and f_0 on it.
    """

    lower: sp.Expr
    upper: sp.Expr
    first: sp.Expr
    second: sp.Expr


@dataclass(frozen=True)
class Pair:
    """Two densities on an interval or a rectangle, for parameters in `region`.

    `limits` lists the outermost variable first.
    """

    first: sp.Expr
    second: sp.Expr
    limits: tuple[Limits, ...]
    region: Region

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The variables of integration, outermost first."""
        return tuple(variable for variable, _, _ in self.limits)

    @property
    def space(self) -> Region:
        """The region of the parameters and the variables together."""
        return Region(self.region.bounds + self.limits)

    def swapped(self) -> "Pair":
        """Return the pair with its densities exchanged."""
        return replace(self, first=self.second, second=self.first)

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Pair":
        """Return the pair with some parameters fixed."""
        bounds = tuple(bound for bound in self.region.bounds if bound[0] not in values)
        return Pair(self.first.subs(values), self.second.subs(values), self.limits, Region(bounds))

    def integral(self, order: sp.Expr | None) -> sp.Integral:
        """Return the integral of first^order second^(1-order), or the KL integral for None."""
        if order is None:
            integrand = self.first * sp.log(self.first / self.second)
        else:
            integrand = self.first**order * self.second ** (1 - order)
        return sp.Integral(integrand, *reversed(self.limits))


def has_kinks(expression: sp.Expr) -> bool:
    """Tell whether an expression follows more than one formula."""
    return expression.has(sp.Piecewise, *_KINKED)


def as_piecewise(expression: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
    """Write each absolute value, step, minimum and maximum of the variables as a Piecewise."""

    def rewrite(kinked: sp.Expr) -> sp.Expr:
        if isinstance(kinked, sp.Abs | sp.sign):
            (inner,) = kinked.args
            size = inner if isinstance(kinked, sp.Abs) else 1
            return sp.Piecewise((size, inner >= 0), (-size, True))
        return kinked.rewrite(sp.Piecewise, deep=False)

    return expression.replace(lambda e: isinstance(e, _KINKED) and e.has(*variables), rewrite)


def break_points(expressions: Sequence[sp.Expr], variables: Sequence[sp.Symbol]) -> list[list]:
    """Find, for each variable, where the expressions may jump or have a kink.

    The points of an inner variable may depend on the outer ones, whose own points then include
    those at which two inner points cross, or one leaves the unit interval.
    """
    relations = sp.Tuple(*(as_piecewise(e, *variables) for e in expressions)).atoms(Relational)
    switches = [relation.lhs - relation.rhs for relation in sp.ordered(relations)]
    found: list[list] = []
    for variable in reversed(variables):
        roots = {root for switch in switches for root in _crossings(switch, variable)}
        found.insert(0, list(sp.ordered(roots)))
        switches = [switch for switch in switches if not switch.has(variable)]
        switches += [a - b for a, b in combinations([*found[0], sp.S.Zero, sp.S.One], 2)]
    return found


def _crossings(switch: sp.Expr, variable: sp.Symbol) -> Iterator[sp.Expr]:
    """Yield the zeros and poles of `switch`."""
    if (folded := sp.piecewise_fold(switch)).is_Piecewise:
        yield from (root for formula, _ in folded.args for root in _crossings(formula, variable))
        return
    for part in sp.fraction(sp.together(switch)):
        if not part.has(variable):
            continue
        try:
            roots = sp.solve(part, variable, incomplete=False)
        except NotImplementedError:
            roots = None
        # SymPy lists only some of the solutions of these equations.
        periodic = any(f.has(variable) for f in part.atoms(sp.sin, sp.cos, sp.tan, sp.cot))
        if roots is None or periodic or sp.Tuple(*roots).has(sp.LambertW):
            raise ValueError(f"cannot list the break points where {part} = 0")
        yield from (root for root in roots if root.is_real is not False)


def smooth_parts(pair: Pair) -> list[Pair]:
    """Divide the range into parts on which each density is a single formula.

    Raises
    ------
    UnorderedError
        If the order of the break points is not the same for all parameters in the region.
    """
    points = break_points([pair.first, pair.second], pair.variables)
    boxes: list[tuple[Limits, ...]] = [()]
    for (variable, lower, upper), inner in zip(pair.limits, points, strict=True):
        boxes = [
            (*box, (variable, *span))
            for box in boxes
            for span in pairwise(sort_points(inner, lower, upper, Region(pair.region.bounds + box)))
        ]
    parts = [replace(pair, limits=box) for box in boxes]
    return [
        replace(part, first=branch(part.first, part), second=branch(part.second, part))
        for part in parts
    ]


def sort_points(
    points: Sequence[sp.Expr], lower: sp.Expr, upper: sp.Expr, region: Region
) -> list[sp.Expr]:
    """Return `lower`, the distinct points between the ends in increasing order, and `upper`."""

    def compare(a: sp.Expr, b: sp.Expr) -> int:
        if b.is_infinite:
            return -1 if b.is_extended_positive else 1
        sign = region.sign(a - b)
        if sign is None:
            raise UnorderedError(a - b)
        return sign

    inside: list[sp.Expr] = []
    for point in points:
        if compare(point, lower) > 0 > compare(point, upper):
            signs = [compare(point, other) for other in inside]
            if 0 not in signs:
                inside.insert(signs.count(1), point)
    return [lower, *inside, upper]


def branch(expression: sp.Expr, part: Pair) -> sp.Expr:
    """Return the formula that `expression` follows on a part that has no break point inside."""
    point = next(part.space.samples(1))
    expression = as_piecewise(expression, *part.variables)
    truths = {}
    for relation in sp.ordered(expression.atoms(Relational)):
        if relation.has(*part.variables):
            truths[relation] = relation.subs(point)
        elif (sign := part.region.sign(relation.lhs - relation.rhs)) is not None:
            truths[relation] = relation.func(sign, 0)
        else:
            raise UnorderedError(relation.lhs - relation.rhs)
    return expression.xreplace(truths)


def cells(pair: Pair) -> list[tuple[sp.Basic, Pair]]:
    """Divide the parameters' region until the break points keep one order in each cell.

    Returns each cell's condition and the pair restricted to it. A cell is an open region, or has
    a parameter fixed at the boundary between two of them.
    """
    try:
        smooth_parts(pair)
    except UnorderedError as error:
        symbol, value = _boundary(error, pair.region)
    else:
        return [(sp.true, pair)]
    lower, upper = pair.region.ends(symbol)
    sides = [
        (sp.Eq(symbol, value), pair.at({symbol: value})),
        (symbol > value, replace(pair, region=pair.region.where(symbol, value, upper))),
        (symbol < value, replace(pair, region=pair.region.where(symbol, lower, value))),
    ]
    return [(side & inner, cell) for side, half in sides for inner, cell in cells(half)]


def _boundary(error: UnorderedError, region: Region) -> tuple[sp.Symbol, sp.Expr]:
    for symbol in region.symbols:
        lower, upper = region.ends(symbol)
        for root in _crossings(error.difference, symbol):
            if root.is_number and lower < root < upper:
                return symbol, root
    raise error


def pieces(pair: Pair) -> tuple[Piece, ...]:
    """Return the pieces of a one-dimensional pair, valid for all parameters in its region."""
    try:
        return tuple(Piece(*p.limits[0][1:], p.first, p.second) for p in smooth_parts(pair))
    except UnorderedError:
        (points,) = break_points([pair.first, pair.second], pair.variables)
    _, lower, upper = pair.limits[0]
    clipped = [sp.Min(upper, sp.Max(lower, point)) for point in points]
    ranked = [
        sp.Min(*(sp.Max(*subset) for subset in combinations(clipped, size + 1)))
        for size in range(len(clipped))
    ]
    return tuple(
        Piece(*ends, pair.first, pair.second) for ends in pairwise([lower, *ranked, upper])
    )
