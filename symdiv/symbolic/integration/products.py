"""The normal form of an integrand: a constant, powers of positive factors, and an exponential."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from symdiv.symbolic.region import Region


class NoRuleError(Exception):
    """An integrand does not have the form that a strategy needs."""


#: How SymPy gives up on an expression that it cannot handle.
SYMPY_FAILURES = (
    ArithmeticError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
    sp.BasePolynomialError,
)


@dataclass(frozen=True)
class Value:
    """The value of an integral, which is finite where all of `conditions` are positive."""

    expression: sp.Expr
    conditions: tuple[sp.Expr, ...] = ()
    methods: tuple[str, ...] = ()

    def __add__(self, other: "Value") -> "Value":
        return Value(
            self.expression + other.expression,
            tuple(dict.fromkeys(self.conditions + other.conditions)),
            tuple(dict.fromkeys(self.methods + other.methods)),
        )

    def __mul__(self, factor: sp.Expr) -> "Value":
        return Value(self.expression * factor, self.conditions, self.methods)

    def by(self, *methods: str) -> "Value":
        """Return this value with more methods to its credit."""
        return Value(sp.S.Zero, (), methods) + self


ZERO = Value(sp.S.Zero)


@dataclass(frozen=True)
class Product:
    """exp(scale + exponent) times each base in `powers` to its power.

    `scale` and the powers are free of the variable, and each base is positive on the range.
    """

    scale: sp.Expr = sp.S.Zero
    exponent: sp.Expr = sp.S.Zero
    powers: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)

    def __mul__(self, other: "Product") -> "Product":
        sums = {
            base: sp.expand(self.powers.get(base, 0) + other.powers.get(base, 0))
            for base in sp.ordered({*self.powers, *other.powers})
        }
        powers = {base: power for base, power in sums.items() if power != 0}
        return Product(self.scale + other.scale, self.exponent + other.exponent, powers)

    def __pow__(self, power: sp.Expr) -> "Product":
        powers = {base: own * power for base, own in self.powers.items()}
        return Product(self.scale * power, self.exponent * power, powers)

    def as_expr(self) -> sp.Expr:
        """Return the product as an ordinary expression."""
        powers = (base**power for base, power in self.powers.items())
        return sp.Mul(exponential(self.scale), sp.exp(self.exponent), *powers)


def exponential(logarithm: sp.Expr) -> sp.Expr:
    """Return exp(logarithm), with each multiple of a logarithm turned into a power."""
    expanded = sp.expand_mul(logarithm)
    logs = list(sp.ordered(expanded.atoms(sp.log)))
    terms = sp.collect(expanded, logs, evaluate=False)
    return sp.Mul(
        *(
            key.args[0] ** sp.factor(power) if key in logs else sp.exp(sp.factor(key * power))
            for key, power in terms.items()
        )
    )


def factor(expression: sp.Expr) -> sp.Expr:
    """Factor an expression as a rational function of its transcendental parts, kept whole."""
    masks: dict[sp.Expr, sp.Symbol] = {}
    hidden = {}
    for part in sp.ordered(expression.atoms(sp.Function, sp.Pow)):
        if not (part.is_Pow and part.exp.is_Integer) and not isinstance(part, sp.exp):
            multiple = part.exp.as_coeff_Mul(rational=True)[0].p if part.is_Pow else 1
            root = part.base ** (part.exp / multiple) if part.is_Pow else part
            hidden[part] = masks.setdefault(root, sp.Symbol(f"_part{len(masks)}")) ** multiple
    expression = expression.xreplace(hidden)
    rates = _common_rates(expression)
    factored = sp.factor(sp.together(expression.xreplace({x: x / k for x, k in rates.items()})))
    factored = factored.xreplace({x: x * k for x, k in rates.items()})
    return factored.xreplace({mask: part for part, mask in masks.items()})


def _common_rates(expression: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    """Find symbols that occur only as in exp(1000 x), which SymPy takes for a 1000th power."""
    powers = expression.atoms(sp.exp)
    terms = [t.as_coeff_Mul() for power in powers for t in sp.Add.make_args(sp.expand(power.exp))]
    elsewhere = expression.xreplace({power: sp.Dummy() for power in powers}).free_symbols
    rates = {
        x: sp.gcd_list([abs(k) for k, rest in terms if rest.has(x)])
        for x in sp.ordered(expression.free_symbols - elsewhere)
    }
    return {x: k for x, k in rates.items() if k > 4}


def as_product(expression: sp.Expr, x: sp.Symbol, space: Region) -> Product:
    """Write the absolute value of an expression in `x` as a `Product`."""
    if not expression.has(x):
        expression = factor(expression)
        return Product(scale=space.log(_sign(expression, space) * expression))
    if isinstance(expression, sp.exp):
        scale, exponent = sp.expand(expression.exp).as_independent(x, as_Add=True)
        return Product(scale, exponent)
    if expression.is_Pow and not expression.exp.has(x):
        return as_product(expression.base, x, space) ** expression.exp
    if expression.is_Pow:
        return as_product(sp.exp(expression.exp * space.log(expression.base)), x, space)
    if expression.is_Add:
        factored = factor(expression)
        if not factored.is_Add:
            return _multiply(sp.Mul.make_args(factored), x, space)
        expression = factored
    if expression.is_Mul:
        return _multiply(expression.args, x, space, split=True)
    return Product(powers={_sign(expression, space) * expression: sp.S.One})


def _multiply(factors: tuple, x: sp.Symbol, space: Region, split: bool = False) -> Product:
    """Multiply factors together; unless `split`, sums among them are taken as irreducible."""
    product = Product()
    for part in factors:
        base, power = part.as_base_exp()
        if not split and base.is_Add and base.has(x) and power.is_Integer:
            product *= Product(powers={_sign(base, space) * base: power})
        else:
            product *= as_product(part, x, space)
    return product


def _sign(expression: sp.Expr, space: Region) -> int:
    sign = space.sign(expression)
    if not sign:
        raise NoRuleError
    return sign
