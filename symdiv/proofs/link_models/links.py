"""The links that several claims are about."""

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic.engine import TIME_LIMIT, generic
from symdiv.proofs.logic.symbols import abstract_distribution, alpha, u
from symdiv.symbolic import SurvivalLink

POSITIVE = sp.Interval.open(0, sp.oo)


def proportional_odds(survival: Expr, tilt: Expr = alpha) -> Expr:
    """Apply link (1) to a survival probability."""
    return tilt * survival / (1 - (1 - tilt) * survival)


ODDS_LINK = SurvivalLink(proportional_odds(u), u, {alpha: POSITIVE}, time_limit=TIME_LIMIT)

# An arbitrary link on the unit interval, and its density.
G, g = abstract_distribution("G", "g", proportional_odds)


def odds_divergence(tilt: Expr, reverse: bool = False) -> Expr:
    """Derive K for link (1), at a tilt other than 1."""
    return generic(ODDS_LINK.kl(reverse=reverse)).subs(alpha, tilt)
