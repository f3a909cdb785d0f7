"""Corollary 1: proportional odds."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.link_models.links import ODDS_LINK, proportional_odds
from symdiv.proofs.logic import Misprint, Steps, equal, same, theorem
from symdiv.proofs.logic.engine import generic, symmetric
from symdiv.proofs.logic.symbols import alpha, half, q, u

MOMENT = (alpha**q - alpha ** (1 - q)) / ((alpha - 1) * (2 * q - 1))


@theorem("Below (1)", factor=Misprint(alpha, 1 / alpha))
def odds_of_failure(factor: Expr) -> Steps:
    """Link (1) divides the odds of failure F/S by α; it does not multiply them."""
    linked = proportional_odds(u)
    yield equal("The odds change by this factor", (1 - linked) / linked, factor * (1 - u) / u)


@theorem("Corollary 1", moment=MOMENT)
def corollary_1(moment: Expr) -> Steps:
    """Proportional odds is symmetric at every order, with M(q) = (α^q - α^(1-q))/((α-1)(2q-1))."""
    yield equal("The integral of g^q has this closed form", generic(ODDS_LINK.moment(q)), moment)
    yield equal("The closed form is unchanged by q → 1 - q", moment.subs(q, 1 - q), moment)
    yield symmetric("Symmetry also follows from the link's structure, with no integral", ODDS_LINK)


@theorem(
    "Corollary 1",
    exceptions=Misprint((sp.Eq(q, half),), (sp.Eq(q, half), sp.Eq(q, 1), sp.Eq(alpha, 1))),
    at_half=-2 * sp.log(sp.sqrt(alpha) * sp.log(alpha) / (alpha - 1)),
    at_one=(alpha + 1) * sp.log(alpha) / (alpha - 1) - 2,
    without_tilt=sp.S.Zero,
)
def removable_singularities(
    exceptions: tuple[sp.Eq, ...], at_half: Expr, at_one: Expr, without_tilt: Expr
) -> Steps:
    """Corollary 1's formula is 0/0 at q = 1 and at α = 1, as well as at q = 1/2.

    It has a limit at each. The one at q = 1 is (12).
    """
    denominator = (q - 1) * sp.denom(MOMENT)
    zeros = {sp.Eq(symbol, root) for symbol in (q, alpha) for root in sp.solve(denominator, symbol)}
    missed = sorted(zeros ^ set(exceptions), key=str)
    yield same("The exceptions are the zeros of the denominators, with none left over", missed, [])
    for symbol, point, limit in (q, half, at_half), (q, 1, at_one), (alpha, 1, without_tilt):
        moment = sp.series(MOMENT, symbol, point, 2).removeO()
        found = sp.limit(sp.log(moment) / (q - 1), symbol, point)
        yield equal(
            f"The limit as {sp.pretty(symbol, use_unicode=True)} → {point} has this value",
            found,
            limit,
        )
