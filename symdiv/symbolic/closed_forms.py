"""Find a closed form within a time limit, and accept it only if quadrature agrees."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from mpmath import mp

from symdiv.reference.divergences import precision
from symdiv.symbolic.assembly import assemble
from symdiv.symbolic.derivation import ORDER, Case, Strategy, derive
from symdiv.symbolic.integration.products import SYMPY_FAILURES, NoRuleError
from symdiv.symbolic.integration.strategies import by_rules, by_sympy
from symdiv.symbolic.numeric import branch_at, callable_at
from symdiv.symbolic.pair import UnorderedError
from symdiv.symbolic.problem import Problem
from symdiv.symbolic.region import Point
from symdiv.symbolic.symmetry.circulant import one_dimensional
from symdiv.symbolic.timelimit import TimeLimitError, run_limited

# ``sympy.integrate`` seldom finishes at all if it has not by then.
_SYMPY_SECONDS = 5


class DisagreementError(Exception):
    """Quadrature does not confirm a closed form."""


@dataclass(frozen=True)
class Derivation:
    """The checked value of ∫ f_θ^q f_0^(1-q), or of the KL integral, or why there is none."""

    integral: sp.Expr
    divergence: sp.Expr
    cases: tuple[Case, ...] = ()
    checks: int = 0
    reason: str = ""


def closed_form(problem: Problem, order: sp.Expr | None, seconds: float) -> Derivation:
    """Derive a moment, or KL for `order` None, by the engine's rules and then by SymPy's."""
    attempts: list[tuple[Strategy, float]] = [(partial(by_rules, hint=problem.hint), seconds)]
    if order is None or (order != ORDER and order < 1):
        # SymPy does not say where an integral diverges, which a moment of higher order often does.
        attempts.append((by_sympy, min(seconds, _SYMPY_SECONDS)))
    reasons = []
    for strategy, limit in attempts:
        try:
            found = run_limited(limit, derivation, problem, order, strategy)
            return replace(found, checks=run_limited(seconds, check, problem, order, found))
        except NoRuleError:
            reasons.append("no strategy applies")
        except UnorderedError as error:
            reasons.append(f"the pieces depend on the sign of {error.difference}")
            break
        except (TimeLimitError, DisagreementError) as error:
            reasons.append(f"{'sympy.integrate' if strategy is by_sympy else 'the search'} {error}")
        except SYMPY_FAILURES as error:
            reasons.append(f"SymPy failed with {error!r}")
    integral = problem.pair.integral(order)
    return Derivation(
        integral, _divergence(integral, order), reason="; ".join(dict.fromkeys(reasons))
    )


def derivation(problem: Problem, order: sp.Expr | None, strategy: Strategy) -> Derivation:
    """Derive every case, the closed ends of the domain among them, without checking."""
    cases = []
    for face in problem.faces():
        # An end that has no derivation of its own is left to the general formula, and checked.
        with suppress(*[NoRuleError] * bool(face)):
            pair, _ = one_dimensional(problem.at(face).pair)
            where = sp.And(*(sp.Eq(*end) for end in face.items()))
            cases += [
                replace(case, condition=where & case.condition, fixed=(*face.items(), *case.fixed))
                for case in derive(pair, order, strategy)
            ]
    return Derivation(
        assemble(cases), assemble(cases, partial(_divergence, order=order)), (*cases,)
    )


def _divergence(integral: sp.Expr, order: sp.Expr | None) -> sp.Expr:
    if order is None:
        return integral
    if integral == 0:
        return sp.oo
    if isinstance(integral, sp.exp):
        return sp.factor(integral.exp / (order - 1))
    return sp.log(integral) / (order - 1)


def check(problem: Problem, order: sp.Expr | None, found: Derivation) -> int:
    """Compare a divergence with quadrature in each of its cases; return the number of points.

    Raises
    ------
    DisagreementError
        If the two differ at a point, or quadrature is too inaccurate to tell in some case.
    """
    oracle, digits, count = problem.oracle(), problem.digits, 0
    for group in _check_points(problem, found.cases):
        before = count
        for point in group:
            q = point.get(ORDER, order or sp.S.One)
            estimate = oracle.divergence(point, q, False, digits)
            with precision(2 * digits + 10):
                try:
                    value = mp.convert(callable_at(branch_at(found.divergence, point), (), point)())
                except (ZeroDivisionError, ValueError, mp.NoConvergence):
                    value = mp.nan
                slack = (
                    10 * estimate.error
                    + 10.0 ** (2 - digits) * estimate.value
                    + 10.0 ** (-2 * digits)
                )
                if not (value == estimate.value or abs(value - estimate.value) <= slack < mp.inf):
                    raise DisagreementError(
                        f"gave {mp.nstr(value, 10)} at {point}, where quadrature gives {estimate}"
                    )
                count += estimate.error <= 10.0 ** (3 - digits) * estimate.value
        if count == before:
            raise DisagreementError("gave a formula that quadrature is too inaccurate to confirm")
    return count


def _check_points(problem: Problem, cases: Sequence[Case]) -> Iterator[list[Point]]:
    """Yield points for each case, on both sides of its conditions of finiteness."""
    each = 3 if len(problem.pair.limits) == 1 else 2
    for case in cases:
        sides: dict[tuple, list[Point]] = {}
        for point in case.region.samples(36 if case.value.conditions else each):
            signs = tuple(bool(c.xreplace(point).evalf() > 0) for c in case.value.conditions)
            for symbol, value in reversed(case.fixed):
                point[symbol] = value.xreplace(point)
            real = all(value.is_real for value in point.values())
            order = point.get(ORDER, sp.S.Half)
            if real and order > 0 and order != 1 and problem.pair.region.contains(point):
                sides.setdefault(signs, []).append(point)
        for signs, points in sides.items():
            yield points[: each if all(signs) and not case.fixed else 1]
    derived = [dict(case.fixed) for case in cases]
    for face in problem.faces():
        if face and face not in derived:
            yield [next(cases[-1].region.samples(1)) | next(problem.pair.region.samples(1)) | face]
