"""The questions that can be asked of any link or copula."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import sympy as sp

from symdiv.reference import Estimate
from symdiv.symbolic import inputs, validation
from symdiv.symbolic.assembly import finiteness, rename
from symdiv.symbolic.closed_forms import Derivation, closed_form
from symdiv.symbolic.derivation import ORDER
from symdiv.symbolic.numeric import Oracle
from symdiv.symbolic.pair import Limits, Pair, has_kinks
from symdiv.symbolic.problem import Problem
from symdiv.symbolic.region import Region
from symdiv.symbolic.results import ClosedForm, Solution, Validation, Values, Verdict
from symdiv.symbolic.symmetry.arguments import by_structure
from symdiv.symbolic.symmetry.verdict import decide
from symdiv.symbolic.timelimit import TimeLimitError, run_limited

T = TypeVar("T")


class Definition:
    """A pair of densities, f_θ and f_0, that depends on parameters.

    Nothing is computed until it is asked for. Deriving a divergence or a verdict first searches
    for a witness that the definition is invalid, and raises ValueError if it finds one, or
    TimeLimitError if the search itself runs out of time.

    Attributes
    ----------
    parameters : dict
        Each parameter's domain, in order.
    time_limit : float
        The seconds after which a symbolic computation is stopped.
    """

    density: sp.Expr
    variable: Any

    def __init__(
        self,
        densities: tuple[sp.Expr, sp.Expr],
        limits: tuple[Limits, ...],
        parameters: dict[sp.Symbol, sp.Interval],
        time_limit: float,
        **structure: sp.Expr | None,
    ) -> None:
        if not time_limit > 0:
            raise ValueError(f"time_limit must be a positive number of seconds, not {time_limit}")
        self.parameters, self.time_limit = parameters, time_limit
        # The engine takes ranges from the domains, so it works with symbols that are merely real.
        symbols = [*parameters, *(x for x, _, _ in limits)]
        self._inward = inward = {symbol: sp.Symbol(symbol.name, real=True) for symbol in symbols}
        self._outward = {new: old for old, new in inward.items()}
        pair = Pair(
            densities[0].xreplace(inward),
            densities[1].xreplace(inward),
            tuple((inward[x], sp.S(lower), sp.S(upper)) for x, lower, upper in limits),
            Region(tuple((inward[s], *_exact_ends(d)) for s, d in parameters.items())),
        )
        closed_ends = tuple(
            (inward[symbol], end)
            for symbol, d in parameters.items()
            for end, is_open in zip(_exact_ends(d), (d.left_open, d.right_open), strict=True)
            if not is_open
        )
        known = {name: e.xreplace(inward) for name, e in structure.items() if e is not None}
        self._problem = Problem(pair, closed_ends, **known)
        self._derivations: dict[tuple, Derivation] = {}

    def validate(self) -> Validation:
        """Decide whether this is a distribution function, a density or a copula on its domain."""
        if self._refutation:
            return self._refutation
        with suppress(TimeLimitError):
            if run_limited(self.time_limit / 5, validation.prove, self._problem):
                return Validation("proved", "its sign and its masses were derived symbolically")
        return Validation("undecided", "its sign and its masses are right at every point tried")

    def kl(self, reverse: bool = False) -> sp.Expr:
        """Return K(f_θ : f_0), or K(f_0 : f_θ) if `reverse`; an Integral with no closed form."""
        return self.derive(1, reverse).expression

    def renyi(self, q: Any, reverse: bool = False) -> sp.Expr:
        """Return the Rényi divergence of order `q`, a positive number or a symbol."""
        return self.derive(q, reverse).expression

    def moment(self, q: Any, reverse: bool = False) -> sp.Expr:
        """Return the integral of f_θ^q f_0^(1-q) for q > 0, the roles exchanged if `reverse`."""
        order = self._order(q)
        if order == 1:
            return sp.S.One
        return rename(self._derivation(order, reverse).integral, self._outward | {ORDER: q})

    def derive(self, order: Any = 1, reverse: bool = False) -> ClosedForm:
        """Derive a divergence, and report how it was found and where it is finite.

        Parameters
        ----------
        order : number or sympy.Symbol
            The Rényi order; 1 gives Kullback-Leibler.
        reverse : bool
            Derive K(f_0 : f_θ) and not K(f_θ : f_0).
        """
        q = self._order(order)
        found = self._derivation(None if q == 1 else q, reverse)
        expression = found.divergence
        if q == ORDER:
            rest = expression.args if expression.is_Piecewise else [(expression, True)]
            at_one = self._derivation(None, reverse).divergence
            expression = sp.Piecewise((at_one, sp.Eq(ORDER, 1)), *rest)
        expression = rename(expression, self._outward | {ORDER: order})
        methods = tuple(dict.fromkeys(m for case in found.cases for m in case.value.methods))
        finite = None if found.reason else finiteness(expression)
        shown = order if q == ORDER else q
        return ClosedForm(expression, shown, reverse, finite, methods, found.checks, found.reason)

    def quadrature(
        self, values: Mapping[Any, Any], order: Any = 1, reverse: bool = False, dps: int = 30
    ) -> Estimate:
        """Compute a divergence by mpmath quadrature of the definition, to `dps` digits.

        `values` maps each parameter, or its name, to a number. Floats are taken exactly as they
        are stored; pass a string or a Rational for a decimal.
        """
        point = {self._inward[s]: x for s, x in inputs.values(values, self.parameters).items()}
        return self._oracle.divergence(point, inputs.order(order, as_typed=False), reverse, dps)

    def symmetry(self, order: Any = None) -> Verdict:
        """Decide whether both directions agree for all values of the parameters.

        Parameters
        ----------
        order : number, optional
            One Rényi order, 1 for Kullback-Leibler. By default, all orders.
        """
        q = None if order is None else inputs.order(order)
        self._require_valid()
        verdict = decide(self._problem, q, self.time_limit)
        evidence = tuple(replace(c, values=self._own(c.values)) for c in verdict.evidence)
        return replace(verdict, evidence=evidence, witness=verdict.witness and evidence[-1])

    def _is_plainly_symmetric(self) -> bool:
        """Return whether symmetry is proved with no integral, and so with no time limit."""
        return by_structure(self._problem, None) is not None

    def symmetric_values(
        self, parameter: Any = None, order: Any = None, at: Mapping[Any, Any] | None = None
    ) -> tuple[Solution, ...]:
        """Solve for the values of one parameter at which both directions agree.

        The search is a scan for changes of sign and a trial of simple exact values, so the list
        is not proved to be complete.

        Parameters
        ----------
        parameter : sympy.Symbol or str, optional
            The unknown; it may be omitted if only one parameter is free.
        order : number, optional
            As in `symmetry`.
        at : mapping, optional
            Values for other parameters. Exact solutions may depend on those left free.
        """
        from symdiv.symbolic.symmetry.solving import solve  # It loads scipy.optimize.

        q = None if order is None else inputs.order(order)
        fixed = inputs.values(at or {}, self.parameters, complete=False)
        free = [symbol for symbol in self.parameters if symbol not in fixed]
        chosen = [symbol for symbol in free if parameter is None or str(symbol) == str(parameter)]
        if len(chosen) != 1:
            raise ValueError(f"name the parameter to solve for, one of {free}")
        self._require_valid()
        problem = self._problem.at({self._inward[s]: value for s, value in fixed.items()})
        return tuple(
            replace(
                s, parameter=chosen[0], value=s.value.xreplace(self._outward), at=self._own(s.at)
            )
            for s in solve(problem, self._inward[chosen[0]], q, self.time_limit)
        )

    def _order(self, q: Any) -> sp.Expr:
        if not isinstance(q, sp.Symbol):
            return inputs.order(q)
        if q.name in {symbol.name for symbol in self._inward}:
            raise ValueError(f"the order {q} has the name of a variable or a parameter")
        return ORDER

    def _derivation(self, order: sp.Expr | None, reverse: bool) -> Derivation:
        key = order, bool(reverse), self.time_limit
        if key not in self._derivations:
            self._require_valid()
            problem = self._problem.swapped() if reverse else self._problem
            self._derivations[key] = closed_form(problem, order, self.time_limit)
        return self._derivations[key]

    def _require_valid(self) -> None:
        if self._refutation:
            raise ValueError(f"the definition is {self._refutation}")

    def _own(self, values: Values) -> Values:
        return tuple((self._outward[symbol], value) for symbol, value in values)

    def _limited(self, function: Callable[..., T], *args: Any) -> T:
        return run_limited(self.time_limit, function, *args)

    @cached_property
    def _refutation(self) -> Validation | None:
        try:
            found = self._limited(validation.refute, self._problem)
        except TimeLimitError as error:
            raise TimeLimitError(f"validating the definition {error}") from None
        return found and replace(found, witness=self._own(found.witness))

    @cached_property
    def _oracle(self) -> Oracle:
        # Only locating kinks calls on SymPy's solvers.
        if has_kinks(self._problem.pair.first):
            return self._limited(Problem.oracle, self._problem)
        return self._problem.oracle()


def _exact_ends(domain: sp.Interval) -> tuple[sp.Expr, sp.Expr]:
    return inputs.expression(domain.inf, []), inputs.expression(domain.sup, [])
