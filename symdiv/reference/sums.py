"""Kullback-Leibler and Rényi divergences of mass functions on the integers."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from mpmath import mp, mpf

from symdiv.reference.divergences import Density, Estimate, _check, _estimate, _terms, precision
from symdiv.reference.quadrature import Integrals

_GUARD_DIGITS = 50  # enough for the excess of two masses whose parameters are adjacent doubles


def discrete_divergence(
    first: Density,
    second: Density,
    points: Sequence[float],
    order: float = 1,
    dps: int = 30,
    limit: int = 200_000,
) -> Estimate:
    """Compute the divergence K_order(first : second) by summation.

    Parameters
    ----------
    first, second : callable
        Mass functions that take and return ``mpf`` at the working precision.
    points : sequence of numbers
        In order, the ends of the range, which may be infinite, and a count near each mode.
    order, dps
        As in `divergence`.
    limit : int
        The most terms to add. If they are too few, the error is infinite.
    """
    _check(order, dps)
    with precision(dps + _GUARD_DIGITS):
        totals, rest, work = [mp.zero] * 4, [mp.zero] * 4, count()
        small = mpf(10) ** (-dps - 8)

        def add(counts: Iterator[int], may_stop: bool) -> int | None:
            """Add terms until they have all faded, and return the count at which they had."""
            before = None
            for k in counts:
                now = _terms(first(mpf(k)), second(mpf(k)), order)
                totals[:] = [total + term for total, term in zip(totals, now, strict=True)]
                if next(work) > limit or mp.inf in now:
                    raise StopIteration
                if before and may_stop:
                    tails = list(map(_geometric_tail, before, now))
                    if all(t <= small * total for t, total in zip(tails, totals, strict=True)):
                        rest[:] = [error + tail for error, tail in zip(rest, tails, strict=True)]
                        return k
                before = now
            return None

        places = sorted(set(points))
        try:
            add((int(place) for place in places if mp.isfinite(place)), False)
            for left, right in pairwise(places):
                if mp.isinf(left) or mp.isinf(right):
                    add(count(int(right) - 1, -1) if mp.isinf(left) else count(int(left) + 1), True)
                    continue
                # The product of the masses may peak anywhere between their modes.
                reached = add(iter(range(int(left) + 1, int(right))), order == 1)
                if reached is not None:
                    add(iter(range(int(right) - 1, reached, -1)), True)
        except StopIteration:
            return Estimate(mp.inf, mp.zero) if mp.inf in totals else Estimate(mp.nan, mp.inf)
        return _estimate(Integrals(totals, rest), order, dps)


def _geometric_tail(before: mpf, now: mpf) -> mpf:
    if not now:
        return now
    return now * now / (before - now) if now < before else mp.inf
