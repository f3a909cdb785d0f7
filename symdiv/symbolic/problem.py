"""What the engine knows about a definition, in symbols of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from symdiv.reference import Estimate
from symdiv.symbolic.numeric import Oracle
from symdiv.symbolic.pair import Pair
from symdiv.symbolic.region import Point


@dataclass(frozen=True)
class Problem:
    """A pair of densities on an open region, and what else the definition says about it.

    Attributes
    ----------
    pair : Pair
        The densities f_θ and f_0.
    closed_ends : tuple of (symbol, number)
        The ends of the parameters' intervals that belong to the domain.
    cdf : sympy.Expr or None
        G, for a survival link.
    shift : sympy.Expr or None
        θ, for a location link.
    hint : sympy.Expr or None
        A new variable to try first when integrating.
    """

    pair: Pair
    closed_ends: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    cdf: sp.Expr | None = None
    shift: sp.Expr | None = None
    hint: sp.Expr | None = None

    @property
    def digits(self) -> int:
        """The digits to which routine checks integrate; a double integral affords fewer."""
        return 16 if len(self.pair.limits) == 1 else 7

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Problem":
        """Return the problem with some parameters fixed."""
        ends = tuple(end for end in self.closed_ends if end[0] not in values)
        rest = (None if e is None else e.subs(values) for e in (self.cdf, self.shift, self.hint))
        return Problem(self.pair.at(values), ends, *rest)

    def swapped(self) -> "Problem":
        """Return the problem of the reverse divergence."""
        return replace(self, pair=self.pair.swapped(), cdf=None)

    def faces(self) -> Iterator[Point]:
        """Yield each way of fixing parameters at closed ends, down to fixing none."""
        options = [
            [*(end for end in self.closed_ends if end[0] == symbol), None]
            for symbol in self.pair.region.symbols
        ]
        faces = (dict(end for end in choice if end) for choice in product(*options))
        yield from sorted(faces, key=len, reverse=True)

    def survey(self, count: int) -> Iterator[Point]:
        """Yield ordinary points, then points near and at the ends of the domain."""
        region = self.pair.region
        yield from region.samples(count)
        yield from region.extremes()
        for face in self.faces():
            if face:
                yield next(region.samples(1)) | face

    def oracle(self) -> Oracle:
        """Locate the break points, and return the quadrature of this problem."""
        return Oracle(self.pair, () if self.shift is None else (sp.S.Zero, -self.shift))

    def both_ways(self, point: Point, order: sp.Expr, dps: int) -> tuple[Estimate, Estimate]:
        """Return K_order(f_θ : f_0) and K_order(f_0 : f_θ) by quadrature."""
        divergence = self.oracle().divergence
        return divergence(point, order, False, dps), divergence(point, order, True, dps)
