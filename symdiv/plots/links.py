"""Plots of links, which need no data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from symdiv import divergence
from symdiv.divergence import Link
from symdiv.divergence.links import YangPrentice, check_order
from symdiv.plots.style import GREY, colour, finish, get_axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _with_one_effect(name: str | Link) -> Link:
    link = divergence.link(name)
    if isinstance(link, YangPrentice):
        raise ValueError(f"the {link.name} link has two effects, and this plot has room for one")
    return link


def link_divergence(
    links: str | Link | Sequence[str | Link] = ("po", "ph"),
    *,
    order: float = 1,
    effects: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each link's divergence against its one effect θ, in both directions if they differ.

    The defaults give Figure 2 of *Probability Link Models with Symmetric Information Divergence*.
    `effects` is the grid of θ, by default from -3 to 3. An infinite divergence leaves a gap.
    """
    grid = np.linspace(-3, 3, 601) if effects is None else np.asarray(effects, float)
    chosen = [_with_one_effect(k) for k in ([links] if isinstance(links, (str, Link)) else links)]
    check_order(order)
    ax = get_axes(ax)
    for number, link in enumerate(chosen):
        forward = link.renyi_at_effects(grid.copy(), order)
        reverse = link.renyi_at_effects(grid.copy(), order, reverse=True)
        name = literal(link.title)
        if link.symmetric or order == 0.5:
            ax.plot(grid, forward, color=colour(number), label=f"{name}, either direction")
        else:
            ax.plot(grid, forward, color=colour(number), label=rf"{name}, $K(f_\theta : f_0)$")
            ax.plot(
                grid, reverse, "--", color=colour(number), label=rf"{name}, $K(f_0 : f_\theta)$"
            )
    ax.set_ylim(bottom=0)
    measure = (
        "Kullback-Leibler divergence" if order == 1 else f"Rényi divergence of order {order:g}"
    )
    return finish(ax, "Effect θ = β'z", f"{measure} (nats)")


def link_density(
    link: str | Link = "po", effects: ArrayLike = (-2, -1, 1, 2), *, ax: Axes | None = None
) -> Axes:
    """Draw a link's density, f_θ / f_0 at each quantile of any baseline, for each θ."""
    from scipy.stats import uniform

    link = _with_one_effect(link)
    quantiles = np.linspace(0, 1, 501)[1:-1]
    ax = get_axes(ax)
    ax.axhline(1, color=GREY, linewidth=1, label="θ = 0")
    for number, effect in enumerate(np.atleast_1d(np.asarray(effects, float))):
        ratios = link.apply(uniform(), effect).pdf(quantiles)
        ax.plot(quantiles, ratios, color=colour(number), label=f"θ = {effect:g}")
    ax.set(xlim=(0, 1), ylim=(0, min(ax.get_ylim()[1], 8)))
    title = f"The {literal(link.title)} link"
    return finish(
        ax, "Baseline quantile $F_0(t)$", r"$f_\theta(t) \,/\, f_0(t)$", title, "upper center"
    )


def step_density(
    theta: float = 0.16, left: float = 2, ratio: float = 2, *, ax: Axes | None = None
) -> Axes:
    """Draw an asymmetric density whose divergence from its shift by `theta` is symmetric.

    It has the height `left` on [-θ/2, 0), whatever makes its mass 1 on [0, θ/2), and
    ratio^(1 - k) where (2k - 1) θ/2 < |x| < (2k + 1) θ/2. The defaults give Figure 1 of
    *Probability Link Models with Symmetric Information Divergence*. Its printed intervals overlap.
    """
    if not (theta > 0 and ratio > 1 and 0 < left < (both := 2 / theta - 4 * ratio / (ratio - 1))):
        raise ValueError("a density needs ratio > 1 and 0 < left < 2/theta - 4 ratio/(ratio - 1)")
    steps = np.arange(min(1000, 1 + np.ceil(np.log(500) / np.log(ratio))))
    tail, ends = float(ratio) ** -steps, theta * (np.arange(len(steps) + 1) + 0.5)
    heights, edges = np.r_[tail[::-1], left, both - left, tail], np.r_[-ends[::-1], 0, ends]
    ax = get_axes(ax)
    ax.stairs(heights, edges, fill=True, color=colour(0), alpha=0.8, label="$g(x)$")
    ax.stairs(heights, edges - theta, color=colour(1), label=rf"$g(x + \theta)$, θ = {theta:g}")
    return finish(ax, "$x$", "Density", "An asymmetric density with a symmetric divergence")
