"""The definition of a family in one parameterisation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import sympy
from sympy import Expr, S, Set, Symbol

#: The variable of every density.
x = Symbol("x", real=True)
#: The natural parameters, in which log-partition functions are written.
eta = sympy.symbols("eta:2", real=True)
#: A standard exponential variable.
t = Symbol("t", positive=True)


class Case(NamedTuple):
    """A divergence's value where a condition holds. NaN stands for no closed form."""

    condition: Any
    value: Expr


#: Given a function that takes an expression from the first member to the second, the cases.
Stated = Callable[[Callable[[Any], Any]], tuple[Case, ...]]


class Exponential(NamedTuple):
    """The form exp(η'T(x) - A(η)) h(x), among members that agree in the `fixed` parameters."""

    natural: tuple[Expr, ...]
    partition: Expr
    positive: tuple[Expr, ...] = ()  #: functions of η that are positive where A is finite
    fixed: tuple[Symbol, ...] = ()


class ZeroModified(NamedTuple):
    """Counts whose mass at zero is replaced, and whose other masses are multiplied by a factor."""

    base: Family
    mass: Expr
    factor: Expr


@dataclass(frozen=True)
class Family:
    """A family, with what the generator needs to know of it."""

    name: str
    parameters: Mapping[Symbol, Set]
    log_density: Expr
    support: tuple[Expr, Expr]
    #: Roughly where the mass lies and how widely, for quadrature. A kink must be at the centre.
    bulk: tuple[Expr, Expr]
    #: The name and arguments of the same distribution in scipy.stats.
    scipy: tuple[str, Mapping[str, Expr]]
    discrete: bool = False
    #: Conditions under which all the mass is at one point, each with that point.
    certain: tuple[tuple[Any, Expr], ...] = ()

    # Parameters by which both members can be transformed alike, leaving the divergence as it is.
    location: Symbol | None = None
    scale: Symbol | None = None
    sign: Symbol | None = None

    # The ways to a closed form.
    exponential: Exponential | None = None
    modified: ZeroModified | None = None
    from_exponential: Expr | None = None  #: a function of `t` that has this distribution
    stated_kl: Stated | None = None
    stated_renyi: Stated | None = None

    #: A wider family, and its parameters as exact functions of these.
    within: tuple[str, Mapping[str, Expr]] = field(default=("", {}))

    def given(self, values: Mapping[Symbol, Any], **changes: Any) -> Family:
        """Return the family with `values` substituted for parameters, and fields changed."""
        kept = {item.name: _substitute(getattr(self, item.name), values) for item in fields(self)}
        parameters = {key: domain for key, domain in self.parameters.items() if key not in values}
        kept["parameters"] = parameters
        return replace(self, **(kept | changes))


def _substitute(item: Any, values: Mapping[Symbol, Any]) -> Any:
    if isinstance(item, sympy.Basic):
        return item.subs(values, simultaneous=True)
    if isinstance(item, Mapping):
        return {key: _substitute(value, values) for key, value in item.items()}
    if isinstance(item, tuple):
        parts = [_substitute(part, values) for part in item]
        return type(item)(*parts) if hasattr(item, "_fields") else tuple(parts)
    return item


REAL = S.Reals
POSITIVE = sympy.Interval.open(0, S.Infinity)
NON_NEGATIVE = sympy.Interval(0, S.Infinity)
PROBABILITY = sympy.Interval(0, 1)
COUNT = S.Naturals0
#: The real line with both infinities, which SymPy's intervals leave out.
EXTENDED = sympy.Union(REAL, sympy.FiniteSet(S.NegativeInfinity, S.Infinity))
