"""Decide how each of a link's divergences will be evaluated, and print the C for it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any, TypeVar

from sympy import Dummy, Expr, Integral, Symbol

from symdiv.kernels import MAX_PARAMETERS
from symdiv.symbolic.codegen import functions
from symdiv.symbolic.codegen.statements import Definitions
from symdiv.symbolic.compiling import closed, likelihood
from symdiv.symbolic.compiling.charts import theta
from symdiv.symbolic.compiling.closed import Programs
from symdiv.symbolic.compiling.integrands import Integrand, integrands, s, x
from symdiv.symbolic.links import Link, LocationLink, SurvivalLink, kinks
from symdiv.symbolic.pair import Piece
from symdiv.symbolic.stabilise.lowering import Lowering, q
from symdiv.symbolic.stabilise.program import Node, NotStabilisedError, node
from symdiv.symbolic.timelimit import TimeLimitError, run_limited

T = TypeVar("T")
Names = dict[Symbol, Symbol]

#: The expression for one input kernel of the quadrature, and the symbols that it takes.
Map = tuple[Expr, tuple[Symbol, ...]]


@dataclass(frozen=True)
class Direction:
    """What is known of K(f_θ : f_0), or of its reverse. A missing closed form is None."""

    kl: Expr | None
    moment: Expr | None
    programs: Programs


@dataclass(frozen=True)
class Plan:
    """Everything that SymPy contributes to a compiled link."""

    parameters: tuple[Symbol, ...]
    directions: tuple[Direction, Direction]
    integrands: tuple[Integrand, ...]
    interval: tuple[Node, ...] | None
    at_effect: Expr  #: the link's own parameter at a linear predictor θ
    kinks: tuple[float, ...]  #: of the standard law's density

    def maps(self) -> list[Map]:
        """Return the distinct functions that the quadrature evaluates."""
        found: list[Map] = []
        for part in self.integrands:
            found += [(log, (x, *self.parameters)) for log in (part.log_first, part.log_second)]
            if part.ratio_slope is not None:
                found.append((part.ratio_slope, (x, s, *self.parameters)))
        return list(dict.fromkeys(found))


def make_plan(link: Link) -> Plan:
    """Derive and stabilise as much as the link's time limit allows."""
    # The user's symbols get new names, which cannot collide with the generator's.
    symbols = enumerate([*link.parameters, link.variable])
    names = {symbol: Symbol(f"p{k}", **symbol.assumptions0) for k, symbol in symbols}
    domains = {names[symbol]: domain for symbol, domain in link.parameters.items()}
    forward = _direction(link, names, False, None)
    directions = forward, _direction(link, names, True, forward)

    parts: list[Integrand] = []
    if not all(direction.programs.renyi for direction in directions):
        pieces = [Piece(*(e.xreplace(names) for e in astuple(p))) for p in link.pieces()]
        shift = names[link.theta] if isinstance(link, LocationLink) else None
        parts = _attempt(link, integrands, pieces, names[link.variable], domains, shift) or []
    return Plan(tuple(domains), directions, tuple(parts), *_likelihood(link, names))


def _attempt(link: Link, function: Callable[..., T], *args: Any) -> T | None:
    with suppress(TimeLimitError):
        return run_limited(link.time_limit, function, *args)
    return None


def _direction(link: Link, names: Names, reverse: bool, other: Direction | None) -> Direction:
    order = Dummy(positive=True)
    forms = link.kl(reverse), link.moment(order, reverse)
    kl, moment = (None if e.has(Integral) else e.xreplace(names | {order: q}) for e in forms)
    if other and (kl, moment) == (other.kl, other.moment):
        return other
    (parameter, domain), *more = link.parameters.items()
    programs = None
    if kl is not None and not more:
        programs = _attempt(link, closed.stabilise, names[parameter], domain, kl, moment)
    return Direction(kl, moment, programs or Programs())


def _likelihood(
    link: Link, names: Names
) -> tuple[tuple[Node, ...] | None, Expr, tuple[float, ...]]:
    (parameter, domain), *more = link.parameters.items()
    if more:
        return None, theta, ()
    density, own = link.density.xreplace({link.variable: theta}), theta
    if isinstance(link, SurvivalLink):
        arguments = link.G.xreplace(names), names[link.variable], names[parameter], domain
        if not (found := _attempt(link, likelihood.as_location, *arguments)):
            return None, theta, ()
        density, own = found
    terms = _attempt(link, likelihood.checked_interval_terms, density, theta)
    return terms, own, (terms and _attempt(link, kinks, density, theta)) or ()


def print_library(plan: Plan) -> str:
    """Return C that exports each kernel. No name from the link's definition is in it."""
    definitions, exports = Definitions(), {}
    for direction, suffix in zip(plan.directions, ("", "_reverse"), strict=True):
        kl, renyi = direction.programs.kl, direction.programs.renyi
        if kl:
            name = exports[f"kl{suffix}"] = functions.print_kl(definitions, f"kl{suffix}", kl)
        if renyi:
            exports[f"renyi{suffix}"] = functions.print_renyi(
                definitions, f"renyi{suffix}", name, renyi
            )
    for k, (expr, symbols) in enumerate(plan.maps()):
        lower = Lowering({symbol: node("input", data=j) for j, symbol in enumerate(symbols)})
        if len(symbols) <= MAX_PARAMETERS:
            with suppress(NotStabilisedError):  # SciPy evaluates the functions that C lacks
                exports[f"map{k}"] = functions.print_map(
                    definitions, f"map{k}", lower(expr), len(symbols)
                )
    if plan.interval:
        exports["interval"] = functions.print_interval(definitions, "interval", plan.interval)
    return functions.print_exports(definitions, exports)
