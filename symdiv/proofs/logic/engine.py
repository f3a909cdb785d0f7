"""Closed forms, quadrature and symmetry verdicts from `symdiv.symbolic`."""

from functools import cache

import sympy as sp
from sympy import Expr

from symdiv.proofs.logic.claims import Outcome, Step, UndecidedError
from symdiv.proofs.logic.numeric import Estimate
from symdiv.proofs.logic.symbols import Point, example_point
from symdiv.symbolic import Definition

TIME_LIMIT = 300
"""Seconds for each derivation: ample, so that no outcome depends on the machine's load."""
_DIGITS = 18


def generic(closed_form: Expr) -> Expr:
    """Return the formula that holds apart from special values and where it is infinite."""
    if not closed_form.is_Piecewise:
        return closed_form
    formulas = {value for value, case in closed_form.args if value != sp.oo and not case.has(sp.Eq)}
    if len(formulas) != 1:
        raise UndecidedError(f"{closed_form} has no single generic formula")
    return formulas.pop()


def symmetric(says: str, definition: Definition) -> Step:
    """Ask whether a link or copula is symmetric at every order."""
    verdict = definition.symmetry()
    outcome = Outcome(verdict.status)
    return Step(says, outcome, "" if outcome is Outcome.PROVED else " ".join(str(verdict).split()))


def asymmetric(definition: Definition) -> Step:
    """Spot-check an asymmetry that has been proved, by asking for a witness to it."""
    outcomes = {"refuted": Outcome.NUMERIC, "proved": Outcome.REFUTED}
    outcome = outcomes.get(definition.symmetry().status, Outcome.UNDECIDED)
    return Step("Quadrature finds a witness to the asymmetry", outcome, essential=False)


def divergence(definition: Definition, reverse: bool = False, at: Point | None = None) -> Estimate:
    """Integrate the definition of K, with examples for the parameters that `at` leaves out."""
    return _quadrature(definition, reverse, *example_point(*definition.parameters, at=at).items())


@cache
def _quadrature(definition: Definition, reverse: bool, *values: tuple[sp.Symbol, Expr]) -> Estimate:
    estimate = definition.quadrature(dict(values), 1, reverse, dps=_DIGITS)
    return Estimate(float(estimate.value), float(estimate.error))
