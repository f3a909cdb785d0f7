"""An asymmetric density that is symmetric at every shift and order.

The set A = [0, 1/3) ∪ [4/3, 2) tiles the line under whole shifts. The density is 2^-|k|/3 on A + k.
"""

from itertools import product

import sympy as sp
from sympy import Expr, Rational

from symdiv.proofs.link_models.staircase import Staircase
from symdiv.proofs.logic import Steps, cross_check, equal, same, theorem
from symdiv.proofs.logic.symbols import abstract, integer, s, theta, x

WIDTH = Rational(1, 3)
CELLS = (0, 4, 5)
"""A, as the numbers of its cells of width 1/3."""
j, k = integer("j", "0"), integer("k", "2")


def _level(tile: Expr) -> Expr:
    return Rational(1, 2) ** abs(tile) / 3


def _height(cell: int) -> Expr:
    (tile,) = ((cell - start) // 3 for start in CELLS if (cell - start) % 3 == 0)
    return _level(tile)


def _overlap(shift: Expr) -> Expr:
    """Return the length that A shares with A + shift."""
    return sum(sp.Max(0, WIDTH - abs(shift + (a - b) * WIDTH)) for a, b in product(CELLS, repeat=2))


def _expectation(polynomial: Expr) -> Expr:
    def on_tile(tile: Expr) -> Expr:
        primitive = sp.Poly(polynomial, x).integrate().as_expr()
        starts = (tile + cell * WIDTH for cell in CELLS)
        return sum(primitive.subs(x, a + WIDTH) - primitive.subs(x, a) for a in starts)

    n = sp.Dummy(integer=True, positive=True)
    tails = sp.summation(sp.expand(on_tile(n) + on_tile(-n)) * _level(n), (n, 1, sp.oo))
    return on_tile(0) * _level(0) + tails


@theorem("After Example 5", mass=sp.S.One, skew=Rational(-2, 9))
def tiled_density_is_skewed(mass: Expr, skew: Expr) -> Steps:
    """The density 2^-|k|/3 on A + k, A = [0, 1/3) ∪ [4/3, 2), is symmetric about no point.

    It is positive everywhere, and its third central moment is not 0.
    """
    residues = sorted(cell % 3 for cell in CELLS)
    yield same("The whole shifts of A cover the line once", residues, [0, 1, 2])
    yield equal("The density has this mass", _expectation(sp.S.One), mass)
    yield equal("This is its third central moment", _expectation((x - _expectation(x)) ** 3), skew)


@theorem("After Example 5", mirror=-theta)
def tiled_density_is_symmetric(mirror: Expr) -> Steps:
    """Yet that density's location link is symmetric at every shift and every order.

    Example 5 achieves this only at multiples of one shift. M(s) is a sum, over pairs of tiles,
    of their heights' powers times the length L that they share after the shift. Both the heights
    and L are even, so M(s) is even in θ, which is the condition of Proposition 2.
    """
    yield equal("L is even", _overlap(mirror), _overlap(theta))
    even = abstract("L", lambda distance: 1 / (1 + distance), positive=True)

    def term(first: Expr, second: Expr, shift: Expr) -> Expr:
        return _level(first) ** s * _level(second) ** (1 - s) * even(abs(shift + second - first))

    yield equal("Negating both tiles mirrors the shift", term(-j, -k, mirror), term(j, k, theta))
    steps = Staircase(_height, WIDTH, period=3, core=6)
    for shift in 1, 2, 4:
        says = f"Summed cell by cell at shift {shift * WIDTH}, the two divergences are equal"
        yield cross_check(equal(says, steps.kl(shift), steps.kl(-shift)))
