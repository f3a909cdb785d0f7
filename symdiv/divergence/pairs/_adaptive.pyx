"""Cover two distributions with panels, and split the panels until their divergence settles.

Rays of panels run from each landmark, in coordinates that grow like the logarithm of the distance:
outward from a centre, and inward to the end of a support, where a density may be singular. A ray
without an end is probed as far as doubles reach, to see where it may be cut or that it diverges.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.math cimport (
    INFINITY, NAN, exp, expm1, fabs, floor, ilogb, ldexp, log, log1p, pow, rint,
)

from functools import partial

import numpy as np

from symdiv.divergence.pairs._panels cimport (
    EXCESS, FIRST, INTEGERS, INWARD, NODES, OUTWARD, PARTS, PRODUCT, SECOND, Integrand, Panel, Ray,
)
from symdiv.divergence.pairs.tails import beyond_reach

cdef enum:
    MOST_PANELS = 100_000

#: The work that one integral may take, in panels of 24 points.
MAX_PANELS = MOST_PANELS

cdef double NEGLIGIBLE = -38  # the logarithm of a term's share of its integral


cdef class Quadrature(Integrand):
    """The divergence between the members of two laws, one pair at a time."""

    cdef Panel *panels
    cdef Py_ssize_t count, done, capacity
    cdef bint discrete, failed
    cdef readonly bint exhausted
    cdef double tolerance
    cdef double sums[PARTS]
    cdef double errors[PARTS]
    cdef double noise[PARTS]
    cdef double log_scale

    def __dealloc__(self):
        PyMem_Free(self.panels)

    def run(self, orders, places, widths, bint discrete, double tolerance):
        """Return each pair's divergence and its error, which is NaN where nothing can be said.

        Each row of `places` has the landmarks of a pair in order. One whose entry in `widths` is
        zero is an end of a support, and may be infinite.
        """
        cdef const double[:] order = orders
        cdef const double[:, :] place = places, width = widths
        cdef double[:, ::1] result = np.empty((2, place.shape[0]))
        self.discrete, self.tolerance = discrete, tolerance
        for i in range(place.shape[0]):
            PyErr_CheckSignals()
            self.member, self.order = i, order[i]
            for fine in range(1 + self.analytic):
                self.fine = fine
                result[0, i], result[1, i] = self.divergence(place[i], width[i])
                if result[1, i] <= tolerance * result[0, i]:
                    break
        return result.base

    cdef (double, double) divergence(self, const double[:] place, const double[:] width) except *:
        cdef Py_ssize_t i = self.member
        cdef double q = self.order, value, error, missed
        if q >= 1 and (
            self.first.lower[i] < self.second.lower[i] or self.first.upper[i] > self.second.upper[i]
        ):
            return INFINITY, 0
        self.count = self.done = 0
        self.distinct = self.infinite = self.failed = self.exhausted = False

        self.plan(place, width)
        while not (self.infinite or self.failed):
            self.add_panels_up()
            if not self.split():
                break
            PyErr_CheckSignals()
        if self.infinite:
            return INFINITY, 0
        if self.failed:
            return NAN, NAN
        # A mass other than 1 shows that something was missed.
        missed = fabs(self.sums[FIRST] - 1) + fabs(self.sums[SECOND] - 1)
        if not missed < 0.01:
            return NAN, NAN
        if not self.distinct and (self.fine or not self.analytic):
            return 0, 0

        if self.part() == PRODUCT:
            if self.log_scale == -INFINITY:  # The supports do not meet.
                return INFINITY if self.noise[PRODUCT] == 0 else NAN, 0
            value = (self.log_scale + log(self.sums[PRODUCT])) / (q - 1)
            error = (self.errors[PRODUCT] + self.noise[PRODUCT]) / self.sums[PRODUCT] / fabs(q - 1)
        else:
            value, error = self.sums[EXCESS], self.errors[EXCESS] + self.noise[EXCESS]
            if q != 1:
                error /= 1 + (q - 1) * value
                value = log1p((q - 1) * value) / (q - 1)
        return value, fabs(error) + fabs(value) * missed

    cdef int plan(self, const double[:] place, const double[:] width) except -1:
        """Lay the first panels between the landmarks, and then along the endless rays."""
        cdef Py_ssize_t count = place.shape[0], left, right
        for tails in range(2):
            left = 0
            for right in range(1, count):
                if place[right] == place[left]:
                    left = right if width[right] < width[left] else left
                elif not self.discrete or place[right] - place[left] >= NODES or (
                    place[left] == -INFINITY
                ):
                    self.cover(place, width, left, right, tails)
                    left = right
            if self.discrete and place[left] < INFINITY and not tails:
                self.add(Ray(INTEGERS, place[left], 1), 0, place[count - 1] - place[left] + 1)
            if not tails:
                self.add_panels_up()
        return 0

    cdef int cover(
        self, const double[:] place, const double[:] width, Py_ssize_t left, Py_ssize_t right,
        bint tails,
    ) except -1:
        """Cover the gap between two landmarks with a ray from each, or with their tails."""
        cdef double gap = place[right] - place[left], sign, anchor, step, share, start
        cdef Py_ssize_t k
        for side in range(2):
            k, sign = (right, -1) if side else (left, 1)
            anchor, step = place[k], INFINITY
            if not fabs(anchor) < INFINITY:
                continue
            for j in range(place.shape[0]):  # A ray starts as finely as anything near it varies.
                if width[j] > 0 or (place[j] != anchor and not self.discrete):
                    step = min(step, width[j] + fabs(place[j] - anchor))
            if self.discrete:  # The right landmark's own integer belongs to the next gap.
                step = max(step, 1.0) if step < INFINITY else 1
                share = floor(gap / 2) if side else gap - floor(gap / 2)
                ray = Ray(INTEGERS, anchor - side, sign * step)
                if tails and gap == INFINITY:
                    self.follow(ray, self.first_length(step))
                elif not tails:
                    self.tile(ray, 0, share if gap < INFINITY else self.first_length(step))
                continue
            start = 0
            if width[k] == 0:
                ray = Ray(INWARD, anchor, sign * (gap / 2 if gap < INFINITY else step))
                self.follow(ray, 1) if tails else self.add(ray, 0, 1)
                start = log(2)
            ray = Ray(OUTWARD, anchor, sign * step)
            if gap == INFINITY:
                self.follow(ray, 1) if tails else self.add(ray, start, 1)
            elif width[k] > 0 and not tails:
                self.tile(ray, 0, log1p(gap / 2 / step))
        return 0

    cdef double first_length(self, double step) noexcept:
        return ldexp(NODES, max(ilogb(2 * step / NODES), 0))

    cdef int tile(self, Ray ray, double start, double stop) except -1:
        """Add panels that double in length."""
        cdef double length, longest = 96 if self.analytic else 3072  # to be summed term by term
        while start < stop and not self.failed:
            if ray.chart != INTEGERS:
                length = max(start, 1.0)
                length = stop - start if stop - start < 1.5 * length else length
            else:
                length = min(max(start, self.first_length(fabs(ray.width))), stop - start)
                if length > longest:
                    length = ldexp(NODES, ilogb(length / NODES))
                else:
                    length = min(length, NODES)
            self.add(ray, start, start + length)
            if start + length == start:
                break
            start += length
        return 0

    cdef int add(self, Ray ray, double start, double stop) except -1:
        if self.count == MOST_PANELS:
            self.failed = self.exhausted = True
            return 0
        if self.count == self.capacity:
            panels = <Panel *>PyMem_Realloc(self.panels, (2 * self.count + 64) * sizeof(Panel))
            if panels == NULL:
                raise MemoryError
            self.panels, self.capacity = panels, 2 * self.count + 64
        self.panels[self.count].ray = ray
        self.panels[self.count].start, self.panels[self.count].stop = start, stop
        self.count += 1
        return 0

    cdef int probe(self, Ray ray, const double *u) except -1:
        """Sample a ray at 24 distances, given as logarithms. Count the first that are usable."""
        for k in range(NODES):
            self.u[k] = rint(fabs(ray.width) * expm1(u[k])) if ray.chart == INTEGERS else u[k]
        self.place(&ray, 0, NODES)
        for k in range(NODES if ray.chart == INTEGERS else 0):
            self.jacobian[k] = log(self.u[k] + fabs(ray.width))
        self.sample()
        for k in range(NODES):
            if not self.is_usable(k):
                return k
            self.infinite |= self.order >= 1 and self.ratio[k] == INFINITY
        return NODES

    cdef int follow(self, Ray ray, double start) except -1:
        """Add panels from `start` for as long as a ray matters, or find that it diverges."""
        cdef double u[NODES]
        cdef double width = fabs(ray.width), stop = start, reach, growth
        cdef int usable, last = -1, k
        if ray.chart == INTEGERS and self.analytic and self.order <= 1 and start == NODES:
            # Small counts fade within a few panels, and such a sum cannot diverge further out.
            for _ in range(3):
                if self.has_faded(ray, start):
                    return 0
                self.add(ray, start, start + NODES)
                self.add_panels_up()
                start = stop = start + NODES
        if ray.chart == INWARD:
            reach = min(log(width), 0) + 660
        elif ray.chart == INTEGERS and not self.analytic:
            reach = max(log(1e11 / width), 4)  # Mass functions are seldom accurate further out.
        else:
            reach = 340 - max(log(width), 0) / 2
        u[0] = log1p(start / width) if ray.chart == INTEGERS else start
        growth = pow(max(reach / u[0], 2), 1.0 / (NODES - 1))
        for k in range(1, NODES):
            u[k] = u[k - 1] * growth

        usable = self.probe(ray, u)
        for k in range(usable):
            last = k if self.matters(k) else last
        if self.infinite or self.is_overtaken(u, usable):
            self.infinite = True
        elif not usable and self.order == 1 and self.logs[0][0] < 2 * NEGLIGIBLE:
            pass  # The first density has faded already.
        elif last + 1 < usable:
            stop = self.u[last + 1]
            self.tile(ray, start, stop)
        else:
            self.extrapolate(ray, start, u[max(usable - 1, 0)], u[min(usable, NODES - 1)])
        return 0

    cdef bint has_faded(self, Ray ray, double stop) noexcept:
        """Whether the last sample is the one before `stop`, is negligible, and is falling fast."""
        cdef int k = self.x.count - 1
        if self.x.anchor[k] != ray.anchor or self.x.offset[k] != stop - 1 or self.matters(k):
            return False
        for side in range(2):
            if not self.logs[side][k] <= self.logs[side][k - 1] - 0.1:
                return False
        return True

    cdef bint matters(self, int k) noexcept:
        cdef double p = self.logs[0][k], r = self.logs[1][k], m = self.logs[2][k]
        cdef double ratio = fabs(self.ratio[k]), level = max(p, r, m)
        if max(p, r) > NEGLIGIBLE:
            return True
        if self.order != 1 and m > self.log_scale + NEGLIGIBLE:
            return True
        if ratio < 1:
            level += 2 * log(ratio)
        elif ratio < INFINITY:
            level = max(level, p + log(ratio))
        return self.sums[EXCESS] > 0 and level > log(self.sums[EXCESS]) + NEGLIGIBLE

    cdef bint is_overtaken(self, const double *u, int usable) noexcept:
        """Whether, far out, what raises the integrand gains without limit on what lowers it."""
        cdef double q = self.order, share, before = 0, slope, steepest = 0, gain
        if q < 1 or usable < 3:
            return False
        # Unless the loss dwarfs every power of u, a share with a limit may speed up for a while.
        cdef int start = usable - (3 if -self.logs[0][usable - 3] > 1e30 else 6)
        if start < 0 or (usable - start == 6 and not (u[start] > 50 and -self.logs[0][start] > 20)):
            return False
        for k in range(start, usable):
            gain = log(-self.logs[1][k]) if q == 1 else (1 - q) * self.logs[1][k]
            share = gain / (-q * self.logs[0][k])
            if k > start:
                slope = (share - before) / (u[k] - u[k - 1])
                if not (share > before * (1 + 1e-9) and slope > 0.95 * steepest):
                    return False
                steepest = max(slope, steepest)
            before = share
        return True

    def _probe(self, Ray ray, const double[::1] u):
        usable = self.probe(ray, &u[0])
        for k in range(usable if self.inner else 0):  # The excess takes the second density's place.
            self.logs[1][k] += log(self.ratio[k] * self.ratio[k] / 2)
        return np.array([<double[:NODES]>self.logs[0], <double[:NODES]>self.logs[1]])[:, :usable]

    cdef int extrapolate(self, Ray ray, double start, double usable, double lost) except -1:
        """Integrate a ray as far as it can be evaluated, and estimate the rest."""
        cdef Panel *rest
        cdef double stop
        tail = beyond_reach(partial(self._probe, ray), usable, lost, self.order)
        if tail is None or tail.diverges:
            self.failed, self.infinite = tail is None, self.infinite or tail is not None
            return 0
        stop = rint(fabs(ray.width) * expm1(tail.reach)) if ray.chart == INTEGERS else tail.reach
        self.tile(ray, start, stop)
        self.add_panels_up()
        self.add(ray, stop, INFINITY)
        rest, self.done = &self.panels[self.count - 1], self.count
        for part in range(PARTS):
            rest.sums[part], rest.noise[part] = tail.sums[part], tail.errors[part]
            rest.errors[part] = 0
        if self.inner:
            rest.sums[EXCESS], rest.noise[EXCESS] = rest.sums[SECOND], rest.noise[SECOND]
            rest.sums[SECOND], rest.noise[SECOND] = rest.sums[FIRST], rest.noise[FIRST]
        rest.log_scale, rest.drop, rest.final = tail.log_scale, INFINITY, True
        return 0

    cdef int add_panels_up(self) except -1:
        """Integrate the new panels, and total all of them."""
        cdef Panel *panel
        cdef double factor
        self.integrate(self.panels + self.done, self.count - self.done)
        self.done, self.log_scale = self.count, -INFINITY
        for j in range(self.count):
            self.log_scale = max(self.log_scale, self.panels[j].log_scale)
        for part in range(PARTS):
            self.sums[part] = self.errors[part] = self.noise[part] = 0
            for j in range(self.count):
                panel = &self.panels[j]
                factor = self.weight(panel) if part == PRODUCT else 1
                self.sums[part] += factor * panel.sums[part]
                self.errors[part] += factor * panel.errors[part]
                noise = panel.noise[part]
                self.noise[part] += factor * noise if noise < INFINITY else INFINITY
        return 0

    cdef inline double weight(self, const Panel *panel) noexcept:
        return 1 if panel.log_scale == self.log_scale else exp(panel.log_scale - self.log_scale)

    cdef int part(self) noexcept:
        """Return the integral from which the divergence follows without cancellation."""
        if self.order == 1 or fabs(self.log_scale + log(self.sums[PRODUCT])) < 0.7:
            return EXCESS
        return PRODUCT

    cdef bint split(self) except -1:
        """Halve each panel whose error is over its share, and return whether there was one."""
        cdef double allowed[PARTS]
        cdef double target = self.tolerance / 16, error, middle
        cdef Py_ssize_t count = self.count, kept = 0, j
        cdef int main = self.part(), part
        cdef Panel panel
        cdef bint coarse, flat, noisy
        for part in range(PARTS):
            allowed[part] = target * self.sums[part]
            if part != PRODUCT:
                allowed[part] = max(allowed[part], 4 * self.noise[part])
            if part >= EXCESS and part != main or not self.errors[part] > allowed[part]:
                allowed[part] = INFINITY
        for j in range(count):
            panel, coarse = self.panels[j], False
            for part in range(PARTS):
                error = panel.errors[part]
                if part == PRODUCT:
                    # Only the logarithm of the product counts, which may be huge and noisy.
                    flat = panel.drop < target * fabs(self.log_scale)
                    noisy = error < 4 * panel.noise[part] < 1e-3 * panel.sums[part]
                    error *= 0 if flat or noisy else self.weight(&panel)
                coarse |= error > allowed[part] / count
            if coarse and not panel.final:
                middle = (panel.start + panel.stop) / 2
                self.halve(panel.ray, panel.start, middle)
                self.halve(panel.ray, middle, panel.stop)
            else:
                self.panels[kept] = panel
                kept += 1
        for j in range(count, self.count):
            self.panels[kept + j - count] = self.panels[j]
        self.done, self.count = kept, kept + self.count - count
        return kept < count

    cdef int halve(self, Ray ray, double start, double stop) except -1:
        if ray.chart == INTEGERS and stop - start <= 96:
            return self.tile(ray, start, stop)
        return self.add(ray, start, stop)
