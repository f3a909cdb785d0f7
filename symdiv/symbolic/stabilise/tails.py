"""The log of a density's upper tail, and its first two derivatives, on the whole real line."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mpmath
import sympy
from sympy import Expr, Symbol

from symdiv.symbolic.stabilise import rules
from symdiv.symbolic.stabilise.halves import t
from symdiv.symbolic.stabilise.lowering import Lowering
from symdiv.symbolic.stabilise.program import INFINITY, ONE, Node, NotStabilisedError, node


class Tail(NamedTuple):
    """log P(X > y), the hazard that is its negated derivative, and the hazard's derivative."""

    log_mass: Node
    hazard: Node
    hazard_slope: Node


class UpperTail:
    """The tail of `density`, kept in log space so that it neither underflows nor rounds to 1."""

    def __init__(self, density: Expr, x: Symbol) -> None:
        right, left = density.subs(x, t), density.subs(x, -t)
        above, below = _mass_beyond(right), _mass_beyond(left)
        if abs(rules.value_at(above + below, sympy.S(10) ** -20) - 1) > 1e-12:
            raise NotStabilisedError(f"SymPy's tails of {density} do not add up to 1")
        self._right, self._left = _terms(right, above, 1), _terms(left, sympy.expand(1 - below), -1)

    def at(self, y: Node) -> Tail:
        """Return the tail's terms at `y`."""
        lower, negative = Lowering({t: node("abs", y)}), node("lt", y, 0)
        pairs = zip(self._left, self._right, strict=True)
        return Tail(*(node("select", negative, lower(a), lower(b)) for a, b in pairs))


def symmetric_tail(forms: Sequence[Expr], symbols: Mapping[Expr, Node], y: Node) -> Tail:
    """Return the tail's terms at `y`, from the log density, score and Mills ratio in `t`."""
    size, negative = node("abs", y), node("lt", y, 0)
    log_density, score, mills = map(Lowering({**symbols, t: size}), forms)
    finite = node("lt", size, INFINITY)
    density = node("exp", log_density)
    log_beyond = node("select", finite, log_density + node("log", mills), -INFINITY)
    beyond = node("exp", log_beyond)
    hazard = node("select", negative, density, ONE) / node("select", negative, ONE - beyond, mills)
    slope = hazard * (hazard + node("select", negative, -score, score))
    return Tail(
        node("select", negative, node("log1p", -beyond), log_beyond),
        *(node("select", finite, term, 0) for term in (hazard, slope)),
    )


def _mass_beyond(density: Expr) -> Expr:
    """Integrate `density` from t to infinity, and check the result by quadrature."""
    antiderivative = sympy.integrate(sympy.expand_power_exp(density), t)
    mass = sympy.limit(antiderivative, t, sympy.oo) - antiderivative
    function = sympy.lambdify(t, density, "mpmath")
    for start in (0, 1, 3):
        expected = mpmath.quad(function, mpmath.linspace(start, start + 48, 25))
        if not mpmath.almosteq(
            (mass.subs(t, start) - mass.subs(t, start + 48)).evalf(), expected, 1e-11, 1e-15
        ):
            raise NotStabilisedError(f"SymPy's integral of {density} disagrees with quadrature")
    return sympy.expand(rules.scale_tails(mass))


def _terms(density: Expr, mass: Expr, sign: int) -> tuple[Expr, Expr, Expr]:
    """Return the tail's terms at y = `sign` t."""
    score = sign * sympy.expand(sympy.diff(density, t) / density)
    hazard = rules.pull_dominant(density / mass)
    slope = rules.pull_dominant(density / mass * sympy.together(score + density / mass))
    if any(factor.is_Add for factor in slope.args):
        # The sum did not simplify, so it may cancel. Its terms at least stay bounded.
        terms = (rules.merge_exponentials(hazard * term) for term in sympy.Add.make_args(score))
        slope = sympy.Add(*terms, hazard**2)
    return rules.log_of(mass), hazard, slope
