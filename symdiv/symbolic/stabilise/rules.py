"""Rewrites of a function of t > 0 that keep its value and improve its rounding."""

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Mul, exp, log
from sympy.codegen.cfunctions import log1p

from symdiv.symbolic.stabilise.halves import LARGE, t


class erfcx(sympy.Function):
    """exp(x²) erfc(x), which varies slowly for x > 0."""

    is_positive = True

    def fdiff(self, argindex: int = 1) -> Expr:
        """Return the derivative."""
        return 2 * self.args[0] * self - 2 / sympy.sqrt(sympy.pi)


class exprel(sympy.Function):
    """(exp(x) - 1) / x."""

    is_positive = True


def value_at(expr: Expr, point: Expr) -> Expr:
    """Evaluate `expr` at t = `point`."""
    expr = expr.replace(erfcx, lambda x: exp(x**2) * sympy.erfc(x))
    expr = expr.replace(exprel, lambda x: (exp(x) - 1) / x)
    return expr.evalf(15, subs={t: point}, maxn=400)


def scale_tails(expr: Expr) -> Expr:
    """Show the exponential decay that an error function hides."""
    expr = expr.replace(sympy.erf, lambda x: 1 - sympy.erfc(x))
    return expr.replace(sympy.erfc, lambda x: erfcx(x) * exp(-(x**2)))


def _pulled_factors(expr: Expr, point: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield bases and powers, splitting each sum into its largest term and (1 + the rest)."""
    for factor in Mul.make_args(sympy.factor(expr)):
        base, power = factor.args if factor.is_Pow else (factor, 1)
        parts = [base]
        if base.is_Add:
            top = max(sympy.ordered(base.args), key=lambda term: abs(value_at(term, point)))
            rest = Add(*(merge_exponentials(term / top) for term in base.args if term != top))
            parts = [*Mul.make_args(top), 1 + rest]
            if isinstance(-rest, exp) and abs(value_at(small := (-rest).exp, point)) < 1:
                parts[-1:] = *Mul.make_args(-small), exprel(small)  # both terms have one limit
        yield from ((part, power) for part in parts)


def pull_dominant(expr: Expr) -> Expr:
    """Write `expr` as a product in which no sum grows with t."""
    return merge_exponentials(Mul(*(base**power for base, power in _pulled_factors(expr, LARGE))))


def split_exponentials(product: Expr) -> tuple[Expr, Expr]:
    """Write a product as c exp(e), and return c and e."""
    powers, others = sympy.sift(Mul.make_args(product), lambda f: isinstance(f, exp), binary=True)
    return Mul(*others), Add(*(power.exp for power in powers))


def merge_exponentials(product: Expr) -> Expr:
    """Multiply exponentials by adding their exponents, so that none overflows on its own."""
    factor, exponent = split_exponentials(product)
    return factor * exp(exponent)


def log_of(expr: Expr, point: Expr = LARGE) -> Expr:
    """Return log|`expr`| in log space: a sum of exponents, log1p terms and slowly varying logs."""
    terms = []
    for base, power in _pulled_factors(expr, point):
        if base.is_Pow and value_at(base.base, point) > 0:
            terms.append(power * base.exp * log(base.base))
        elif isinstance(base, exp):
            terms.append(power * base.exp)
        elif base.is_Add and not base.is_number:
            terms.append(power * log1p(base - 1))
        else:
            terms.append(power * log(base if value_at(base, point) > 0 else -base))
    return Add(*terms)


def log_space(expr: Expr, point: Expr) -> Expr:
    """Apply `log_of` to every logarithm in `expr`."""
    logs = expr.replace(log, lambda argument: log_of(argument, point))
    return logs.replace(lambda e: isinstance(e, log) and e.is_number, sympy.expand_log)


def bound_fractions(expr: Expr, point: Expr) -> Expr:
    """Divide each term that is a ratio of polynomials through by their largest terms at `point`."""

    def bound(term: Expr) -> Expr:
        if not (term.is_rational_function(t) and sympy.denom(term).has(t)):
            return term
        return Mul(*(base**power for base, power in _pulled_factors(term, point)))

    return Add(*map(bound, Add.make_args(expr)))


def partial_fractions(expr: Expr, sign: int) -> Expr:
    """Expand each coefficient that is rational in exp(-sign t) into its limit and what decays."""
    rates = [(power.exp / t) for power in expr.atoms(exp)]
    if not rates or not all(rate.is_Rational for rate in rates):
        return expr
    unit, decay = sympy.gcd_list(list(map(abs, rates))), sympy.Dummy(positive=True)
    rational = expr.replace(exp, lambda x: decay ** (-sign * x / t / unit))

    coefficients: dict[Expr, Expr] = {}
    for term in Add.make_args(sympy.expand_mul(rational, deep=False)):
        for part in Add.make_args(sympy.expand_mul(sympy.numer(term), deep=False)):
            fraction, rest = sympy.sift(
                Mul.make_args(part / sympy.denom(term)),
                lambda f: f.free_symbols <= {decay} and bool(f.is_rational_function(decay)),
                binary=True,
            )
            coefficients[Mul(*rest)] = coefficients.get(Mul(*rest), 0) + Mul(*fraction)

    terms = []
    for factor, coefficient in coefficients.items():
        parts = Add.make_args(sympy.apart(coefficient, decay))
        growing, bounded = sympy.sift(parts, lambda p: not p.subs(decay, 0).is_finite, binary=True)
        limit = Add(*bounded).subs(decay, 0)
        terms += [factor * p for p in (*growing, limit, sympy.cancel(Add(*bounded) - limit))]
    return Add(*terms).subs(decay, exp(-sign * unit * t))
