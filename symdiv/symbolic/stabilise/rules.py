"""Rewrites of a function of t > 0 that keep its value and improve its rounding."""

import sympy
from sympy import Add, Expr, Mul, exp, log
from sympy.codegen.cfunctions import log1p

from symdiv.symbolic.stabilise.halves import LARGE, t

#: exp(x²) erfc(x) and (exp(x) - 1) / x. Both are positive and vary slowly where they are used.
erfcx = sympy.Function("erfcx", positive=True)
exprel = sympy.Function("exprel", positive=True)


def value_at(expr: Expr, point: Expr) -> Expr:
    """Evaluate `expr` at t = `point`."""
    expr = expr.replace(erfcx, lambda x: exp(x**2) * sympy.erfc(x))
    expr = expr.replace(exprel, lambda x: (exp(x) - 1) / x)
    return expr.evalf(15, subs={t: point}, maxn=400)


def scale_tails(expr: Expr) -> Expr:
    """Show the exponential decay that an error function hides."""
    expr = expr.replace(sympy.erf, lambda x: 1 - sympy.erfc(x))
    return expr.replace(sympy.erfc, lambda x: erfcx(x) * exp(-(x**2)))


def pull_dominant(expr: Expr, point: Expr = LARGE) -> Expr:
    """Write `expr` as a product, each sum as its largest term at `point` times (1 + the rest)."""

    def pull(total: Expr) -> Expr:
        top = max(sympy.ordered(total.args), key=lambda term: abs(value_at(term, point)))
        rest = Add(*(merge_exponentials(term / top) for term in total.args if term != top))
        if isinstance(-rest, exp) and abs(value_at(power := (-rest).exp, point)) < 1:
            return -top * power * exprel(power)  # the two terms tend to the same limit
        return Mul(top, 1 + rest, evaluate=False)

    factors = []
    for factor in Mul.make_args(sympy.factor(expr)):
        base, power = factor.args if factor.is_Pow else (factor, 1)
        factors += [part**power for part in Mul.make_args(pull(base) if base.is_Add else base)]
    return merge_exponentials(Mul(*factors))


def merge_exponentials(product: Expr) -> Expr:
    """Multiply exponentials by adding their exponents, so that none overflows on its own."""
    powers, others = sympy.sift(Mul.make_args(product), lambda f: isinstance(f, exp), binary=True)
    return Mul(*others, exp(Add(*(power.exp for power in powers))))


def log_of(expr: Expr, point: Expr = LARGE) -> Expr:
    """Return log|`expr`| in log space: a sum of exponents, log1p terms and slowly varying logs."""
    terms = []
    for factor in Mul.make_args(pull_dominant(expr, point)):
        base, power = factor.args if factor.is_Pow else (factor, 1)
        if isinstance(base, exp):
            terms.append(power * base.exp)
        elif base.is_Add and not base.is_number:
            terms.append(power * log1p(base - 1))
        else:
            terms.append(power * log(base if value_at(base, point) > 0 else -base))
    return Add(*terms)


def log_space(expr: Expr, point: Expr) -> Expr:
    """Apply `log_of` to every logarithm in `expr`."""
    return expr.replace(log, lambda argument: log_of(argument, point))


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
