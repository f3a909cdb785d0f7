"""Kullback-Leibler and Rényi divergences of densities given as callables."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from mpmath import mp, mpf

from symdiv.reference.quadrature import (
    Integrals,
    Integrand,
    NegativeDensityError,
    integrate,
    node,
    spans,
)

Density = Callable[[mpf], mpf]

_GUARD_DIGITS = 15
_MAX_LOST_BITS = 4096
# mpmath keeps its working precision in one global.
_PRECISION_LOCK = threading.RLock()


@dataclass(frozen=True)
class Estimate:
    """The result of a quadrature.

    Attributes
    ----------
    value : mpmath.mpf
        The estimate, ``inf`` if the integral diverges.
    error : mpmath.mpf
        An estimate of the absolute error: the change on halving the step, plus the tails left
        out, plus rounding. It is not a rigorous enclosure.
    """

    value: mpf
    error: mpf

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        if mp.isinf(self.value):
            return "inf"
        return f"{mp.nstr(self.value, 15)} ± {mp.nstr(self.error, 2)}"


@contextmanager
def precision(dps: int) -> Iterator[None]:
    """Work with `dps` digits, keeping other threads that use this function from changing them."""
    with _PRECISION_LOCK, mp.workdps(dps):
        yield


def integral(function: Density, points: Iterable[mpf], dps: int = 30) -> Estimate:
    """Integrate a non-negative `function` that is smooth between `points`, to `dps` digits."""
    with precision(dps + _GUARD_DIGITS):
        (value,), (error,) = integrate(
            lambda x: [_density_value(function(x))], map(mp.convert, points), dps
        )
        return Estimate(value, error + _rounding(value, dps))


def divergence(
    first: Density, second: Density, points: Iterable[mpf], order: float = 1, dps: int = 30
) -> Estimate:
    """Compute the divergence K_order(first : second) by quadrature.

    Parameters
    ----------
    first, second : callable
        Densities that take and return ``mpf`` at the working precision.
    points : iterable of numbers
        The ends of the range, which may be infinite, and every jump or kink between them.
    order : number
        The Rényi order; 1 gives Kullback-Leibler.
    dps : int
        The relative accuracy to aim at, in digits.

    Returns
    -------
    Estimate
        Any mass that either density is found to lack or exceed is counted in the error.
    """
    _check(order, dps)

    def terms(x: mpf) -> list[mpf]:
        return _terms(first(x), second(x), order)

    with precision(dps + _GUARD_DIGITS):
        ends = [mp.convert(point) for point in points]
        with mp.extraprec(_lost_bits(terms, ends, dps)):
            return _estimate(integrate(terms, ends, dps), order, dps)


def copula_divergence(
    density: Callable[[mpf, mpf], mpf],
    u_points: Iterable[mpf] = (),
    v_points: Callable[[mpf], Iterable[mpf]] = lambda u: (),
    order: float = 1,
    reverse: bool = False,
    dps: int = 15,
) -> Estimate:
    """Compute the divergence of a bivariate copula from independence by nested quadrature.

    Parameters
    ----------
    density : callable
        The copula density c(u, v).
    u_points : iterable of numbers
        The values of u inside (0, 1) at which the integral over v is not smooth.
    v_points : callable
        Given u, the values of v inside (0, 1) at which the density jumps or has a kink.
    order, dps
        As in `divergence`.
    reverse : bool
        Compute K(1 : c) and not K(c : 1).
    """
    pair = [density, lambda u, v: mp.one]
    first, second = reversed(pair) if reverse else pair
    return joint_divergence(
        first, second, [0, 1, *u_points], lambda u: [0, 1, *v_points(u)], order, dps
    )


def joint_divergence(
    first: Callable[[mpf, mpf], mpf],
    second: Callable[[mpf, mpf], mpf],
    u_points: Iterable[mpf],
    v_points: Callable[[mpf], Iterable[mpf]],
    order: float = 1,
    dps: int = 15,
) -> Estimate:
    """Compute the divergence of two bivariate densities by nested quadrature.

    The points are as in `copula_divergence`, but include the ends of each range.
    """
    _check(order, dps)

    def terms(u: mpf, v: mpf) -> list[mpf]:
        return _terms(first(u, v), second(u, v), order)

    def ends(points: Iterable[mpf]) -> list[mpf]:
        return list(map(mp.convert, points))

    worst = mp.zero  # The largest relative error of an inner integral.

    def section(u: mpf) -> list[mpf]:
        nonlocal worst
        values, errors = integrate(partial(terms, u), ends(v_points(u)), dps)
        if mp.inf in values:
            raise _DivergentSectionError
        worst = max([worst, *(e / v for e, v in zip(errors, values, strict=True) if v)])
        return values

    with precision(dps + _GUARD_DIGITS):
        u = mpf(0.3)
        with mp.extraprec(_lost_bits(partial(terms, u), ends(v_points(u)), dps)):
            try:
                # Each outer node costs an integral, so tails are extrapolated sooner.
                values, errors = integrate(section, ends(u_points), dps, depth=60 + 8 * dps)
            except _DivergentSectionError:
                return Estimate(mp.inf, mp.zero)
            errors = [e + worst * v for v, e in zip(values, errors, strict=True)]
            return _estimate(Integrals(values, errors), order, dps)


class _DivergentSectionError(Exception):
    """An inner integral diverges, which settles the outer one."""


def _check(order: float, dps: int) -> None:
    if not 0 < order < mp.inf:
        raise ValueError(f"order must be a positive finite number, not {order}")
    if dps < 1:
        raise ValueError(f"dps must be at least 1, not {dps}")


def _terms(first: mpf, second: mpf, order: float) -> list[mpf]:
    """Return both densities, first^q second^(1-q), and the excess.

    The excess is (first^q second^(1-q) - q first - (1-q) second) / (q-1), or its limit at q = 1.
    It is never negative, so its integral, (M - 1) / (q - 1), is free of cancellation.
    """
    q, first, second = mp.convert(order), _density_value(first), _density_value(second)
    if not first:
        return [first, second, mp.zero, second]
    if not second:
        tail = [mp.zero, q * first / (1 - q)] if q < 1 else [mp.inf, mp.inf]
        return [first, second, *tail]
    log_ratio = mp.log(first / second)
    if not log_ratio or 2 * mp.mag(log_ratio) < 16 - mp.prec:
        return [first, second, first, mp.zero]  # The excess is below the rounding error.
    if q == 1:
        return [first, second, first, abs(first * log_ratio - first + second)]
    product = second * mp.exp(q * log_ratio)
    return [first, second, product, abs((product - q * first - (1 - q) * second) / (q - 1))]


def _density_value(value: mpf) -> mpf:
    value = mp.convert(value)
    if not isinstance(value, mpf) or not value >= 0:
        raise NegativeDensityError(f"a density took the value {mp.nstr(value)}")
    return value


def _lost_bits(terms: Integrand, ends: Sequence[mpf], dps: int) -> int:
    """Find how many more bits `terms` needs, by raising the precision until its values settle."""
    tolerance = mpf(10) ** -(dps + 6)
    with mp.extraprec(_MAX_LOST_BITS):
        probes = [node(lower, upper, s)[0] for lower, upper in spans(ends) for s in (-0.9, 0.4)]

    def evaluate(bits: int) -> list[mpf]:
        with mp.extraprec(bits):
            try:
                return [value for x in probes for value in terms(x)]
            except (ZeroDivisionError, NegativeDensityError):
                if bits == _MAX_LOST_BITS:
                    raise
                return [mp.nan] * 4 * len(probes)

    def agree(rough: list[mpf], fine: list[mpf]) -> bool:
        pairs = zip(rough, fine, strict=True)
        return all(a == b or abs(a - b) <= tolerance * b < mp.inf for a, b in pairs)

    bits = 0
    while bits < _MAX_LOST_BITS:
        rough, more = evaluate(bits), max(64, 2 * bits)
        # A zero may be total cancellation, which only the highest precision would expose.
        if agree(rough, evaluate(more if all(rough) else _MAX_LOST_BITS)):
            break
        bits = more
    return bits


def _rounding(value: mpf, dps: int) -> mpf:
    return value * mpf(10) ** -(dps + 2) if mp.isfinite(value) else mp.zero


def _estimate(integrals: Integrals, order: float, dps: int) -> Estimate:
    first_mass, second_mass, moment, excess = integrals.values
    *_, moment_error, excess_error = integrals.errors
    shift = mp.convert(order) - 1
    if mp.isinf(excess) or not moment:
        return Estimate(mp.inf, mp.zero)
    if not shift:
        value, error = excess, excess_error
    elif moment < 0.5:
        value, error = mp.log(moment) / shift, moment_error / moment / abs(shift)
    else:
        value, error = mp.log1p(shift * excess) / shift, excess_error / moment
    missing = abs(first_mass - 1) + abs(second_mass - 1)
    return Estimate(value, error + missing * value + _rounding(value, dps))
