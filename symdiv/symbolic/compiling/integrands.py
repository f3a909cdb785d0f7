"""The log densities that quadrature needs, written so that they keep their accuracy at the ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import sympy
from sympy import Add, Expr, Interval, Mul, S, Symbol, exp, log
from sympy.codegen.cfunctions import expm1

from symdiv.symbolic.pair import Piece, has_kinks
from symdiv.symbolic.stabilise.rules import erfcx, split_exponentials

#: The variable of integration, and the share of the way from no effect to the given parameters.
x, s = Symbol("x", real=True), Symbol("s", real=True)


@dataclass(frozen=True)
class Integrand:
    """The expressions behind a `quadrature.Segment`."""

    ends: tuple[Expr, Expr]
    log_first: Expr
    log_second: Expr
    ratio_slope: Expr | None


def integrands(
    pieces: Sequence[Piece], variable: Symbol, domains: dict[Symbol, Interval], shift: Symbol | None
) -> list[Integrand]:
    """Return the integrands of a location link with this `shift`, or else of a survival link.

    A survival link is integrated over x = log u, which resolves both ends of the unit interval.
    """
    smooth = len(pieces) == 1 and not has_kinks(pieces[0].first)
    origin = _no_effect(pieces[0].first, variable, domains, shift) if smooth else None
    found = []
    for piece in pieces:
        densities, ends = [piece.first, piece.second], [piece.lower, piece.upper]
        if shift is None:
            densities = [density.subs(variable, exp(x)) * exp(x) for density in densities]
            ends = [-S.Infinity if end == 0 else log(end) for end in ends]
        else:
            densities = [density.subs(variable, x) for density in densities]
            if ends == [-S.Infinity, S.Infinity]:
                # Divide the line where the two peaks usually are.
                ends[1:1] = sympy.Min(0, -shift), sympy.Max(0, -shift)
        first, second = (_log_abs(f).replace(log, _log_of_erfc) for f in densities)
        slope = None if origin is None else _along_path(first, origin)
        first, second = (e.replace(log, _log_of_sum) for e in (first, second))
        found += [Integrand(pair, first, second, slope) for pair in pairwise(ends)]
    return found


def _log_abs(expr: Expr) -> Expr:
    if expr.is_Piecewise:
        return sympy.Piecewise(*((_log_abs(value), test) for value, test in expr.args))
    if expr == 0:
        return -S.Infinity
    terms = []
    # Hidden, or `together` would turn a decaying exponential into a growing one.
    masks = {power: sympy.Dummy(positive=True) for power in sympy.ordered(expr.atoms(exp))}
    factored = sympy.factor_terms(sympy.together(expr.xreplace(masks)))
    for factor in Mul.make_args(factored.xreplace({mask: e for e, mask in masks.items()})):
        base, power = factor.args if factor.is_Pow else (factor, 1)
        if isinstance(base, exp):
            terms.append(_keep_small(power * base.exp))
        elif base.is_Add or base.is_Atom or (base.is_Function and not base.is_Piecewise):
            terms.append(power * log(sympy.Abs(_keep_small(base), evaluate=False), evaluate=False))
        else:
            terms.append(power * _log_abs(base))
    return Add(*terms)


def _keep_small(expr: Expr) -> Expr:
    """Write c exp(y) - c as c expm1(y), wherever it occurs."""

    def rewrite(total: Expr) -> Expr:
        for term in total.args:
            factor, exponent = split_exponentials(term)
            if exponent != 0 and -factor in total.args:
                return total - term + factor + factor * expm1(exponent)
        return total

    return expr.replace(lambda e: e.is_Add, rewrite)


def _no_effect(
    density: Expr, variable: Symbol, domains: dict[Symbol, Interval], shift: Symbol | None
) -> dict[Symbol, Expr] | None:
    """Find simple values of as few parameters as possible that make both densities the same."""
    if shift is not None:
        return {shift: S.Zero}
    choices = [
        [p, *(v for v in (S.Zero, S.Half, S.One) if v in d.closure)] for p, d in domains.items()
    ]
    origins = [
        {p: value for p, value in zip(domains, values, strict=True) if value != p}
        for values in product(*choices[:4], *(choice[:1] for choice in choices[4:]))
    ]
    return next((o for o in sorted(origins, key=len) if sympy.cancel(density.subs(o)) == 1), None)


def _along_path(log_density: Expr, origin: dict[Symbol, Expr]) -> Expr:
    """Differentiate along the straight path from `origin` to the parameters."""
    plain = log_density.replace(sympy.Abs, lambda inner: inner)  # log|f| and log f have one slope
    path = {p: value + s * (p - value) for p, value in origin.items()}
    return Add(*((p - value) * plain.diff(p).xreplace(path) for p, value in origin.items()))


def _log_of_sum(argument: Expr) -> Expr:
    """Return log(`argument`), without underflow if that is a sum of exponentials."""
    terms = Add.make_args(argument.args[0]) if isinstance(argument, sympy.Abs) else ()
    factors, exponents = zip(*map(split_exponentials, terms), strict=True) if terms else ((), ())
    if len(terms) < 2 or not any(exponent.has(x) for exponent in exponents):
        return log(argument, evaluate=False)
    top = sympy.Max(*exponents, evaluate=False)
    # Far out, the rounding of a difference that should be zero could overflow its exponential.
    scaled = (exp(sympy.Min(exponent - top, 0, evaluate=False)) for exponent in exponents)
    total = Add(*map(Mul, factors, scaled))
    return top + log(sympy.Abs(total, evaluate=False), evaluate=False)


def _log_of_erfc(argument: Expr) -> Expr:
    """Return log(`argument`), without underflow if that is a multiple of erfc."""
    inner = argument.replace(sympy.Abs, lambda e: e).replace(sympy.erfc, lambda z: 1 - sympy.erf(z))
    level, rest = inner.as_independent(sympy.erf, as_Add=True)
    factor, function = rest.as_coeff_Mul()
    if not isinstance(function, sympy.erf) or abs(factor) != abs(level):
        return log(argument, evaluate=False)
    z = -factor / level * function.args[0]
    tail = sympy.Piecewise((log(erfcx(z)) - z**2, z > 0), (log(1 + sympy.erf(-z)), True))
    return log(abs(level)) + tail
