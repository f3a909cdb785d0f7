"""What the generator tells the runtime about a link or a copula."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Transfer(NamedTuple):
    """What a link does to a distribution, as functions of its log odds F / S and the effects."""

    forward: Callable[..., Any]  #: the log odds of the linked distribution
    inverse: Callable[..., Any]
    log_slope: Callable[..., Any]  #: log(f_θ / f_0)
    bend: Callable[..., Any]  #: its derivative in the log odds

    def at(self, *effects: Any) -> "Transfer":
        """Fix the effects."""
        return Transfer(*(lambda odds, f=f: f(odds, *effects) for f in self))


class Facts(NamedTuple):
    """One entry of the catalog, without its mathematics."""

    name: str
    title: str
    aliases: tuple[str, ...]
    prefix: str  #: of its kernels' names
    row: int | None  #: in the C table of closed forms
    symmetric: bool  #: whether both directions are proved to agree at every order
    domains: tuple[tuple[float, float], ...]  #: the ends of each parameter's range
    kinks: tuple[float, ...] = ()  #: where a location link's density is not smooth
    series: Callable[..., Any] | None = None  #: see `symbolic.catalog.entries.Tail`
    transfer: Transfer | None = None  #: of a link that shifts no location
