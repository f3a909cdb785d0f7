"""What the catalog states of Student's t, on which several links and copulas are built."""

from sympy import Abs, Expr, Rational, Symbol, exp, gamma, log, oo, pi, sqrt
from sympy.codegen.cfunctions import expm1, log1p

from symdiv.symbolic.catalog.entries import Integrals, Patch, Tail, draw, shape, w
from symdiv.symbolic.stabilise import halves
from symdiv.symbolic.stabilise.primitives import (
    below,
    fitted,
    grouped,
    log_gamma_ratio,
    logaddexp,
    softplus,
)

t = Symbol("t", real=True)


def density(x: Expr, df: Expr) -> Expr:
    """Return the density at `x`."""
    return (
        gamma((df + 1) / 2) / (gamma(df / 2) * sqrt(pi * df)) * (1 + x**2 / df) ** (-(df + 1) / 2)
    )


def log_measure(at: Expr, df: Expr) -> Expr:
    """Return the log density of log(X / √df) on X > 0, which has half of the mass."""
    scale = grouped(log_gamma_ratio(df / 2) + log(df / (2 * pi)) / 2)
    return scale + below(at, 0, at, -df * at) - grouped((df + 1) / 2) * softplus(-2 * Abs(at))


def shifted(size: Expr, df: Expr, gap: Expr, log_gap: Expr) -> Integrals:
    """Return the integrals of two t densities that are `gap` √df apart.

    The patches are the half of the line that is nearer to one centre, at a distance of exp(t) √df
    on either side of it. On each, 1 + x²/df is larger by a share for the other centre.
    """
    gap, log_gap = grouped(gap), grouped(log_gap)
    middle, distance = grouped(log_gap - log(2)), exp(below(t, 300, t, 300))
    inside = -expm1(t - middle)
    sides = [
        (oo, gap + 2 * distance, logaddexp(log_gap, t + log(2))),
        (middle, gap * inside, log_gap + log(inside)),
    ]
    patches = []
    for end, reach, log_reach in sides:
        share = gap * grouped(reach / (1 + distance**2))
        log_share = log_gap + log_reach - softplus(2 * t)
        ratio = -grouped((df + 1) / 2) * below(gap, 1e50, log1p(share), softplus(log_share))
        near = grouped(log_measure(t, df))
        axis = t, -oo, end, 0, -log1p(df) / 2, log_gap
        patches.append(Patch((axis,), near + ratio, near, ratio))
    return Integrals(size, tuple(patches), mirrored=True)


def log1p_square(x: Expr, scale: Expr) -> Expr:
    """Return log(1 + x²/`scale`), without overflow."""
    return below(x, 1e100, log1p(x**2 / scale), 2 * log(x) - log(scale))


def tail() -> Tail:
    """Return the upper tail, for `shape` degrees of freedom.

    Its Mills ratio is 1 + x²/df times the mean of 1 / √(x² + df (1 - exp(-2 E / df))) over a
    standard exponential E. That mean, times x + centre, is smooth in (x - centre) / (x + centre).
    """
    x, df = halves.t, shape
    centre = grouped(4 * sqrt(df / (df + 15)))
    growth = 1 / (x + centre) + grouped(x / df) * grouped(x / (x + centre))
    plain = centre.args[0]
    point = plain * (1 + w) / (1 - w)
    return Tail(
        grouped(log_gamma_ratio(df / 2) - log(2 * pi) / 2) - (df + 1) / 2 * log1p_square(x, df),
        -(df + 1) / (df / x + x),
        growth * fitted((x - centre) / (x + centre)),
        (point + plain) * (point**2 - df * expm1(-2 * draw / df)) ** Rational(-1, 2),
    )
