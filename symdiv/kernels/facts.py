"""What the generator tells the runtime about a link or a copula."""

from collections.abc import Callable
from typing import Any, NamedTuple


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
