"""A divergence by adaptive Gauss-Legendre quadrature in one or two dimensions.

Every value is a factor times exp(scale), so a peak of any height is followed without overflow.
Panels grow outwards from each bend of the integrand for as long as it matters, and the panel with
the largest error is halved until all errors are negligible.
"""

import numpy as np

from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, NAN, copysign, exp, fabs, isnan, log, log1p

cdef enum:
    CAPACITY = 1024
    INNER_CAPACITY = 192

#: The most panels on the outer axis of one quadrature, and on the inner.
MAX_PANELS = (CAPACITY, INNER_CAPACITY)

cdef double LOG_TOLERANCE = log(1e-15), LOG_ACCEPTABLE = log(1e-13), FIRST_WIDTH = 3, GROWTH = 3
cdef double LOG_MARGIN = log(30)  # by which an inner integral must be more accurate than the outer

# The rule on (-1, 1), and the two that give the highest Legendre coefficients of the samples.
cdef double[NODES] nodes, weights, odd_weights, even_weights
_nodes = np.polynomial.legendre.leggauss(NODES)[0]
_basis = np.polynomial.legendre.legvander(_nodes, NODES - 1)
_weights = 1 / (_basis**2 @ (np.arange(NODES) + 0.5))
nodes = _nodes
weights = _weights
even_weights = _basis[:, NODES - 2] * _weights * NODES
odd_weights = _basis[:, NODES - 1] * _weights * NODES

ctypedef struct Value:
    double scale, factor
    double terms  # the size of the terms in the scale, which decides its rounding error

ctypedef struct Region:  # a patch in one direction, on one of its axes
    const patch *functions
    bint reverse
    int axis
    double *at

ctypedef struct Panel:
    Region *region
    double start, stop
    double limit  # how far the panel may be continued past `stop`
    Value value
    double log_value, log_error, log_beyond
    double log_waiting  # what was seen at `limit`, which a dip on the way there could hide

ctypedef struct Job:
    const Problem *problem
    bint moment  # integrate the moment, and not the excess
    double log_floor  # of errors that do not matter, however small the integral
    double log_peak  # the largest inner integral so far
    double log_doubt  # the largest error that was left when the panels ran out


cdef inline double noise(double terms) noexcept nogil:
    return 8 * DBL_EPSILON * terms


cdef void sample(Job *job, Region *region, const double *x, samples *out) noexcept nogil:
    """Evaluate the integrand, which on an outer axis is an integral."""
    cdef double[3 * NODES] logs
    cdef Region inner = Region(region.functions, region.reverse, 1, region.at)
    cdef Value value

    if region.axis or region.functions.enter[1] == NULL:
        region.functions.logs(region.at, x, logs)
        job.problem.tools.sample(logs, job.problem.order, region.reverse, job.moment, out)
        return
    for i in range(<int>NODES):
        region.at[2] = x[i]
        value = integral(job, &inner, 1, INNER_CAPACITY)
        # The scale alone must show where the peak is, and how sharp.
        out.scale[i], out.terms[i] = value.scale + log(max(value.factor, DBL_MIN)), value.terms
        out.factor[i] = value.factor * exp(value.scale - out.scale[i])
        job.log_peak = max(job.log_peak, value.scale + log(value.factor))


cdef Panel measure(Job *job, Region *region, double start, double stop, double limit) noexcept nogil:
    cdef double[NODES] x, values
    cdef samples found
    cdef double half = (stop - start) / 2, total = 0, odd = 0, even = 0, jump = 0, rough, rise
    cdef int i, top = 0, last = NODES - 1

    for i in range(NODES):
        x[i] = (start + half) + half * nodes[i]
    sample(job, region, x, &found)
    for i in range(NODES):
        top = i if found.scale[i] > found.scale[top] else top
    job.problem.tools.rescale(&found, found.scale[top], values)
    for i in range(NODES):
        total += weights[i] * values[i]
        odd += odd_weights[i] * values[i]
        even += even_weights[i] * values[i]

    cdef Value value = Value(found.scale[top], total * fabs(half), found.terms[top])
    cdef Panel panel = Panel(region, start, stop, limit, value, 0, -INFINITY, -INFINITY, -INFINITY)
    panel.log_value = value.scale + log(value.factor)
    if not total > 0:
        return panel
    # The rule is exact to twice the degree of the coefficients that measure its roughness.
    rough = min((fabs(odd) + fabs(even)) / total, 1)
    if rough > noise(value.terms) and fabs(half) > 8 * DBL_EPSILON * fabs(start):
        panel.log_error = panel.log_value + 1.5 * log(rough)
    for i in range(max(top - 1, 0), min(top + 1, last) + 1):
        if found.scale[i] > -DBL_MAX:
            jump = max(jump, value.scale - found.scale[i])
    if jump > 5 + noise(value.terms) and fabs(half) > 8 * DBL_EPSILON * fabs(start):
        panel.log_error = panel.log_value + jump / 2  # a higher peak may hide between the nodes
    if stop != limit:
        rise = found.scale[last] - found.scale[last - 1]
        rise += log(found.factor[last] / found.factor[last - 1])
        panel.log_beyond = found.scale[last] + log(found.factor[last] * fabs(half) * 8)
        if rise > 1e-6 + noise(found.terms[last]):
            panel.log_beyond = INFINITY
    return panel


