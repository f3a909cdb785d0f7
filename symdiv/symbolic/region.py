"""Products of intervals, and what can be proved about the sign of an expression on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import prod

import sympy as sp

Point = dict[sp.Symbol, sp.Expr]

# Positions within an interval, as odds. They avoid the round values at which families degenerate.
_ODDS = [sp.Rational(*pair) for pair in [(7, 10), (23, 10), (3, 11), (13, 9), (37, 9), (6, 13)]]


def interior_point(lower: sp.Expr, upper: sp.Expr, odds: sp.Expr) -> sp.Expr:
    """Map positive `odds` one to one onto the interval from `lower` to `upper`."""
    if lower.is_infinite:
        return odds - 1 / odds if upper.is_infinite else upper - odds
    return lower + odds if upper.is_infinite else (lower + upper * odds) / (1 + odds)


@dataclass(frozen=True)
class Region:
    """An open interval for each symbol. The ends may depend on the symbols listed earlier."""

    bounds: tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...] = ()

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        """The symbols, in order."""
        return tuple(symbol for symbol, _, _ in self.bounds)

    def ends(self, symbol: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
        """Return the ends of one symbol's interval."""
        return self.bounds[self.symbols.index(symbol)][1:]

    def where(self, symbol: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> "Region":
        """Return this region with an interval added, or replaced."""
        ends = {s: (a, b) for s, a, b in self.bounds} | {symbol: (sp.S(lower), sp.S(upper))}
        return Region(tuple((s, a, b) for s, (a, b) in ends.items()))

    def without(self, symbol: sp.Symbol) -> "Region":
        """Return this region with one symbol left out, if it has it."""
        return Region(tuple(bound for bound in self.bounds if bound[0] != symbol))

    def samples(self, count: int) -> Iterator[Point]:
        """Yield up to 36 exact points of the region, always the same ones."""
        size = len(_ODDS)
        for k in range(count if self.bounds else 1):
            point: Point = {}
            for j, (symbol, lower, upper) in enumerate(self.bounds):
                odds = _ODDS[(k + j * (1 + k // size)) % size]
                point[symbol] = interior_point(lower.xreplace(point), upper.xreplace(point), odds)
            yield point

    def extremes(self) -> Iterator[Point]:
        """Yield points towards each end of each interval, then towards the corners."""
        near = [sp.Rational(1, 23), sp.Integer(19)]
        for symbol, lower, upper in self.bounds:
            nearer = [sp.Rational(1, 997), sp.Integer(991)] if (upper - lower).is_finite else []
            for odds in near + nearer:
                yield next(self.samples(1)) | {symbol: interior_point(lower, upper, odds)}
        for corner in product(near, repeat=len(self.bounds)) if 1 < len(self.bounds) < 4 else []:
            places = zip(self.bounds, corner, strict=True)
            yield {symbol: interior_point(a, b, odds) for (symbol, a, b), odds in places}

    def contains(self, point: Mapping[sp.Symbol, sp.Expr]) -> bool:
        """Tell whether an exact point is in the region or on its boundary."""
        return all(bool(lower <= point[symbol] <= upper) for symbol, lower, upper in self.bounds)

    def sign(self, expression: sp.Expr) -> int | None:
        """Return the sign that `expression` provably has throughout the region, or None."""
        return _sign(self, sp.S(expression))

    def positive(self, expression: sp.Expr) -> bool:
        """Tell whether `expression` is provably positive throughout the region."""
        return self.sign(expression) == 1

    def log(self, expression: sp.Expr) -> sp.Expr:
        """Return the logarithm of a positive expression, expanded as far as signs allow."""
        expression = sp.S(expression)
        if isinstance(expression, sp.exp):
            return expression.exp
        if expression.is_Mul and all(map(self.sign, expression.args)):
            return sp.Add(*map(self._log_of_size, expression.args))
        if expression.is_Pow and self.sign(expression.base):
            return self._log_of_size(expression)
        return sp.expand_log(sp.log(expression), factor=True)

    def _log_of_size(self, expression: sp.Expr) -> sp.Expr:
        if expression.is_Pow and self.sign(expression.base):
            return expression.exp * self._log_of_size(expression.base)
        if expression.is_Pow or self.sign(expression) == -1:
            return sp.expand_log(sp.log(self.sign(expression) * expression), factor=True)
        return self.log(expression)


@lru_cache(maxsize=4096)
def _sign(region: Region, expression: sp.Expr) -> int | None:
    if (known := _evident_sign(expression)) is not None:
        return known
    if expression.is_Mul:
        signs = [_sign(region, factor) for factor in expression.args]
        if None not in signs:
            return prod(sign or 0 for sign in signs)
    if expression.is_Pow and (base := _sign(region, expression.base)):
        if base == 1 or expression.exp.is_even:
            return 1
        return -1 if expression.exp.is_odd else None
    if isinstance(expression, sp.exp | sp.cosh | sp.erfc):
        return 1  # Everything in a definition is real, which SymPy cannot always tell.
    if isinstance(expression, sp.gamma):
        return 1 if _sign(region, expression.args[0]) == 1 else None
    if isinstance(expression, sp.log):
        return _sign(region, expression.args[0] - 1)
    if isinstance(expression, sp.sinh | sp.tanh | sp.atan | sp.asinh | sp.erf):
        return _sign(region, expression.args[0])
    if expression.is_Symbol:
        return _sign_in_chart(region, expression)
    if expression.is_Add:
        for rule in (_sign_of_terms, _sign_of_quadratic, _sign_in_chart, _sign_of_powers):
            if (known := rule(region, expression)) is not None:
                return known
    return None


def _evident_sign(expression: sp.Expr) -> int | None:
    if expression.is_extended_positive:
        return 1
    if expression.is_extended_negative:
        return -1
    return 0 if expression.is_zero else None


def _sign_of_terms(region: Region, expression: sp.Expr) -> int | None:
    """Decide a sum whose terms agree in sign, or compare two powers by their logarithms."""
    signs = [_sign(region, term) for term in expression.args]
    if set(signs) in ({1}, {-1}):
        return signs[0]
    if len(signs) == 2 and set(signs) == {1, -1} and not expression.is_rational_function():
        plus, minus = expression.args if signs[0] == 1 else expression.args[::-1]
        difference = sp.factor_terms(region.log(plus) - region.log(-minus))
        if not difference.is_Add:
            return _sign(region, difference)
    return None


def _sign_of_quadratic(region: Region, expression: sp.Expr) -> int | None:
    """Decide a quadratic without real roots."""
    for symbol in reversed(region.symbols):
        polynomial = expression.as_poly(symbol)
        if polynomial is not None and polynomial.degree() == 2:
            a, b, c = polynomial.all_coeffs()
            if _sign(region, sp.factor(4 * a * c - b**2)) == 1:
                return _sign(region, a)
    return None


def _sign_of_powers(region: Region, expression: sp.Expr) -> int | None:
    """Treat each power that stays on one side of 1 as a new symbol on that side."""
    masks = {}
    for power in sp.ordered(expression.atoms(sp.Pow, sp.exp)):
        base, exponent = power.as_base_exp()
        if not exponent.is_Integer and _sign(region, base) == 1:
            side = _sign(region, exponent * sp.log(base))
            masks[power] = mask = sp.Symbol(f"_power{len(region.bounds)}", real=True)
            region = region.where(mask, 1 if side == 1 else 0, 1 if side == -1 else sp.oo)
    return _sign_in_chart(region, expression.xreplace(masks)) if masks else None


def _sign_in_chart(region: Region, expression: sp.Expr) -> int | None:
    """Write each symbol in terms of a free positive one, and read the sign off the factors."""
    for k, (symbol, lower, upper) in reversed(list(enumerate(region.bounds))):
        if not (lower.is_infinite and upper.is_infinite):
            odds = sp.Symbol(f"_odds{k}", positive=True)
            expression = expression.xreplace({symbol: interior_point(lower, upper, odds)})
    return _evident_sign(sp.factor(expression))
