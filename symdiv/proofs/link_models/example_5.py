"""Example 5: an asymmetric step density.

The density is a1 on [-θ/2, 0), a2 on [0, θ/2), and b_k on the k-th step to either side.
"""

import sympy as sp
from sympy import Expr, Rational

from symdiv.proofs.link_models.staircase import Staircase
from symdiv.proofs.logic import Misprint, Steps, equal, geometric_sum, theorem
from symdiv.proofs.logic.symbols import abstract, fraction, integer, positive, s

width = positive("theta", "4/25")
a = positive("a", "2")
decay = fraction("r", "1/2")  # The paper's 1/n.
k, m = integer("k", "2"), integer("m", "1")
step = integer("k", "2", positive=True)
b = abstract("b", lambda k: 2 ** (1 - k), positive=True)


def _figure_1_height(half_cell: int) -> Expr:
    centre = {-1: Rational(2), 0: Rational(5, 2)}
    return centre.get(half_cell, Rational(2) ** (1 - abs((half_cell + 1) // 2)))


FIGURE_1 = Staircase(_figure_1_height, width=Rational(2, 25), period=2, core=1)


@theorem("Example 5", inner=Misprint(step * width / 2, (2 * step - 1) * width / 2))
def step_intervals(inner: Expr) -> Steps:
    """The k-th step starts at |x| = (2k - 1)θ/2, not at kθ/2.

    The printed steps overlap, and give the density of Figure 1 a mass of 1.32.
    """
    outer = (2 * step + 1) * width / 2
    tails = sp.summation(2 ** (1 - step) * (outer - inner), (step, 1, sp.oo))
    mass = width * (FIGURE_1.height(-1) + FIGURE_1.height(0)) / 2 + 2 * tails
    yield equal("Figure 1 has mass 1", mass.subs(width, 2 * FIGURE_1.width), 1)
    yield equal("The first step starts where the centre ends", inner.subs(step, 1), width / 2)
    yield equal("Each step starts where the last one ends", inner.subs(step, step + 1), outer)


@theorem("Example 5", reflection=-k - m)
def example_5(reflection: Expr) -> Steps:
    """With the corrected steps, the density is symmetric at every order for shifts mθ, m whole.

    This holds for any heights, though the density is not symmetric when a1 ≠ a2. At the points
    x + kθ, for x in the centre, it takes the values ..., b2, b1, a, b1, b2, ...: a palindrome.
    """
    value = sp.Lambda(k, sp.Piecewise((a, sp.Eq(abs(k), 0)), (b(abs(k)), True)))
    yield equal(
        "Reversing the sum over k turns M(s) into M(1-s)",
        value(k + m) ** s * value(k) ** (1 - s),
        value(reflection + m) ** (1 - s) * value(reflection) ** s,
    )


@theorem("Example 5", shifts=Misprint((1, 2, 4), (2, 4)))
def only_whole_shifts(shifts: tuple[int, ...]) -> Steps:
    """The example's symmetry needs a shift that is a multiple of its own θ.

    It does not hold for all shifts, as it does for an even density. The shifts are counted in
    halves of θ, and the density is that of Figure 1.
    """
    for shift in shifts:
        says = f"At shift {Rational(shift, 2)} θ the two divergences are equal"
        yield equal(says, FIGURE_1.kl(shift), FIGURE_1.kl(-shift))


@theorem(
    "Example 5", widest=Misprint(sp.S.One, (1 - decay) / 2), tail_ratio=Misprint(sp.S.One, decay**2)
)
def geometric_steps(widest: Expr, tail_ratio: Expr) -> Steps:
    """With b_k = r^(k-1), θ must be below (1 - r)/2, and g(x + θ) ≠ g(x - θ) in the tails.

    Here r is the paper's 1/n. The paper allows θ up to 1. The identity with which it argues for
    symmetry amounts to g(x + θ) = g(x - θ); the true reason is the palindrome.
    """
    height = decay ** (step - 1)
    centre_mass = 1 - 2 * width * geometric_sum(height, step)
    yield equal("The centre's mass falls to 0 at the widest θ", centre_mass.subs(width, widest), 0)
    ratio = height.subs(step, step + 1) / height.subs(step, step - 1)
    yield equal("In the right tail, g(x + θ)/g(x - θ) has this value", ratio, tail_ratio)
