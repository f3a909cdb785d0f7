"""Integrate two densities and the terms of their divergence over panels of 24 nodes.

The excess is (p^q r^(1-q) - q p - (1-q) r) / (q - 1), or its limit at q = 1. It is never negative,
so its integral keeps its relative accuracy when p is close to r. Far from that, the product itself
is used, on a scale of its own in each panel.
"""

from libc.math cimport INFINITY, copysign, exp, fabs, ilogb, isnan, log, rint, sqrt

import numpy as np

from symdiv.divergence.pairs._laws cimport remainder
from symdiv.divergence.pairs.rules import DEEPEST_LEVEL, integer_rule, interval_rule
from symdiv.kernels import ACTIVE
from symdiv.kernels._families cimport vector_exp

cdef double[:, ::1] DIRECT = np.outer([0, 1 / <double>NODES, 0, 0], np.ones(NODES))
DIRECT.base[0] = np.arange(NODES) / NODES


cdef inline double times(double size, double error) noexcept:
    return size * error if size and error else 0


cdef class Integrand:
    """The terms for one member of two laws, or for the Jensen-Shannon divergence within one.

    `distinct` records whether the two densities were seen to differ by more than rounding, and
    `infinite` whether the first was positive where the second was zero, at an order of 1 or more.
    """

    def __init__(self, Law first not None, Law second):
        self.inner = second is None
        self.first, self.second = first, first if self.inner else second
        self.analytic = first.analytic and self.second.analytic
        self.exp, self.lobatto = vector_exp(ACTIVE.name), interval_rule()

    cdef void place(self, const Ray *ray, int start, int count) noexcept:
        """Turn the coordinates in `u` into points, with the logarithm of each one's Jacobian."""
        cdef double log_width = log(fabs(ray.width))
        cdef double *offset = &self.x.offset[start]
        cdef const double *u = &self.u[start]
        for k in range(count):
            self.x.anchor[start + k], offset[k] = ray.anchor, -u[k] if ray.chart == INWARD else u[k]
            self.jacobian[start + k] = 0 if ray.chart == INTEGERS else log_width + offset[k]
        if ray.chart != INTEGERS:
            self.exp(offset, offset, count)
        for k in range(count):
            if ray.chart == INTEGERS:
                offset[k] = copysign(offset[k], ray.width)
            else:
                offset[k] = ray.width * (offset[k] - (ray.chart == OUTWARD))
        self.x.count = start + count

    cdef int sample(self) except -1:
        """Fill `logs` with those of p, r and the product, Jacobian included, and `ratio`."""
        cdef double q = self.order, p, r
        self.first.evaluate(self.member, &self.x, self.fine, &self.p)
        if self.inner:
            self.r = self.p
        else:
            self.second.evaluate(self.member, &self.x, self.fine, &self.r)
        for k in range(self.x.count):
            p = self.logs[0][k] = self.p.high[k] + self.p.low[k] + self.jacobian[k]
            r = self.logs[1][k] = self.r.high[k] + self.r.low[k] + self.jacobian[k]
            self.ratio[k] = (self.p.high[k] - self.r.high[k]) + (self.p.low[k] - self.r.low[k])
            if p == -INFINITY or q == 1:
                self.logs[2][k] = p
            else:
                self.logs[2][k] = q * p + (1 - q) * r if q < 2 else p + (q - 1) * self.ratio[k]
        if self.inner:  # It stands in for the ratio, whose square also gives a small excess.
            self.first.spread(self.member, &self.p, self.x.count, self.ratio)
        return 0

    cdef bint is_usable(self, int k) noexcept:
        """Whether what an underflow at node `k` hides is known to be small."""
        cdef bint p_lost = self.p.high[k] == -INFINITY and self.p.error[k] > 0
        cdef bint r_lost = self.r.high[k] == -INFINITY and self.r.error[k] > 0
        if isnan(self.p.high[k]) or isnan(self.r.high[k]):
            return False
        if r_lost and self.order >= 1:
            return self.p.high[k] == -INFINITY and not p_lost
        if not (p_lost or r_lost) or self.order == 1:
            return True
        p = self.first.floor if p_lost else self.p.high[k]
        r = self.second.floor if r_lost else self.r.high[k]
        return self.order * p + (1 - self.order) * r + self.jacobian[k] < -70

    cdef const double *rule(self, const Panel *panel) except NULL:
        cdef const double[:, ::1] rule
        if panel.ray.chart != INTEGERS:
            return &self.lobatto[0, 0]
        if panel.stop - panel.start <= NODES:
            return &DIRECT[0, 0]
        rule = integer_rule(min(ilogb((panel.stop - panel.start) / NODES), DEEPEST_LEVEL))
        return &rule[0, 0]  # which the cache keeps alive

    cdef int integrate(self, Panel *panels, Py_ssize_t count) except -1:
        """Fill in the sums of `count` panels."""
        cdef const double *rules[BATCH]
        cdef Panel *panel
        cdef double length
        cdef int batch, j, k
        while count:
            batch = min(count, <Py_ssize_t>BATCH)
            for j in range(batch):
                panel = &panels[j]
                rules[j], length = self.rule(panel), panel.stop - panel.start
                for k in range(NODES):
                    if panel.ray.chart == INTEGERS:
                        self.u[j * NODES + k] = panel.start + rint(max(length, NODES) * rules[j][k])
                    else:
                        self.u[j * NODES + k] = panel.start + length * rules[j][k]
                self.place(&panel.ray, j * NODES, NODES)
            self.sample()
            for j in range(batch):
                self.add_up(&panels[j], j * NODES, rules[j])
            panels, count = panels + batch, count - batch
        return 0

    cdef void add_up(self, Panel *panel, int start, const double *rule) noexcept:
        cdef double q = self.order, length = panel.stop - panel.start
        cdef int count = NODES, top = start, j, k, part
        cdef double terms[PARTS][NODES]
        cdef double noise[PARTS]
        cdef double *logs = self.logs[2]
        cdef double p, r, m, ratio, p_error, r_error, scale = 1, total, odd, even, error

        if panel.ray.chart == INTEGERS and length <= NODES:
            count, length = <int>length, NODES
        self.exp(&self.logs[0][start], terms[FIRST], count)
        self.exp(&self.logs[1][start], terms[SECOND], count)
        panel.log_scale, panel.drop = 0, INFINITY
        if q != 1:
            for k in range(start, start + count):
                top = k if logs[top] < logs[k] < INFINITY or not logs[top] < INFINITY else top
            panel.log_scale = logs[top] if fabs(logs[top]) < INFINITY else -INFINITY
            j, k = max(top - 1, start), min(top + 1, start + count - 1)
            panel.drop = logs[top] - min(logs[j], logs[k])
            for j in range(count):
                terms[PRODUCT][j] = logs[start + j] - max(panel.log_scale, -1e308)
            self.exp(terms[PRODUCT], terms[PRODUCT], count)
            scale = exp(panel.log_scale)

        noise[:] = [0, 0, 0, 0]
        for j in range(count):
            k, p, r = start + j, terms[FIRST][j], terms[SECOND][j]
            ratio, p_error, r_error = self.ratio[k], self.p.error[k], self.r.error[k]
            if q == 1:
                terms[PRODUCT][j] = 0
            if not fabs(ratio) < INFINITY:
                if not self.is_usable(k):
                    if not (p < 1e-35 and r < 1e-35) and not (p < 1e-35 and q >= 1 and r >= 0):
                        noise[EXCESS] = noise[PRODUCT] = INFINITY
                elif ratio == INFINITY and q >= 1:
                    self.infinite = True
                self.distinct |= p + r > 0
                terms[FIRST][j], terms[SECOND][j] = p if p > 0 else 0, r if r > 0 else 0
                terms[EXCESS][j], terms[PRODUCT][j] = terms[SECOND][j], 0
                if q < 1:
                    terms[EXCESS][j] += q / (1 - q) * terms[FIRST][j]
                continue
            m = p if q == 1 else terms[PRODUCT][j] * scale
            if self.inner:
                terms[EXCESS][j] = p * ratio * ratio / 2
            elif q < 1:
                terms[EXCESS][j] = remainder(-q * ratio, m, r)
                terms[EXCESS][j] += q / (1 - q) * remainder((1 - q) * ratio, m, p)
            else:
                terms[EXCESS][j] = remainder(-ratio, p, r)
                if q > 1:
                    terms[EXCESS][j] += remainder((q - 1) * ratio, p, m) / (q - 1)
            self.distinct |= fabs(ratio) > p_error + r_error
            total = rule[NODES + j]
            noise[FIRST] += total * times(p, p_error)
            noise[SECOND] += total * times(r, r_error)
            noise[PRODUCT] += total * times(terms[PRODUCT][j], q * p_error + fabs(1 - q) * r_error)
            error = fabs(ratio) if fabs((q - 1) * ratio) < 1 else 1 / fabs(q - 1)
            noise[EXCESS] += total * (
                times(q * max(m, p) * (error + min(p_error + r_error, 1.0)), p_error)
                + times(fabs(r - m) + times(r, min(r_error, 1.0)), r_error)
            )

        for part in range(PARTS):
            total = odd = even = 0
            for j in range(count):
                total += rule[NODES + j] * terms[part][j]
                even += rule[2 * NODES + j] * terms[part][j]
                odd += rule[3 * NODES + j] * terms[part][j]
            error = fabs(even) + fabs(odd)
            if self.analytic and panel.ray.chart != INTEGERS and error < total:
                error *= sqrt(error / total)  # The rule is exact to twice the degree of those two.
            panel.sums[part], panel.errors[part] = length * total, length * error
            panel.noise[part] = length * fabs(noise[part])
        if panel.ray.chart == INTEGERS:
            panel.final = length <= NODES
        else:
            panel.final = length < 1e-14 * panel.stop or length < 1e-200
