"""Reach a verdict on symmetry, trying the cheap proofs and the cheap witnesses first."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symdiv.symbolic.identities import Step
from symdiv.symbolic.problem import Problem
from symdiv.symbolic.region import Point, Region
from symdiv.symbolic.results import Comparison, Verdict
from symdiv.symbolic.symmetry.arguments import by_any_argument, by_structure
from symdiv.symbolic.timelimit import Deadline, TimeLimitError

#: An order at which every divergence between overlapping densities is finite.
PROBE_ORDER = sp.Rational(1, 4)


def decide(problem: Problem, order: sp.Expr | None, seconds: float) -> Verdict:
    """Prove or refute symmetry over the whole domain, for one order or, with None, for all."""
    if order == sp.S.Half:
        f, g = sp.symbols("f_θ f_0", positive=True)
        step = Step("q = 1 - q", f**order * g ** (1 - order), g**order * f ** (1 - order), Region())
        return Verdict("proved", order, "Both directions have the same integrand.", (step,))
    deadline, evidence = Deadline(seconds), []

    def search(plan: list[tuple[Point, sp.Expr, int]]) -> Verdict | None:
        for point, q, digits in plan:
            with suppress(TimeLimitError):
                evidence.append(deadline.run(0.5, compare, problem, point, q, digits))
                if evidence[-1].differs:
                    return Verdict("refuted", order, "The directions differ.", (), evidence[-1])
        return None

    plan = list(_plan(problem, order))
    for stage in (
        lambda: deadline.run(0.2, by_structure, problem, order),
        lambda: search(plan[:1]),
        lambda: deadline.run(0.5, by_any_argument, problem, order),
        lambda: search(plan[1:]),
    ):
        with suppress(TimeLimitError):
            if verdict := stage():
                return replace(verdict, evidence=tuple(evidence))
    reason = f"No proof was found, and no difference at {len(evidence)} points."
    reason += f" The time limit of {seconds:g} s cut the search short." if deadline.struck else ""
    return Verdict("undecided", order, reason, evidence=tuple(evidence))


def compare(problem: Problem, point: Point, order: sp.Expr, digits: int) -> Comparison:
    """Compute both directions at one point."""
    return Comparison(tuple(point.items()), order, *problem.both_ways(point, order, digits))


def _plan(problem: Problem, order: sp.Expr | None) -> Iterator[tuple[Point, sp.Expr, int]]:
    """Yield the points, orders and digits at which to look for a witness."""
    first, *others = problem.survey(4)
    orders = [PROBE_ORDER, sp.S.One] if order is None else [order]
    yield from ((first, q, problem.digits) for q in orders)
    yield from ((point, orders[0], problem.digits) for point in others)
    yield first, orders[0], 4 * problem.digits if len(problem.pair.limits) == 1 else 16
