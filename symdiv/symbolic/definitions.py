"""Links and copulas, each defined by one SymPy expression."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import sympy as sp

from symdiv.reference import Estimate
from symdiv.symbolic import pair as pairs
from symdiv.symbolic.assembly import assemble, rename
from symdiv.symbolic.derivation import ORDER, Case, derive
from symdiv.symbolic.integration.strategies import by_rules
from symdiv.symbolic.numeric import Oracle, exact
from symdiv.symbolic.pair import Pair, Piece, as_piecewise
from symdiv.symbolic.region import Region
from symdiv.symbolic.timelimit import run_limited

Domains = Mapping[sp.Symbol, sp.Set]


class Definition:
    """A pair of densities, f_θ and f_0, that depends on parameters."""

    def __init__(
        self,
        first: sp.Expr,
        second: sp.Expr,
        limits: tuple[pairs.Limits, ...],
        parameters: Domains,
        substitution: sp.Expr | None,
    ) -> None:
        self.parameters = dict(parameters)
        inward = {
            s: sp.Symbol(s.name, real=True) for s in [*parameters, *(x for x, _, _ in limits)]
        }
        self._inward, self._outward = inward, {new: old for old, new in inward.items()}
        region = Region(tuple((inward[s], d.inf, d.sup) for s, d in parameters.items()))
        limits = tuple((inward[x], sp.S(a), sp.S(b)) for x, a, b in limits)
        self._pair = Pair(first.xreplace(inward), second.xreplace(inward), limits, region)
        self._hint = None if substitution is None else substitution.xreplace(inward)
        self._derived: dict[tuple, list[Case]] = {}

    def _cases(self, order: sp.Expr | None, reverse: bool) -> list[Case]:
        if (order, reverse) not in self._derived:
            pair = self._pair.swapped() if reverse else self._pair
            strategy = partial(by_rules, hint=self._hint)
            self._derived[order, reverse] = run_limited(60, derive, pair, order, strategy)
        return self._derived[order, reverse]

    def kl(self, reverse: bool = False) -> sp.Expr:
        """Return K(f_θ : f_0), or K(f_0 : f_θ) if `reverse`."""
        return rename(assemble(self._cases(None, reverse)), self._outward)

    def moment(self, q: Any, reverse: bool = False) -> sp.Expr:
        """Return the integral of f_θ^q f_0^(1-q), with the roles exchanged if `reverse`."""
        order = ORDER if isinstance(q, sp.Symbol) else sp.Rational(str(q))
        return rename(assemble(self._cases(order, reverse)), self._outward | {ORDER: q})

    def renyi(self, q: Any, reverse: bool = False) -> sp.Expr:
        """Return the Rényi divergence of order `q`."""
        if q == 1:
            return self.kl(reverse)
        order = ORDER if isinstance(q, sp.Symbol) else sp.Rational(str(q))
        value = assemble(self._cases(order, reverse), lambda m: _renyi(m, order))
        if order == ORDER:
            rest = value.args if value.is_Piecewise else [(value, True)]
            value = sp.Piecewise((assemble(self._cases(None, reverse)), sp.Eq(ORDER, 1)), *rest)
        return rename(value, self._outward | {ORDER: q})

    def quadrature(
        self, values: Mapping[sp.Symbol, Any], order: Any = 1, reverse: bool = False, dps: int = 30
    ) -> Estimate:
        """Return the divergence at `values` by mpmath quadrature of the definition."""
        point = {self._inward[symbol]: exact(values[symbol]) for symbol in self.parameters}
        return self._oracle.divergence(point, exact(order), reverse, dps)

    @cached_property
    def _oracle(self) -> Oracle:
        return Oracle(self._pair)


def _renyi(moment: sp.Expr, order: sp.Expr) -> sp.Expr:
    if isinstance(moment, sp.exp):
        return sp.factor(moment.exp / (order - 1))
    return sp.log(moment) / (order - 1)


class Link(Definition):
    """A definition in one variable."""

    def pieces(self) -> tuple[Piece, ...]:
        """Return the intervals on which both densities are smooth."""
        return tuple(
            Piece(*(e.xreplace(self._outward) for e in (p.lower, p.upper, p.first, p.second)))
            for p in run_limited(60, pairs.pieces, self._pair)
        )

    def compile(self) -> Any:
        """Return this link with compiled kernels."""
        from symdiv.symbolic.compiling import compile_link  # type: ignore[import-not-found, import-untyped, unused-ignore]

        return compile_link(self)


class SurvivalLink(Link):
    """The link S1 = G(S2)."""

    def __init__(
        self, G: sp.Expr, u: sp.Symbol, parameters: Domains, *, substitution: sp.Expr | None = None
    ) -> None:
        real = sp.Dummy(real=True)
        self.G, self.variable = G, u
        self.density = as_piecewise(G.xreplace({u: real}), real).diff(real).xreplace({real: u})
        super().__init__(self.density, sp.S.One, ((u, 0, 1),), parameters, substitution)


class LocationLink(Link):
    """The link f_θ(x) = g(x + θ)."""

    def __init__(
        self,
        g: sp.Expr,
        x: sp.Symbol,
        parameters: Domains | None = None,
        *,
        substitution: sp.Expr | None = None,
    ) -> None:
        self.density, self.variable, self.theta = g, x, sp.Symbol("theta", real=True)
        domains = {self.theta: sp.S.Reals, **(parameters or {})}
        shifted = g.xreplace({x: x + self.theta})
        super().__init__(shifted, g, ((x, -sp.oo, sp.oo),), domains, substitution)

    @cached_property
    def _oracle(self) -> Oracle:
        return Oracle(self._pair, [sp.S.Zero, -self.theta])


class Copula(Definition):
    """A bivariate copula density, compared with independence."""

    def __init__(self, c: sp.Expr, u: sp.Symbol, v: sp.Symbol, parameters: Domains) -> None:
        self.density, self.variable = c, (u, v)
        super().__init__(c, sp.S.One, ((u, 0, 1), (v, 0, 1)), parameters, None)
