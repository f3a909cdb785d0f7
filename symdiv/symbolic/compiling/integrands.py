"""The log densities that quadrature needs, written so that they keep their accuracy at the ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import sympy
from sympy import Add, Expr, Interval, Mul, S, Symbol, exp, log
from sympy.codegen.cfunctions import expm1

from symdiv.symbolic.pair import Piece, has_kinks
from symdiv.symbolic.stabilise.rules import erfcx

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
                ends[1:1] = (
                    sympy.Min(0, -shift),
                    sympy.Max(0, -shift),
                )  # where the peaks usually are
        first, second = map(_log_abs, densities)
        slope = None if origin is None else _along_path(first, origin)
        first, second = (e.replace(log, _scale_erfc) for e in (first, second))
        found += [Integrand(pair, first, second, slope) for pair in pairwise(ends)]
    return found


def _log_abs(expr: Expr) -> Expr:
    if expr.is_Piecewise:
        return sympy.Piecewise(*((_log_abs(value), test) for value, test in expr.args))
    if expr == 0:
        return -S.Infinity
    terms = []
    for factor in Mul.make_args(sympy.factor_terms(sympy.together(expr))):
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
            powers, rest = sympy.sift(
                Mul.make_args(term), lambda f: isinstance(f, exp), binary=True
            )
            if powers and -Mul(*rest) in total.args:
                small = Mul(*rest) * expm1(Add(*(power.exp for power in powers)))
                return total - term + Mul(*rest) + small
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


def _scale_erfc(argument: Expr) -> Expr:
    """Return log(`argument`), without underflow if that is a multiple of erfc."""
    inner = argument.replace(sympy.Abs, lambda e: e).replace(sympy.erfc, lambda z: 1 - sympy.erf(z))
    level, rest = inner.as_independent(sympy.erf, as_Add=True)
    factor, function = rest.as_coeff_Mul()
    if not isinstance(function, sympy.erf) or abs(factor) != abs(level):
        return log(argument, evaluate=False)
    z = -factor / level * function.args[0]
    tail = sympy.Piecewise((log(erfcx(z)) - z**2, z > 0), (log(1 + sympy.erf(-z)), True))
    return log(abs(level)) + tail
