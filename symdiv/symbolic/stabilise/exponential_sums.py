"""Sums of polynomials times exponentials, and the ways to write one without cancellation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import sympy
from sympy import Add, Expr, Mul, exp
from sympy.codegen.cfunctions import expm1

from symdiv.symbolic.stabilise.halves import t
from symdiv.symbolic.stabilise.lowering import q
from symdiv.symbolic.stabilise.program import NotStabilisedError

Term = tuple[Expr, Expr]


@dataclass(frozen=True)
class ExponentialSum:
    """The sum of c exp(e) over the (e, c) in `terms`, all polynomials in t and the order."""

    terms: tuple[Term, ...]

    @classmethod
    def collect(cls, terms: Iterable[Term]) -> ExponentialSum:
        """Add up the terms that have the same exponent."""
        sums: dict[Expr, Expr] = {}
        for exponent, coefficient in terms:
            key = sympy.expand(exponent)
            sums[key] = sympy.expand(sums.get(key, 0) + coefficient)
        return cls(tuple((key, sums[key]) for key in sympy.ordered(sums) if sums[key] != 0))

    @classmethod
    def parse(cls, expr: Expr) -> ExponentialSum:
        """Recognise an exponential sum."""
        terms = []
        for term in Add.make_args(sympy.expand(expr)):
            powers, rest = sympy.sift(Mul.make_args(term), lambda f: f.has(exp), binary=True)
            terms.append((sympy.expand_log(sympy.log(Mul(*powers))), Mul(*rest)))
        if not all(part.is_polynomial(q, t) for term in terms for part in term):
            raise NotStabilisedError(f"{expr} is not a sum of exponentials")
        return cls.collect(terms)

    @property
    def exponents(self) -> list[Expr]:
        """The distinct exponents."""
        return [exponent for exponent, _ in self.terms]

    def __sub__(self, other: ExponentialSum) -> ExponentialSum:
        return self.collect([*self.terms, *((e, -c) for e, c in other.terms)])

    def divided_by_exp(self, exponent: Expr) -> ExponentialSum:
        """Return the sum divided by exp(`exponent`)."""
        return self.collect((e - exponent, c) for e, c in self.terms)

    def plain(self) -> Expr:
        """Write the sum term by term."""
        return Add(*(sympy.factor(c) * exp(sympy.factor(e)) for e, c in self.terms))

    def forms(self, anchor: Expr | None = None) -> list[Expr]:
        """Write the sum in several ways, among them ones that stay accurate where it vanishes.

        Terms cancel where their exponents meet: all do as t → 0, and some as the order tends to
        `anchor`. Each group that meets is written as expm1 terms relative to one of its members.
        """
        starts = [(sympy.S.Zero, self)]
        if anchor is not None:
            starts += self._regroup(lambda exponent: exponent.subs(q, anchor))
        forms = [
            first + second + last.plain()
            for first, rest in starts
            for second, last in [(0, rest), *rest._regroup(lambda exponent: 0)]
        ]
        return list(dict.fromkeys(forms))

    def _regroup(self, meeting: Callable[[Expr], object]) -> Iterator[tuple[Expr, ExponentialSum]]:
        """Yield the expm1 terms and the sum that remains, for each choice of pivots."""
        groups = list(sympy.sift(self.terms, lambda term: meeting(term[0])).values())
        for pivots in product(*([exponent for exponent, _ in group] for group in groups)):
            moved = [(p, e, c) for p, group in zip(pivots, groups, strict=True) for e, c in group]
            small = (
                sympy.factor(c) * exp(sympy.factor(p)) * expm1(sympy.factor(e - p))
                for p, e, c in moved
            )
            yield Add(*small), self.collect((p, c) for p, _, c in moved)


def as_ratio(expr: Expr) -> tuple[ExponentialSum, ExponentialSum]:
    """Write `expr` as one exponential sum over another."""
    powers = expr.replace(
        lambda e: e.is_Pow and not e.exp.is_Integer,
        lambda e: Mul(*(f**e.exp for f in Mul.make_args(sympy.factor(e.base)))),
    )
    above, below = sympy.fraction(sympy.cancel(sympy.expand_power_exp(powers)))
    return ExponentialSum.parse(above), ExponentialSum.parse(below)
