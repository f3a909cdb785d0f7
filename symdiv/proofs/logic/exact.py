"""Steps that prove: identities, inequalities, changes of variable and sums.

Each step first evaluates both sides at one point. A gap there is a witness, and refutes it.
Without one, the step is proved only if SymPy's algebra succeeds; otherwise it is undecided.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from symdiv.proofs.logic.claims import Outcome, Step, UndecidedError
from symdiv.proofs.logic.numeric import SIGNS, agrees, compares
from symdiv.proofs.logic.symbols import Point, concrete, example_point, in_odds

_ENTIRE = (sp.exp, sp.sinh, sp.cosh, sp.sin, sp.cos)
_MOST_DERIVATIVES = 4


def same(says: str, found: Any, asserted: Any) -> Step:
    """Check that two exact, discrete values are equal: counts, names or sets."""
    if found == asserted:
        return Step(says, Outcome.PROVED)
    return Step(says, Outcome.REFUTED, f"{found} against {asserted}")


def equal(says: str, left: Any, right: Any, at: Point | None = None) -> Step:
    """Prove that two expressions are equal for all values of their symbols."""
    witness = _witness(lambda a, b: agrees(says, a, b), left, right, at)
    return witness or _proof(says, _vanishes(sp.sympify(left - right)))


def ordered(
    says: str,
    left: Any,
    relation: str,
    right: Any,
    along: Symbol | None = None,
    at: Point | None = None,
) -> Step:
    """Prove ``left < right`` or ``left > right`` for all values of the symbols.

    If factoring does not show the sign of the difference, it is differentiated `along` a positive
    symbol. A smooth function has the sign of its derivative if it starts from 0 or from that sign.
    """
    if along is not None and not along.is_positive:
        raise ValueError(f"{along} must be a positive symbol, so that it starts from 0")
    witness = _witness(lambda a, b: compares(says, a, relation, b), left, right, at)
    return witness or _proof(says, _sign(sp.sympify(left - right), along) == SIGNS[relation])


def substitution(
    says: str, integrand: Expr, new_integrand: Expr, change: Mapping[Symbol, Expr], jacobian: Expr
) -> Step:
    """Prove the change of variables that turns `integrand` into `new_integrand`.

    `change` gives the new variables in terms of the old. It must be one-to-one, and `jacobian`
    is its derivative, with the sign that makes it positive.
    """
    if _plain_sign(jacobian) != 1:
        raise UndecidedError(f"the Jacobian {jacobian} is not known to be positive")
    return equal(says, integrand, new_integrand.subs(change, simultaneous=True) * jacobian)


def termwise(integrand: Expr, variables: list[Symbol], known: Mapping[Any, Any]) -> Expr:
    """Integrate by linearity alone, from the `known` integrals of the terms."""
    total = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(integrand)):
        constant, kernel = term.as_independent(*variables, as_Add=False)
        if kernel not in known:
            raise UndecidedError(f"the integral of {kernel} is not given")
        total += constant * known[kernel]
    return total


def geometric_sum(term: Expr, index: Symbol) -> Expr:
    """Sum a geometric series from ``index = 1``, after proving that it converges."""
    ratio = sp.simplify(term.subs(index, index + 1) / term)
    signs = {_plain_sign(part) for part in (ratio, 1 - ratio)}
    if ratio.has(index) or signs != {1}:
        raise UndecidedError(f"{term} is not known to be a convergent geometric series")
    return term.subs(index, 1) / (1 - ratio)


def _proof(says: str, found: bool) -> Step:
    if found:
        return Step(says, Outcome.PROVED)
    return Step(says, Outcome.UNDECIDED, "found neither a proof nor a witness")


def _witness(
    compare: Callable[[Expr, Expr], Step], left: Any, right: Any, at: Point | None
) -> Step | None:
    """Return the refuted step, if comparing the two sides at the example point refutes it."""
    sides = concrete(sp.Tuple(left, right))
    point = example_point(sides, at=at)
    step = compare(*sides.subs(point))
    if step.outcome is not Outcome.REFUTED:
        return None
    place = ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
    return replace(step, evidence=step.evidence + (f" at {place}" if place else ""))


def _split(expr: Expr) -> Expr:
    """Factor inside logarithms and powers, and split them where the factors are positive."""
    expr = expr.replace(sp.log, lambda argument: sp.expand_log(sp.log(sp.factor(argument))))
    return expr.replace(
        lambda node: node.is_Pow and not node.exp.is_Integer,
        lambda node: sp.expand_power_base(sp.factor(node.base) ** node.exp),
    )


def _vanishes(expr: Expr) -> bool:
    if expr == 0 or _numerator(_split(expr)) == 0:
        return True
    expr = _split(in_odds(expr).rewrite([sp.sinh, sp.cosh, sp.tanh, sp.coth], sp.exp))
    return bool(_numerator(expr) == 0 or sp.simplify(expr) == 0)


def _numerator(expr: Expr) -> Expr:
    return sp.expand(sp.numer(sp.together(expr)))


def _plain_sign(expr: Expr) -> int:
    """Return 1 or -1 if the factors of `expr` show that it has that sign, and otherwise 0."""
    for form in expr, sp.factor(in_odds(expr)):
        if form.is_positive or form.is_negative:
            return 1 if form.is_positive else -1
    return 0


def _sign(expr: Expr, along: Symbol | None, derivatives: int = _MOST_DERIVATIVES) -> int:
    """Return the sign that `expr` is proved to have everywhere, or 0."""
    if (sign := _plain_sign(expr)) or along not in expr.free_symbols:
        return sign
    if expr.is_Mul:
        return math.prod(_sign(factor, along, derivatives) for factor in expr.args)
    if expr.is_Pow and expr.exp == -1:
        return _sign(expr.base, along, derivatives)
    if derivatives == 0 or not _smooth(expr):
        return 0
    slope = _sign(expr.diff(along), along, derivatives - 1)
    start = sp.limit(expr, along, 0, "+")
    return slope if start == 0 or _plain_sign(start) == slope else 0


def _smooth(expr: Expr) -> bool:
    """Tell whether `expr` is plainly differentiable, with no pole or jump to hide a sign change."""
    if isinstance(expr, sp.log) or (expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0)):
        allowed = _plain_sign(expr.args[0]) == 1
    else:
        allowed = expr.is_Atom or isinstance(expr, (sp.Add, sp.Mul, sp.Pow, *_ENTIRE))
    return allowed and all(map(_smooth, expr.args))
