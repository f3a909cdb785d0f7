"""Exact divergences between a step density and its shifts."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr


@dataclass(frozen=True)
class Staircase:
    """A density that is constant on cells of one width, and whose tails halve periodically.

    Attributes
    ----------
    height : callable
        The density on cell j, which starts at j times the width.
    width : Expr
        The width of a cell.
    period : int
        In the tails, the density halves after this many cells.
    core : int
        The tails start within this many cells of 0.
    """

    height: Callable[[int], Expr]
    width: Expr
    period: int
    core: int

    def kl(self, shift: int) -> Expr:
        """Return the divergence from the density moved left by `shift` cells to the original."""

        def total(cells: range) -> Expr:
            pairs = ((self.height(j + shift), self.height(j)) for j in cells)
            return self.width * sum(a * sp.log(a / b) for a, b in pairs)

        edge = self.core + abs(shift)
        first_periods = total(range(-edge - self.period, -edge)) + total(
            range(edge, edge + self.period)
        )
        return total(range(-edge, edge)) + 2 * first_periods
