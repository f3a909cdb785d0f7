"""Expected values for any entry of the catalog, from its stated forms or from its definition."""

from functools import cache

import mpmath
import numpy as np
import sympy

import symdiv as sd
from symdiv.symbolic.catalog import COPULAS, LINKS
from symdiv.symbolic.catalog.entries import s

ENTRIES = {entry.prefix: entry for entry in (*LINKS, *COPULAS)}


def kernel(entry, values, order=1, reverse=False):
    """Call the public function that serves an entry."""
    make = sd.copula if entry in COPULAS else sd.link
    if "nu" in map(str, entry.domains):
        return make(entry.name, df=values[1]).renyi(values[0], order, reverse=reverse)
    return make(entry.name).renyi(*values, order, reverse=reverse)


def inside(domain, size, sign=1):
    """Return the point of a domain at a distance `size` from its natural origin.

    In a domain from -1 to 1, the distance is in odds.
    """
    low, high = float(domain.inf), float(domain.sup)
    if low >= 0:
        return low + size
    return float(sign * (min(size / (1 + size), 1 - 2**-53) if high == 1 else min(size, high)))


def _hyper(above, below, z):
    """Sum a series just short of 1 if it converges quickly, for at 1 mpmath then gets it wrong."""
    quick = z == 1 and sum(below) - sum(above) > 20
    return mpmath.hyper(above, below, 1 - mpmath.eps if quick else z)


@cache
def _function(expression, symbols):
    return sympy.lambdify(symbols, expression, [{"hyper": _hyper}, "mpmath"])


def form_of(entry, order, reverse):
    forms = entry.stated
    return forms.moment if order != 1 else forms.kl_reverse if reverse else forms.kl


def stated(entry, values, order=1, reverse=False):
    """Evaluate a stated form, with digits to survive its cancellation. None if there is none."""
    if (form := form_of(entry, order, reverse)) is None:
        return None
    gaps = [abs(value) - end for value in values for end in (0, 1)]
    sizes = [abs(mpmath.log10(abs(gap))) for gap in gaps if gap]
    lost = 5 * max(sizes) + abs(mpmath.log10(order)) - mpmath.log10(min(abs(order - 1), 1) or 1)
    if entry in LINKS and form.has(sympy.exp):  # 1 - exp(θ) must keep its smaller term.
        lost += min(sum(map(abs, values)), 800) / 2
    with mpmath.workdps(int(20 + lost)):
        q = mpmath.mpf(order)
        value = _function(form, (s, *entry.domains))(
            1 - q if reverse else q, *map(mpmath.mpf, values)
        )
        return mpmath.re(value if order == 1 else mpmath.log(value) / (q - 1))


def by_quadrature(entry, values, order=1, reverse=False):
    """Integrate a link's definition in mpmath."""
    point = dict(zip(entry.domains, values, strict=True))
    return entry.definition.quadrature(point, order, reverse, dps=20).value


class Grid:
    """The trapezoidal rule on a copula's definition, in the log odds of u and v, or in asinh.

    It is exact to rounding for a moderate dependence, and for orders up to a little above 1.
    """

    def __init__(self, entry, values, step=0.1, dtype=np.float64):
        pair = entry.definition._problem.pair
        if pair.limits[0][1] == 0:
            count = int(-np.log(np.finfo(dtype).eps) / step)
            t = dtype(step) * np.arange(-count, count + 1)
            x, weights = 1 / (1 + np.exp(-t)), step / (2 * np.cosh(t / 2)) ** 2
        else:
            t = dtype(step) * np.arange(-int(36 / step), int(36 / step) + 1) / 2
            x, weights = np.sinh(t), step / 2 * np.cosh(t)
        point = dict(zip(pair.region.symbols, map(sympy.Rational, values), strict=True))
        with np.errstate(all="ignore"):
            first, second = (
                _on_arrays(density.subs(point), pair.variables, dtype)(x[:, None], x)
                * np.outer(weights, weights)
                for density in (pair.first, pair.second)
            )
        kept = (first > 0) & (second > 0) & np.isfinite(first)
        self.masses = first[kept], second[kept]
        self.log_ratio = np.log(self.masses[0] / self.masses[1])

    def divergence(self, order=1, reverse=False):
        """Sum the terms f (exp((q - 1) L) - 1) / (q - 1) + g - f, none of which is negative."""
        mass, ratio = self.masses[reverse], -self.log_ratio if reverse else self.log_ratio
        shift = ratio.dtype.type(order) - 1
        gain = np.expm1(shift * ratio) / shift if shift else ratio
        excess = (mass * (gain + np.expm1(-ratio))).sum()
        return np.log1p(shift * excess) / shift if shift else excess


def _on_arrays(expression, variables, dtype):
    """Return a NumPy function whose constants have all the digits of `dtype`."""
    constants = {}

    def name_constants(part):
        if part.is_number and not part.is_Integer:
            return constants.setdefault(part, sympy.Dummy())
        return part.func(*map(name_constants, part.args)) if part.args else part

    named = name_constants(expression)
    function = sympy.lambdify([*variables, *constants.values()], named, "numpy", cse=True)
    return lambda *x: function(*x, *(dtype(str(number.evalf(25))) for number in constants))
