"""Double-exponential quadrature of several non-negative functions at once.

``mpmath.quad`` aims at an absolute error and does not recognise a divergent integral. Here the
error is relative, each tail is followed until it has decayed or clearly will not, and the step is
halved only where an integrand has weight, so that a narrow peak far from the origin is found.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mpmath import mp, mpf

Integrand = Callable[[mpf], Sequence[mpf]]

_FIRST_STEP = 0.5
_MAX_NODES = 6000
_MAX_EXTRA_BITS = 4096
# Tails are followed at least this far, in case an integrand rises again.
_MIN_REACH = 2.5


class NegativeDensityError(ValueError):
    """An integrand was negative or not real."""


class Integrals(NamedTuple):
    """The integral of each component, and an estimate of its absolute error."""

    values: list[mpf]
    errors: list[mpf]


def integrate(
    function: Integrand, points: Iterable[mpf], dps: int, depth: float = 1e43
) -> Integrals:
    """Integrate a vector of non-negative functions that are smooth between `points`.

    The caller's working precision must exceed `dps` digits by whatever `function` loses. No node
    comes closer to an end than about exp(-`depth`).
    """
    parts = [_Interval(function, *span, dps, depth).integrate() for span in spans(points)]
    values, errors = zip(*parts, strict=True)
    return Integrals(_totals(values), _totals(errors))


def spans(points: Iterable[mpf]) -> list[tuple[mpf, mpf]]:
    """Return the intervals between `points`, none of them infinite at both ends."""
    ends = sorted(set(points))
    if len(ends) < 2:
        raise ValueError("the range of integration needs two distinct end points")
    if ends == [-mp.inf, mp.inf]:
        ends.insert(1, mp.zero)
    return list(pairwise(ends))


def node(lower: mpf, upper: mpf, s: float) -> tuple[mpf, mpf]:
    """Map the real line onto an interval; return the image of `s` and the map's derivative.

    Up to a constant, sinh(s) is the log-odds of the position in a bounded interval, and the log
    of the distance from the end of a half-line.
    """
    bounded = not (mp.isinf(lower) or mp.isinf(upper))
    distance, slope = _standard_node(s, bounded, mp.prec)
    if not bounded:
        return (lower + distance if mp.isinf(upper) else upper - distance), slope
    width = upper - lower
    return (lower + width * distance if s < 0 else upper - width * distance), width * slope


@lru_cache(maxsize=8192)
def _standard_node(s: float, bounded: bool, _precision: int) -> tuple[mpf, mpf]:
    y = mp.sinh(s) + 0.1  # The offset avoids round values, where a formula may be 0/0.
    if not bounded:
        return mp.exp(y), mp.exp(y) * mp.cosh(s)
    odds = mp.exp(y if s < 0 else -y)
    return odds / (1 + odds), odds / (1 + odds) ** 2 * mp.cosh(s)


def _totals(rows: Iterable[Sequence[mpf]]) -> list[mpf]:
    return [mp.fsum(column) for column in zip(*rows, strict=True)]


class _Interval:
    """The trapezoidal rule on one interval, in the coordinate s of `node`."""

    def __init__(self, function: Integrand, lower: mpf, upper: mpf, dps: int, depth: float) -> None:
        self.function, self.lower, self.upper = function, lower, upper
        self.tolerance, self.reach = mpf(10) ** -dps, math.asinh(depth)
        # The bits that the integrand was found to lose, out to each node of the first pass.
        self.lost = {0.0: 0}
        self.samples = {0.0: self._sample(0.0, 0)}

    def integrate(self) -> Integrals:
        (left, left_tail), (right, right_tail) = self._follow_tail(-1), self._follow_tail(1)
        tails = _totals([left_tail, right_tail])
        step = _FIRST_STEP
        values, errors, earlier = self._sum(step), list(tails), tails
        unsettled = [k for k, tail in enumerate(tails) if mp.isfinite(tail)]
        while unsettled and len(self.samples) < _MAX_NODES and step > 2**-45:
            step /= 2
            new = {s + side for s in self._weighty(unsettled) for side in (-step, step)}
            self.samples |= {s: self._refine(s) for s in sorted(new) if left < s < right}
            sums, earlier = self._sum(step), list(errors)
            for k in unsettled:
                values[k], errors[k] = sums[k], abs(sums[k] - values[k]) + tails[k]
            unsettled = [
                k for k in unsettled if errors[k] > self.tolerance * values[k] + 2 * tails[k]
            ]
        for k in unsettled:  # Convergence is erratic, so one small change may be luck.
            errors[k] = 2 * (errors[k] + earlier[k])
        return Integrals(
            [value if mp.isfinite(e) else mp.inf for value, e in zip(values, errors, strict=True)],
            [error if mp.isfinite(error) else mp.zero for error in errors],
        )

    def _sum(self, step: float) -> list[mpf]:
        return [step * total for total in _totals(self.samples.values())]

    def _weighty(self, components: Sequence[int]) -> list[float]:
        """Return the nodes at which some component is not negligible."""
        rows = self.samples.values()
        floors = {k: max(row[k] for row in rows) * self.tolerance / 10_000 for k in components}
        return [s for s, row in self.samples.items() if any(row[k] > floors[k] for k in floors)]

    def _end(self, s: float) -> mpf:
        """Return the end of the interval that is approached on this side of s = 0."""
        return self.lower if (s < 0) != mp.isinf(self.lower) else self.upper

    def _sample(self, s: float, lost: int) -> list[mpf]:
        # Further bits keep a node distinct from the finite end that it is approaching.
        near = 1.5 * abs(math.sinh(s)) if mp.isfinite(self._end(s)) else 0
        with mp.extraprec(lost + int(min(near, _MAX_EXTRA_BITS)) // 32 * 32):
            x, weight = node(self.lower, self.upper, s)
            return [weight * value for value in self.function(x)]

    def _refine(self, s: float) -> list[mpf]:
        outer = math.copysign(math.ceil(abs(s) / _FIRST_STEP) * _FIRST_STEP, s)
        return self._sample(s, self.lost[outer])

    def _follow_tail(self, direction: int) -> tuple[float, list[mpf]]:
        """Sample outwards; return the last node and the weight beyond it, inf if it diverges."""
        s, peaks = 0.0, [max(column) for column in zip(*self.samples.values(), strict=True)]
        while (last := self._next_sample(s, direction)) is not None:
            before, s = self.samples[s], s + direction * _FIRST_STEP
            self.samples[s], peaks = last, list(map(max, peaks, last))
            decayed = [
                mp.isinf(peak) or (now <= then and now <= peak * self.tolerance / 10_000)
                for now, then, peak in zip(last, before, peaks, strict=True)
            ]
            if all(decayed) and abs(s) >= _MIN_REACH:
                break
        tails = [
            mp.zero if done else self._remainder(s, s - direction * _FIRST_STEP, k)
            for k, done in enumerate(decayed)
        ]
        return s, [
            mp.inf if mp.isinf(peak) else tail for peak, tail in zip(peaks, tails, strict=True)
        ]

    def _next_sample(self, s: float, direction: int) -> list[mpf] | None:
        """Sample one step beyond `s`, unless the working precision cannot resolve that node."""
        row, target = self.samples[s], s + direction * _FIRST_STEP
        exponents = [abs(mp.mag(value)).bit_length() for value in row if 0 < value < mp.inf]
        extreme = min(exponents, default=0) > mp.prec // 2 or max(exponents, default=0) > 2000
        if abs(target) > self.reach or (s and extreme):
            return None
        end = self._end(target)
        if mp.isfinite(end) and end != 0 and 1.5 * abs(math.sinh(target)) > _MAX_EXTRA_BITS:
            return None
        # In a tail, a formula such as 1 + erf(x) cancels, at last to a false zero.
        lost, failure = self.lost[s], None
        while lost <= _MAX_EXTRA_BITS:
            more = max(64, 2 * lost)
            try:
                sample = self._sample(target, lost)
                if self._is_like(sample, row) and (
                    mp.isfinite(end) or self._agree(sample, self._sample(target, more))
                ):
                    self.lost[target] = lost
                    return sample
            except (ZeroDivisionError, NegativeDensityError) as error:
                failure = error
            else:
                failure = None
            lost = more
        if isinstance(failure, NegativeDensityError) and abs(target) < 2:
            raise failure
        if not s:
            raise ValueError("the integrand vanishes or is singular away from its break points")
        return None

    @staticmethod
    def _is_like(sample: Sequence[mpf], before: Sequence[mpf]) -> bool:
        pairs = zip(sample, before, strict=True)
        return all(0 < now < mp.inf for now, then in pairs if 0 < then < mp.inf)

    def _agree(self, rough: Sequence[mpf], fine: Sequence[mpf]) -> bool:
        slack = max((v for v in fine if v < mp.inf), default=0) * self.tolerance / 10_000
        return all(a == b or abs(a - b) <= slack for a, b in zip(rough, fine, strict=True))

    def _remainder(self, s: float, before: float, k: int) -> mpf:
        """Extrapolate an undecayed tail as a power of the distance to the end."""
        now, then = (self.samples[t][k] / mp.cosh(t) for t in (s, before))
        if now >= then * (1 - self.tolerance):
            return mp.inf
        rate = mp.log(then / now) / abs(mp.sinh(s) - mp.sinh(before))
        return 2 * now / rate + self.samples[s][k]
