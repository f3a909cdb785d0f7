"""Arguments for symmetry. Each proposes identities, and succeeds if all of them are proved.

Let L = log(f_θ / f_0). Every order of the divergence is a function of the law of L under f_θ, and
the reverse divergence is the same function of the law of -L under f_0. So symmetry follows from
any map that exchanges the two distributions, with no integral done.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from symdiv.symbolic.closed_forms import DisagreementError, check, derivation
from symdiv.symbolic.derivation import ORDER, Case
from symdiv.symbolic.identities import Step, holds, vanishes
from symdiv.symbolic.integration.products import SYMPY_FAILURES, NoRuleError, factor
from symdiv.symbolic.integration.strategies import by_rules
from symdiv.symbolic.pair import branch, break_points, cells, smooth_parts
from symdiv.symbolic.problem import Problem
from symdiv.symbolic.results import Verdict
from symdiv.symbolic.symmetry.circulant import one_dimensional

Proposals = Iterator[tuple[str, list[Step]]]
Argument = Callable[[Problem], Proposals]


def by_structure(problem: Problem, order: sp.Expr | None) -> Verdict | None:
    """Prove symmetry without integrating, or return None."""
    return _prove(problem, order, [_equal, _reflection, _involution, _ratio_law])


def by_any_argument(problem: Problem, order: sp.Expr | None) -> Verdict | None:
    """Prove symmetry by its structure or by comparing closed forms, or return None."""
    orders = [ORDER] if order is None else [None if order == 1 else order, ORDER]
    integrals = [partial(_closed_forms, order=q) for q in orders]
    return _prove(problem, order, [_equal, _reflection, _involution, _ratio_law, *integrals])


def _prove(
    problem: Problem, order: sp.Expr | None, arguments: Sequence[Argument]
) -> Verdict | None:
    """Find a proof for the inside of the domain, and one for each of its closed ends."""
    reasons: list[str] = []
    steps: list[Step] = []
    for face in reversed(list(problem.faces())):
        part = replace(problem.at(face), closed_ends=())
        pair, reduction = one_dimensional(part.pair)
        proof = _first_proof(replace(part, pair=pair), arguments)
        if proof is None:
            return None
        reasons.append(proof[0])
        steps += [*reduction, *proof[1]]
    return Verdict("proved", order, " ".join(dict.fromkeys(reasons)), tuple(steps))


def _first_proof(problem: Problem, arguments: Sequence[Argument]) -> tuple[str, list[Step]] | None:
    for argument in arguments:
        with suppress(NoRuleError, DisagreementError, *SYMPY_FAILURES):
            for reason, steps in argument(problem):
                if all(map(holds, steps)):
                    return reason, steps
    return None


def _equal(problem: Problem) -> Proposals:
    pair = problem.pair
    step = Step("f_θ = f_0", pair.first, pair.second, pair.region, pair.limits)
    yield "The two densities are the same.", [step]


def _reflection(problem: Problem) -> Proposals:
    if problem.shift is None:
        return
    pair, (x,) = problem.pair, problem.pair.variables
    g = pair.second
    region = pair.region if g.has(problem.shift) else pair.region.without(problem.shift)
    for twice in _centres(g, x):
        step = Step(f"g is even about {twice / 2}", g.subs(x, twice - x), g, region, pair.limits)
        yield f"The reflection {x} → {twice - problem.shift - x} exchanges the densities.", [step]


def _centres(g: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Guess twice the centre of g, from the points that its formula singles out."""
    marks = {sp.S.Zero, *break_points([g], [x])[0]}
    for part in g.atoms(sp.Add):
        if (polynomial := part.as_poly(x)) is not None and (n := polynomial.degree()) > 0:
            marks.add(-polynomial.nth(n - 1) / (n * polynomial.LC()))
        elif len(part.args) == 2:  # Where the two terms of a + b exp(k x) balance.
            logarithm = sp.expand_log(sp.log(part.args[0] / part.args[1]), force=True)
            line = logarithm.as_poly(x)
            if line is not None and line.degree() == 1 and not logarithm.has(sp.I):
                marks.add(-line.nth(0) / line.nth(1))
    return list(sp.ordered({factor(a + b) for a in marks for b in marks}))


def _involution(problem: Problem) -> Proposals:
    if problem.cdf is None:
        return
    (u,) = problem.pair.variables
    steps = []
    for condition, cell in cells(problem.pair):
        cdf = problem.cdf.subs([equation.args for equation in condition.atoms(sp.Eq)])
        for part in smooth_parts(cell):
            twice = cdf.subs(u, 1 - branch(cdf, part))
            steps.append(Step("G(1 - G(u)) = 1 - u", twice, 1 - u, part.region, part.limits))
    yield "The map u → 1 - G(u) is its own inverse, and exchanges the distributions.", steps


def _ratio_law(problem: Problem) -> Proposals:
    """Compare the two laws of a likelihood ratio that takes finitely many values."""
    steps = []
    for _, cell in cells(problem.pair):
        parts = [part for part in smooth_parts(cell) if (part.first, part.second) != (0, 0)]
        if any(sp.Tuple(part.first, part.second).has(*cell.variables) for part in parts):
            return
        levels = [(p.first, p.second, sp.integrate(1, *reversed(p.limits))) for p in parts]
        # A ratio is held as a numerator and a denominator, as it may be 0 or infinite.
        ratios = [r for a, b, _ in levels for r in ((a, b), (b, a)) if r[0] != 0]
        for a, b in dict.fromkeys(ratios):
            here = [c * size for c, d, size in levels if vanishes(c * b - d * a, cell.region)]
            there = [d * size for c, d, size in levels if vanishes(d * b - c * a, cell.region)]
            statement = f"P_θ(f_θ/f_0 = r) = P_0(f_0/f_θ = r) at r = {sp.oo if b == 0 else a / b}"
            steps.append(Step(statement, sp.Add(*here), sp.Add(*there), cell.region))
    yield "The log-likelihood ratio under f_θ has the law of its negative under f_0.", steps


def _closed_forms(problem: Problem, order: sp.Expr | None) -> Proposals:
    """Equate the closed forms of the two directions, as the engine's exact rules derive them."""
    sides = [problem, problem.swapped()]
    found = [derivation(side, order, partial(by_rules, hint=problem.hint)) for side in sides]
    forward, reverse = (_by_condition(side.cases, order) for side in found)
    if forward.keys() != reverse.keys():
        return
    name = "KL" if order is None else "∫ f_θ^q f_0^(1-q)"
    steps = []
    for key, case in forward.items():
        region = case.region.where(ORDER, 0, 1) if order == ORDER else case.region
        values = case.value.expression, reverse[key].value.expression
        steps.append(Step(f"{name} is the same in reverse", *values, region))
    if all(map(holds, steps)):
        for side, result in zip(sides, found, strict=True):
            check(side, order, result)
        extension = " Orders in (0, 1) determine all others." if order == ORDER else ""
        yield f"The closed forms of the two directions are equal.{extension}", steps


def _by_condition(cases: Sequence[Case], order: sp.Expr | None) -> dict:
    if order == ORDER:
        # For q in (0, 1) a moment is finite and continuous, so special orders need no step.
        return {case.condition: case for case in cases if ORDER not in dict(case.fixed)}
    return {(case.condition, frozenset(case.value.conditions)): case for case in cases}