cdef Panel advance(Job *job, Region *region, double start, double width, double limit) noexcept nogil:
    """Measure the next panel on the way to `limit`."""
    width = max(width, 1e-12 * fabs(start))
    if fabs(limit - start) < 1.5 * width:
        return measure(job, region, start, limit, limit)
    return measure(job, region, start, start + copysign(width, limit - start), limit)


cdef inline Panel expecting(Panel panel, double log_waiting) noexcept nogil:
    panel.log_waiting = log_waiting
    if panel.stop != panel.limit:
        panel.log_beyond = max(panel.log_beyond, log_waiting)
    return panel


cdef int begin(Job *job, Region *region, Panel *panels) noexcept nogil:
    """Start a panel on each side of each bend, and return their number."""
    cdef double[POINTS] given, points
    cdef int i, count = 0, kept = 1, listed = region.functions.enter[region.axis](region.at, given)
    cdef double low, high, middle, reach, waiting

    points[0] = given[0]
    while points[kept - 1] < given[1]:  # in order, and without those that crowd one another
        points[kept] = given[1]
        for i in range(2, listed):
            if points[kept - 1] + 2 < given[i] < min(points[kept], given[1] - 2):
                points[kept] = given[i]
        kept += 1
    for i in range(kept - 1):
        low, high = points[i], points[i + 1]
        middle = high if high - low < 2 * FIRST_WIDTH else low / 2 + high / 2
        waiting, reach = -INFINITY, middle + max(1.0, 1e-12 * fabs(middle))
        if 3 * FIRST_WIDTH <= high - low < INFINITY:
            waiting = measure(job, region, middle, reach, reach).log_value + log(high - low)
        if low > -INFINITY:
            panels[count] = expecting(advance(job, region, low, FIRST_WIDTH, middle), waiting)
            count += 1
        if middle < high < INFINITY:
            panels[count] = expecting(advance(job, region, high, FIRST_WIDTH, middle), waiting)
            count += 1
    return count


cdef Value integral(Job *job, Region *regions, int region_count, int capacity) noexcept nogil:
    cdef Panel[CAPACITY] panels
    cdef Panel old
    cdef Panel *best
    cdef Panel *worst
    cdef int i, count = 0
    cdef double error, middle, floor = job.log_floor

    if regions.axis:
        floor = max(floor, job.log_peak + LOG_TOLERANCE - LOG_MARGIN)
    for i in range(region_count):
        count += begin(job, regions + i, panels + count)
    while True:
        best, worst, error = &panels[0], &panels[0], -INFINITY
        for i in range(count):
            if isnan(panels[i].log_value):
                return panels[i].value
            best = &panels[i] if panels[i].log_value > best.log_value else best
            if max(panels[i].log_error, panels[i].log_beyond) > error:
                worst, error = &panels[i], max(panels[i].log_error, panels[i].log_beyond)
        if not error > max(floor, best.log_value + LOG_TOLERANCE + noise(best.value.terms)):
            break
        if count == capacity:
            job.log_doubt = max(job.log_doubt, error)
            break
        old = worst[0]
        if old.log_beyond == error:
            worst.limit, worst.log_beyond = old.stop, -INFINITY
            middle = GROWTH * fabs(old.stop - old.start)
            panels[count] = advance(job, old.region, old.stop, middle, old.limit)
        else:
            middle = old.start / 2 + old.stop / 2
            worst[0] = measure(job, old.region, old.start, middle, middle)
            panels[count] = measure(job, old.region, middle, old.stop, old.limit)
        panels[count] = expecting(panels[count], old.log_waiting)
        count += 1

    cdef Value total = Value(best.value.scale, 0, best.value.terms)
    for i in range(count):
        if panels[i].value.factor > 0:
            total.factor += panels[i].value.factor * exp(panels[i].value.scale - total.scale)
    return total


cdef Value whole(const Problem *problem, double z, bint moment) noexcept nogil:
    """Integrate over all patches. The result is NaN if it is in doubt."""
    cdef double[2 * PATCHES][SLOTS] at
    cdef Region[2 * PATCHES] regions
    cdef Job job = Job(problem, moment, -INFINITY if moment else log(negligible()), -INFINITY, -INFINITY)
    cdef const integrand *pair = problem.pair
    cdef int i, count = pair.count * (1 + pair.mirrored)

    for i in range(count):
        at[i][0], at[i][1] = z, problem.shape
        regions[i] = Region(
            &pair.patches[i % pair.count],
            i >= pair.count if pair.mirrored else problem.reverse,
            0,
            &at[i][0],
        )
    cdef Value total = integral(&job, regions, count, CAPACITY)
    if job.log_doubt > total.scale + log(total.factor) + LOG_ACCEPTABLE + noise(total.terms):
        total.factor = NAN
    return total


cdef double integrate(const Problem *problem, double z) noexcept nogil:
    """Return the divergence, given that it is finite, or NaN if the quadrature did not settle."""
    cdef double shift = problem.order - 1
    cdef Value total = whole(problem, z, False)
    cdef double excess = total.factor * exp(total.scale / 2) * exp(total.scale / 2)
    cdef double change = shift * excess  # the moment, less 1

    if shift == 0 or fabs(change) < DBL_EPSILON:
        return excess
    if change > 1e30:
        return (total.scale + log(total.factor * shift)) / shift
    if change < -0.5:
        total = whole(problem, z, True)
        return (total.scale + log(total.factor)) / shift
    return log1p(change) / shift
