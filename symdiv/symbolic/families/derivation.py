"""Closed forms for the divergence between two members of a family."""

from __future__ import annotations

from itertools import product
from typing import Any

import sympy
from sympy import And, Eq, Expr, Ne, S, Symbol, exp, log, nan, oo

from symdiv.symbolic.families.definition import Case, Family, eta, t, x
from symdiv.symbolic.stabilise.lowering import q


class Pair:
    """Two members of a family. The first has the family's own symbols as its parameters."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self.twins = {key: Symbol(f"{key}2", **key.assumptions0) for key in family.parameters}

    def second(self, expr: Any) -> Any:
        """Return for the second member what `expr` is for the first."""
        return sympy.sympify(expr).xreplace(self.twins)

    def equal(self) -> Case:
        """Return the case in which the members are the same."""
        return Case(And(*(Eq(*twins) for twins in self.twins.items())), S.Zero)

    def edges(self, renyi: bool) -> list[Case]:
        """Return the cases in which a member has all its mass at one point."""
        family, second = self.family, self.second
        certain = [(test, point) for test, point in family.certain if test is not S.false]
        cases = [Case(Ne(key, second(key)), nan) for key in (self._fixed() if certain else ())]
        for (test, point), (other_test, other) in product(certain, certain):
            both = And(test, second(other_test))
            cases += [
                Case(And(both, Eq(point, other)), S.Zero),
                Case(And(both, Ne(point, other)), oo),
            ]
        for test, point in certain:
            surprise = -family.log_density.subs(x, point)
            cases.append(Case(test, second(surprise)))
            cases.append(Case(And(second(test), renyi, q < 1), q / (1 - q) * surprise))
            cases.append(Case(second(test), oo))
        return [case for case in cases if case.condition is not S.false]

    def cases(self, renyi: bool) -> tuple[Case, ...]:
        """Return the cases away from `edges`, the first that holds applying. There may be none."""
        family = self.family
        if stated := family.stated_renyi if renyi else family.stated_kl:
            return stated(self.second)
        if family.from_exponential is not None and not renyi:
            return self._by_expectation()
        if not (family.exponential or family.modified):
            return ()
        differing = [Case(Ne(key, self.second(key)), nan) for key in self._fixed()]
        same = {self.second(key): key for key in self._fixed()}
        cases = self._from_partition(renyi) if family.exponential else self._with_zeros(renyi)
        return (*differing, *(Case(*sympy.Tuple(*case).xreplace(same)) for case in cases))

    def is_even(self) -> bool:
        """Whether SymPy shows the density to be even about a location parameter.

        A reflection then exchanges two members that differ in it alone, so their divergences of
        every order are symmetric.
        """
        location, density = self.family.location, self.family.log_density
        if location is None:
            return False
        return density.subs(x, location + t) - density.subs(x, location - t) == 0

    def _fixed(self) -> list[Symbol]:
        family = self.family.modified.base if self.family.modified else self.family
        return [key for key in family.exponential.fixed if key.is_Symbol]  # type: ignore[union-attr]

    def _from_partition(self, renyi: bool) -> list[Case]:
        """KL is the Bregman divergence of the log-partition function, and Rényi its Jensen gap."""
        form = self.family.exponential
        assert form is not None
        first = dict(zip(eta, form.natural, strict=False))
        steps = {key: self.second(value) - value for key, value in first.items()}
        partition = _tidy(form.partition.xreplace(first))
        rise = self.second(partition) - partition
        if not renyi:
            slopes = {key: form.partition.diff(key).xreplace(first) for key in first}
            tangent = sum(sympy.factor(slopes[key]) * _tidy(steps[key]) for key in first)
            return [Case(True, rise - tangent)]
        mixed = {key: value + (1 - q) * steps[key] for key, value in first.items()}
        gap = form.partition.xreplace(mixed) - form.partition.xreplace(first)
        finite = And(*(bound.xreplace(mixed) > 0 for bound in form.positive))
        return [Case(finite, rise + gap / (q - 1)), Case(True, oo)]

    def _with_zeros(self, renyi: bool) -> list[Case]:
        """Correct the term at zero in the sum that defines the base family's divergence."""
        assert self.family.modified is not None
        base, mass, factor = self.family.modified
        regular, *infinite = Pair(base)._from_partition(renyi)
        at_zero = base.log_density.subs(x, 0)

        def rise(log_value: Expr) -> Expr:
            return self.second(log_value) - log_value

        if renyi:
            zero_term = exp(at_zero + (1 - q) * rise(at_zero))
            rest = exp((1 - q) * rise(log(factor))) * (exp((q - 1) * regular.value) - zero_term)
            value = log(mass * exp((1 - q) * rise(log(mass))) + factor * rest) / (q - 1)
        else:
            value = factor * (regular.value + exp(at_zero) * rise(at_zero))
            value -= mass * rise(log(mass)) + (1 - mass) * rise(log(factor))
        empty = [Case(Eq(end, 0), nan) for end in (mass, self.second(mass)) if end.is_Symbol]
        return [*empty, Case(regular.condition, value), *infinite]

    def _by_expectation(self) -> tuple[Case, ...]:
        """Integrate the log ratio against the standard exponential density, term by term."""
        family = self.family
        ratio = family.log_density - self.second(family.log_density)
        ratio = sympy.expand(ratio.subs(x, family.from_exponential), force=True)
        power = sympy.Wild("power", exclude=[t])
        terms = sympy.Add.make_args(ratio.replace(exp(power * log(t)), t**power))
        value = S.Zero
        for factor, varying in (term.as_independent(t, as_Add=False) for term in terms):
            value += factor * sympy.integrate(sympy.powsimp(varying) * exp(-t), (t, 0, oo))
        value = value.replace(sympy.gamma, lambda y: exp(sympy.loggamma(y)))
        start = family.support[0]
        return Case(self.second(start) <= start, value), Case(True, oo)


def _tidy(expr: Expr) -> Expr:
    """Split the logarithm of each fraction, so that parts which recur are computed once."""

    def split(inner: Expr) -> Expr:
        above, below = sympy.fraction(sympy.together(inner))
        return log(above) - log(below) if inner.is_rational_function() else log(inner)

    return sympy.expand_log(expr.replace(log, split))
