"""Reduce a copula that depends only on v - u or v + u, modulo 1, to one variable."""

import sympy as sp

from symdiv.symbolic.identities import Step, holds
from symdiv.symbolic.pair import Pair, as_piecewise


def one_dimensional(pair: Pair) -> tuple[Pair, tuple[Step, ...]]:
    """Return a pair with the same divergences, in one variable if possible, and the reason.

    For each u, adding u to v modulo 1 preserves the uniform distribution, so every section of
    such a copula has the divergences of the section at u = 0.
    """
    if len(pair.limits) == 1:
        return pair, ()
    u, v = pair.variables
    density = pair.first * pair.second
    section = as_piecewise(density.subs(u, 0), v)
    if section.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or not section.has(v):
        return pair, ()
    for name, turned, seam in (("v - u", v - u, u), ("v + u", v + u - 1, 1 - u)):
        wrapped = sp.Piecewise(
            (section.subs(v, turned), v > seam), (section.subs(v, turned + 1), True)
        )
        step = Step(f"c depends only on {name} mod 1", density, wrapped, pair.region, pair.limits)
        if holds(step):
            densities = (sp.S.One, section) if pair.first == 1 else (section, sp.S.One)
            return Pair(*densities, pair.limits[1:], pair.region), (step,)
    return pair, ()
