"""The built-in definitions. After a change here, run ``make generate``."""

from symdiv.symbolic.catalog.links import LINKS, Entry

__all__ = ["LINKS", "Entry"]
