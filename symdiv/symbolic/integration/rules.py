"""Families of definite integrals, each recognised from the normal form of its integrand.

A rule takes a product, its variable and the region that holds the variable's range. It returns the
integral with the conditions for it to be finite, or raises `NoRuleError`.
"""

from contextlib import suppress

import sympy as sp

from symdiv.symbolic.integration.derivative import EPSILON
from symdiv.symbolic.integration.products import (
    ZERO,
    NoRuleError,
    Product,
    Value,
    exponential,
    factor,
)
from symdiv.symbolic.region import Region


def integrate_product(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate a product over the range of `x` by the first rule that applies."""
    for rule in (_exponential, _gaussian, _gamma, _euler, _two_quadratics, _term_by_term):
        with suppress(NoRuleError):
            return rule(product, x, space)
    raise NoRuleError


def _require(condition: object) -> None:
    if not condition:
        raise NoRuleError


def _coefficients(expression: sp.Expr, x: sp.Symbol, degree: int) -> list[sp.Expr]:
    """Return the coefficients of a polynomial of at most this degree, the constant first."""
    polynomial = sp.Poly(0, x) if expression == 0 else expression.as_poly(x)
    _require(polynomial is not None and polynomial.degree() <= degree)
    return [factor(polynomial.nth(k)) for k in range(degree + 1)]


def complete_square(quadratic: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """Return a, m and w such that `quadratic` is a ((x - m)² + w)."""
    constant, linear, leading = _coefficients(quadratic, x, 2)
    _require(leading != 0)
    centre = -linear / (2 * leading)
    return leading, centre, factor(constant / leading - centre**2)


def _beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    a, b = sp.expand(a), sp.expand(b)
    if 1 in (a, b):
        return 1 / (a * b)
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(sp.expand(a + b))


def _exponential(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate exp(k x) over any interval."""
    _require(not product.powers)
    offset, rate = _coefficients(product.exponent, x, 1)
    lower, upper = space.ends(x)
    if rate == 0:
        return Value(exponential(product.scale + offset) * (upper - lower), (), ("a constant",))
    total = Value(sp.S.Zero, (), ("the exponential integral",))
    for end, side in ((upper, 1), (lower, -1)):
        if end.is_infinite:
            total += Value(sp.S.Zero, (-side * rate,))
        else:
            total += Value(side * exponential(product.scale + offset + rate * end) / rate)
    return total


def _gaussian(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate exp(c + b x - a x²) over the real line or, if a is positive, any interval."""
    _require(not product.powers)
    c, b, minus_a = _coefficients(product.exponent, x, 2)
    a, share = factor(-minus_a), sp.S.One
    _require(a != 0)
    if not all(end.is_infinite for end in space.ends(x)):
        _require(space.positive(a.subs(EPSILON, 0)))
        lower, upper = (
            sp.sign(end) if end.is_infinite else sp.erf(sp.sqrt(a) * (end - b / (2 * a)))
            for end in space.ends(x)
        )
        share = (upper - lower) / 2
    logarithm = product.scale + c + b**2 / (4 * a) + (sp.log(sp.pi) - space.log(a)) / 2
    return Value(exponential(logarithm) * share, (a,), ("the Gaussian integral",))


def _gamma(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate x^(a-1) exp(-b x^c) over the positive half-line."""
    _require(space.ends(x) == (0, sp.oo) and set(product.powers) <= {x})
    minus_b, monomial = factor(product.exponent).as_independent(x, as_Add=False)
    base, c = sp.powsimp(monomial).as_base_exp()
    sign = space.sign(c)
    _require(base == x and sign)
    b, shape = factor(-minus_b), sp.expand((product.powers.get(x, 0) + 1) / c)
    value = exponential(product.scale - shape * space.log(b)) * sp.gamma(shape) / (sign * c)
    return Value(value, (b, shape), ("the gamma integral",))


def _euler(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate a product of powers of linear factors over an interval or a half-line.

    A Möbius map turns it into t^(a-1) ∏ (1 + b t)^(-c) over t > 0, which is a beta function when
    there is one slope b and a Gauss hypergeometric function when there are two.
    """
    _require(sp.expand(product.exponent) == 0)
    scale, a, slopes = _on_half_line(product, x, space)
    total = sp.expand(sum(slopes.values()))
    conditions = (a, sp.expand(total - a))
    if not slopes:  # A pure power diverges at one end or the other.
        return Value(sp.S.Zero, (-sp.S.One,), ("the beta integral",))
    if len(slopes) == 1:
        value = exponential(scale - a * space.log(*slopes)) * _beta(a, total - a)
        return Value(value, conditions, ("the beta integral",))
    _require(len(slopes) == 2)
    (b, _), (other, c) = slopes.items()
    scale -= a * space.log(b)
    ratio = factor(other / b)
    if a == 1 and total == 2:
        if c == 1:
            value = exponential(scale) * space.log(ratio)
        else:
            value = (exponential(scale + (1 - c) * space.log(ratio)) - exponential(scale)) / (1 - c)
        return Value(value / (ratio - 1), (), ("a Möbius substitution",))
    value = exponential(scale) * _beta(a, total - a) * sp.hyper([c, a], [total], 1 - ratio)
    return Value(value, conditions, ("Euler's hypergeometric integral",))


def _on_half_line(
    product: Product, x: sp.Symbol, space: Region
) -> tuple[sp.Expr, sp.Expr, dict[sp.Expr, sp.Expr]]:
    """Return the log of the constant, a, and {b: c} in t^(a-1) ∏ (1 + b t)^(-c)."""
    lower, upper = space.ends(x)
    _require(not (lower.is_infinite and upper.is_infinite))
    bounded = not (lower.is_infinite or upper.is_infinite)
    scale, a, slopes = product.scale, sp.S.One, {}
    if bounded:  # x = (lower + upper t) / (1 + t)
        scale += space.log(factor(upper - lower))
        slopes[sp.S.One] = 2 + sum(product.powers.values(), sp.S.Zero)
    for base, power in product.powers.items():
        intercept, slope = _coefficients(base, x, 1)
        if bounded:
            start, rise = intercept + slope * lower, intercept + slope * upper
        elif upper.is_infinite:
            start, rise = intercept + slope * lower, slope
        else:
            start, rise = intercept + slope * upper, -slope
        start, rise = factor(start), factor(rise)
        scale += power * space.log(rise if start == 0 else start)
        if start == 0:
            a += power
        elif rise != 0:
            b = factor(rise / start)
            slopes[b] = slopes.get(b, 0) - power
    powers = {b: sp.expand(slopes[b]) for b in sp.ordered(slopes)}
    return scale, sp.expand(a), {b: c for b, c in powers.items() if c != 0}


def _two_quadratics(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Integrate ((x-m)² + w)^(-a) ((x-n)² + z)^(-b) over the real line.

    Feynman's parametrisation joins the two factors into one, which leaves a beta integral of
    (t w + (1-t) z + t (1-t) (m-n)²)^(1/2-a-b). It is hypergeometric if w = z or a + b = 1.
    """
    _require(all(end.is_infinite for end in space.ends(x)) and sp.expand(product.exponent) == 0)
    _require(len(product.powers) in (1, 2))
    scale, factors = product.scale, []
    for base, power in product.powers.items():
        leading, centre, square = complete_square(base, x)
        factors.append((-power, centre, square))
        scale += power * space.log(leading)
    (a, m, w), (b, n, z) = factors if len(factors) == 2 else (factors[0], (0, *factors[0][1:]))
    total, half = sp.expand(a + b), sp.S.Half
    if w == z:
        scale += (half - total) * space.log(w)
        series = sp.hyper(
            [a, b, total - half], [total / 2, total / 2 + half], factor(-((m - n) ** 2) / (4 * w))
        )
    else:
        _require(total == 1)
        r, s = (exponential(space.log(width) / 2) for width in (w, z))
        scale -= a * space.log(r) + b * space.log(s)
        series = sp.hyper([a, b], [1], factor(-((m - n) ** 2 + (r - s) ** 2) / (4 * r * s)))
    value = exponential(scale) * _beta(half, total - half) * (series if b != 0 else 1)
    return Value(value, (total - half,), ("Feynman's parametrisation",))


def _term_by_term(product: Product, x: sp.Symbol, space: Region) -> Value:
    """Multiply out a polynomial factor that is raised to a whole power."""
    whole = [
        base
        for base, power in product.powers.items()
        if power.is_Integer and 0 < power <= 8 and base != x and base.is_polynomial(x)
    ]
    _require(whole and space.positive(x))
    base = whole[-1]
    rest = product * Product(powers={base: -product.powers[base]})
    total = ZERO
    for (degree,), coefficient in sp.Poly(base ** product.powers[base], x).terms():
        term = rest * Product(powers={x: sp.Integer(degree)})
        total += integrate_product(term, x, space) * coefficient
    return total
