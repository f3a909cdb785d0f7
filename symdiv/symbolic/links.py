"""The three kinds of definition: survival links, location links and copulas."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symdiv.symbolic import inputs
from symdiv.symbolic.definitions import Definition
from symdiv.symbolic.pair import Piece, as_piecewise, break_points, pieces
from symdiv.symbolic.timelimit import DEFAULT_SECONDS

Domains = Mapping[sp.Symbol, sp.Set]


class Link(Definition):
    """A definition in one variable.

    Attributes
    ----------
    density : sympy.Expr
        g, the derivative of G for a survival link.
    variable : sympy.Symbol
        The variable of `density`.
    """

    variable: sp.Symbol

    def pieces(self) -> tuple[Piece, ...]:
        """Return, in order, the intervals of `variable` on which both densities are smooth."""
        return tuple(
            Piece(*(e.xreplace(self._outward) for e in (p.lower, p.upper, p.first, p.second)))
            for p in self._limited(pieces, self._problem.pair)
        )

    def compile(self) -> Any:
        """Return this link with compiled kernels, which take its parameters as arrays."""
        from symdiv.symbolic.compiling import compile_link

        return compile_link(self)


class SurvivalLink(Link):
    """The link S1 = G(S2), which compares the density G' with the uniform on (0, 1).

    Parameters
    ----------
    G : sympy.Expr
        A continuous distribution function on (0, 1), smooth or piecewise.
    u : sympy.Symbol
        Its variable.
    parameters : mapping
        The interval over which each other symbol ranges.
    substitution : sympy.Expr, optional
        A monotone function of `u`, to try first as the variable of integration.
    time_limit : float
        The seconds after which a symbolic computation is stopped.
    """

    def __init__(
        self,
        G: sp.Expr,
        u: sp.Symbol,
        parameters: Domains,
        *,
        substitution: sp.Expr | None = None,
        time_limit: float = DEFAULT_SECONDS,
    ) -> None:
        domains = inputs.domains(parameters, [u])
        inputs.check_assumptions(u, sp.S.Zero, sp.S.One)
        self.G, self.variable = inputs.expression(G, [u, *domains]), u
        real = sp.Dummy(real=True)
        slope = as_piecewise(self.G.xreplace({u: real}), real).diff(real)
        self.density = slope.xreplace({real: u})
        hint = _hint(substitution, [u, *domains])
        densities = self.density, sp.S.One
        super().__init__(densities, ((u, 0, 1),), domains, time_limit, cdf=self.G, hint=hint)

    def __repr__(self) -> str:
        return f"SurvivalLink({self.G}, {self.variable}, {self.parameters})"


class LocationLink(Link):
    """The link f_θ(x) = g(x + θ).

    Parameters
    ----------
    g : sympy.Expr
        A density on the real line, smooth or piecewise.
    x : sympy.Symbol
        Its variable.
    parameters : mapping, optional
        The interval over which each other symbol of `g` ranges.
    substitution, time_limit
        As for `SurvivalLink`.

    Attributes
    ----------
    theta : sympy.Symbol
        The shift, which is real and comes first in `parameters`.
    """

    def __init__(
        self,
        g: sp.Expr,
        x: sp.Symbol,
        parameters: Domains | None = None,
        *,
        substitution: sp.Expr | None = None,
        time_limit: float = DEFAULT_SECONDS,
    ) -> None:
        self.variable, self.theta = x, sp.Symbol("theta", real=True)
        shapes = inputs.domains(parameters or {}, [x, self.theta])
        inputs.check_assumptions(x, -sp.oo, sp.oo)
        self.density = inputs.expression(g, [x, *shapes])
        domains = {self.theta: sp.S.Reals, **shapes}
        hint = _hint(substitution, [x, *domains])
        densities = self.density.xreplace({x: x + self.theta}), self.density
        limits = ((x, -sp.oo, sp.oo),)
        super().__init__(densities, limits, domains, time_limit, shift=self.theta, hint=hint)

    def __repr__(self) -> str:
        shapes = {s: domain for s, domain in self.parameters.items() if s != self.theta}
        return f"LocationLink({self.density}, {self.variable}, {shapes})"


class Copula(Definition):
    """A bivariate copula density f_θ = c, compared with independence, f_0 = 1.

    Its KL divergence is the mutual information.

    Parameters
    ----------
    c : sympy.Expr
        The density on the unit square, smooth or piecewise.
    u, v : sympy.Symbol
        Its variables, which `variable` holds as a pair.
    parameters, time_limit
        As for `SurvivalLink`.
    """

    def __init__(
        self,
        c: sp.Expr,
        u: sp.Symbol,
        v: sp.Symbol,
        parameters: Domains,
        *,
        time_limit: float = DEFAULT_SECONDS,
    ) -> None:
        domains = inputs.domains(parameters, [u, v])
        for variable in (u, v):
            inputs.check_assumptions(variable, sp.S.Zero, sp.S.One)
        self.density, self.variable = inputs.expression(c, [u, v, *domains]), (u, v)
        super().__init__((self.density, sp.S.One), ((u, 0, 1), (v, 0, 1)), domains, time_limit)

    def __repr__(self) -> str:
        u, v = self.variable
        return f"Copula({self.density}, {u}, {v}, {self.parameters})"


class ImplicitCopula(Definition):
    """The copula of a joint density on the plane whose two margins are alike.

    A divergence from independence is the same in any coordinates, so no quantile is needed. The
    catalog uses this for its quadrature and its formula page.
    """

    def __init__(
        self, joint: sp.Expr, margin: sp.Expr, x: sp.Symbol, y: sp.Symbol, parameters: Domains
    ) -> None:
        self.density, self.variable = joint, (x, y)
        densities = joint, margin * margin.xreplace({x: y})
        limits = (x, -sp.oo, sp.oo), (y, -sp.oo, sp.oo)
        super().__init__(densities, limits, inputs.domains(parameters, [x, y]), DEFAULT_SECONDS)


def kinks(density: sp.Expr, x: sp.Symbol) -> tuple[float, ...]:
    """Return the points at which a density with no parameter is not smooth."""
    (points,) = break_points([density], (x,))
    return tuple(sorted(float(point) for point in points if point.is_real))


def _hint(substitution: sp.Expr | None, symbols: list[sp.Symbol]) -> sp.Expr | None:
    return None if substitution is None else inputs.expression(substitution, symbols)
