"""Sum smooth functions of η over a changing set of subjects, at a cost that ignores its size."""

import numpy as np

cimport cython
from libc.math cimport M_PI, NAN, cos, exp, fabs, floor, log, sin
from libc.string cimport memmove, memset

cdef enum:
    # The largest weight is kept within exp(±DRIFT), and none is let below exp(-DEPTH), so that the
    # cube of each is a normal double.
    DRIFT = 50
    DEPTH = 200

cdef double[NODES] POSITIONS, BARYCENTRIC
for _k in range(NODES):
    POSITIONS[_k] = (1 - cos(M_PI * (_k + 0.5) / NODES)) / 2
    BARYCENTRIC[_k] = (-1.0 if _k % 2 else 1.0) * sin(M_PI * (_k + 0.5) / NODES)


@cython.final
cdef class Panels:
    """Each subject is spread over the Chebyshev nodes of its panel of η, and sums run over nodes.

    Only panels that hold a subject exist, from the highest η down, so η may have any range. The
    nodes from `start` to `stop` are those whose weight matters at present.

    Each row has a panel (`homes`) and a place within it (`positions`), and each panel a number at
    risk (`counts`). Each node has `decays`, exp(scale - η), and `excesses`, what was cut from that
    exponent; `at_risk` and `tied`, the share of the subjects and in further rows that of each of
    their features; and `exposures`, `tied_exposures` and four rows of `scratch` for the caller.
    """

    def __init__(self, Py_ssize_t rows, Py_ssize_t features):
        self.positions, self.homes = np.empty(rows), np.empty(rows, np.intc)
        self.keys, self.features = np.empty(0), features
        self.reserve(16)

    cdef reserve(self, Py_ssize_t count):
        cdef Py_ssize_t size = count * NODES
        cdef double[::1] room = np.empty(size * (10 + 2 * self.features))
        self.room, self.keys = room, np.concatenate([self.keys, np.empty(count - len(self.keys))])
        self.counts = np.empty(count, np.intc)
        self.decays, self.excesses = &room[0], &room[size]
        self.exposures, self.tied_exposures = &room[2 * size], &room[3 * size]
        self.scratch, self.at_risk = &room[4 * size], &room[8 * size]
        self.tied = self.at_risk + size * (1 + self.features)

    cdef int place(self) except -1 nogil:
        """Turn `positions` from each row's η into its place. Return False if one is not finite."""
        cdef Py_ssize_t i, panel
        cdef double key
        cdef double *slot

        self.count = 0
        for i in range(self.positions.shape[0]):
            if not fabs(self.positions[i]) < 1e15:
                return False
            self.positions[i] /= -WIDTH
            key = floor(self.positions[i])
            panel = self.search(key)
            if panel == self.count or self.keys[panel] != key:
                if self.count == self.keys.shape[0]:
                    with gil:
                        self.reserve(2 * self.count)
                slot = &self.keys[panel]
                memmove(slot + 1, slot, (self.count - panel) * sizeof(key))
                self.keys[panel] = key
                self.count += 1
        for i in range(self.positions.shape[0]):
            key = floor(self.positions[i])
            self.homes[i] = self.search(key)
            self.positions[i] -= key
        self.nodes, self.start, self.scale = self.count * NODES, 0, NAN
        self.counts[:] = 0
        return True

    cdef Py_ssize_t search(self, double key) noexcept nogil:
        """Return how many panels lie above `key`."""
        cdef Py_ssize_t low = 0, size = self.count
        while size > 1:
            low += size // 2 if self.keys[low + size // 2 - 1] < key else 0
            size -= size // 2
        return low + 1 if size and self.keys[low] < key else low

    cdef Py_ssize_t interpolate(self, Py_ssize_t row, double *shares) noexcept nogil:
        """Store a subject's share of each node of its panel, and return the panel's first node."""
        cdef double total = 0, position = self.positions[row]
        for k in range(NODES):
            shares[k] = BARYCENTRIC[k] / (position - POSITIONS[k] + 1e-150)  # it may be on a node
        for k in range(NODES):
            total += shares[k]
        total = 1 / total
        for k in range(NODES):
            shares[k] *= total
        return self.homes[row] * NODES

    cdef void spread(
        self, Py_ssize_t row, double times, double *sums, const double **columns, Py_ssize_t p
    ) noexcept nogil:
        """Add a subject and its first `p` features to `sums`."""
        cdef double[NODES] shares
        cdef double factor
        sums += self.interpolate(row, shares)
        for j in range(p + 1):
            factor = times * columns[j - 1][row] if j else times
            for k in range(NODES):
                sums[j * self.nodes + k] += factor * shares[k]

    cdef double read(self, Py_ssize_t row, const double *values) noexcept nogil:
        """Return a function at a subject, given its values at the nodes."""
        cdef double[NODES] shares
        cdef double total = 0
        values += self.interpolate(row, shares)
        for k in range(NODES):
            total += shares[k] * values[k]
        return total

    cdef void enter(self, Py_ssize_t row) noexcept nogil:
        """Count a subject in. The exposures of a panel that was empty start from zero."""
        cdef Py_ssize_t panel = self.homes[row]
        if not self.counts[panel]:
            self.start = min(self.start, panel * NODES)
            memset(self.exposures + panel * NODES, 0, NODES * sizeof(double))
        self.counts[panel] += 1

    cdef void leave(self, Py_ssize_t row, Py_ssize_t p) noexcept nogil:
        """Count a subject out, and clear the rounding errors from a panel that is now empty."""
        cdef Py_ssize_t panel = self.homes[row]
        self.counts[panel] -= 1
        if not self.counts[panel]:
            for j in range(p + 1):
                memset(self.at_risk + j * self.nodes + panel * NODES, 0, NODES * sizeof(double))

    cdef double focus(self, double odds) noexcept nogil:
        """Bring the largest 1 / (decay + odds) near 1, and return the factor that odds take."""
        cdef double before = self.scale, top, exponent

        while not self.counts[self.start // NODES]:
            self.start += NODES
        if before == before and exp(-<double>DRIFT) < self.decays[self.start] + odds < exp(DRIFT):
            return 1
        top = -WIDTH * self.keys[self.start // NODES]
        self.scale, self.stop = min(top, before - log(odds)) if odds else top, 0
        for panel in range(self.count):
            for k in range(NODES):
                exponent = self.scale + WIDTH * self.keys[panel] + WIDTH * POSITIONS[k]
                self.decays[panel * NODES + k] = exp(min(exponent, DEPTH))
                self.excesses[panel * NODES + k] = max(exponent - DEPTH, 0)
            if exponent < DEPTH:
                self.stop += NODES
        return exp(self.scale - before) if before == before else 1
