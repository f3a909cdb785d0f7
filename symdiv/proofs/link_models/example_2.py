"""Example 2: the change-point link."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic import Misprint, Steps, equal, theorem
from symdiv.proofs.logic.engine import TIME_LIMIT, symmetric
from symdiv.proofs.logic.symbols import p, q, rate, u, x
from symdiv.symbolic import SurvivalLink

BELOW = (1 - p) * u / p
ABOVE = 1 - p + p * (u - p) / (1 - p)
LINK = SurvivalLink(
    sp.Piecewise((BELOW, u < p), (ABOVE, True)),
    u,
    {p: sp.Interval.open(0, 1)},
    time_limit=TIME_LIMIT,
)
S2 = sp.exp(-rate * x)
LATE = (1 - p) / p * S2


@theorem("Example 2", moment=p**q * (1 - p) ** (1 - q) + p ** (1 - q) * (1 - p) ** q)
def change_point(moment: Expr) -> Steps:
    """The change-point link (2) is symmetric at every order.

    Its density is (1 - p)/p below p and p/(1 - p) above.
    """
    found = p * BELOW.diff(u) ** q + (1 - p) * ABOVE.diff(u) ** q
    yield equal("The integral of g^q has this closed form", found, moment)
    yield equal("The closed form is unchanged by q → 1 - q", moment.subs(q, 1 - q), moment)
    yield symmetric("Symmetry also follows from the link's structure, with no integral", LINK)


@theorem("(2)", at_break=Misprint((BELOW + ABOVE).subs(u, p), BELOW.subs(u, p)))
def half_open_pieces(at_break: Expr) -> Steps:
    """The two pieces of (2) must not both include u = p, where they would add up to 2(1 - p).

    The same goes for the two pieces of S1 at the change point.
    """
    for side, piece in ("below", BELOW), ("above", ABOVE):
        yield equal(f"G(p) is the limit from {side}", piece.subs(u, p), at_break)


@theorem(
    "Example 2",
    early=1 - p + p / (1 - p) * (S2 - p),
    change=-sp.log(p) / rate,
    late=Misprint(sp.solve(BELOW - S2, u)[0], LATE),
)
def piecewise_exponential(early: Expr, change: Expr, late: Expr) -> Steps:
    """The example's piecewise exponential law is S1 = G(S2); its text has S2 = G(S1).

    The displayed formula is right. Solving the text's equation gives another tail.
    """
    yield equal("The baseline reaches p at the change point", S2.subs(x, change), p)
    yield equal("After it, the displayed S1 is this", LATE, late)
    yield equal("Before it, this is G(S2)", ABOVE.subs(u, S2), early)
    yield equal("After it, this is G(S2)", BELOW.subs(u, S2), late)
