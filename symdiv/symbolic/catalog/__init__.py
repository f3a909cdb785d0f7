"""The built-in definitions. After a change here, run ``make generate``."""

from symdiv.symbolic.catalog.copulas import COPULAS
from symdiv.symbolic.catalog.entries import Entry
from symdiv.symbolic.catalog.links import LINKS

__all__ = ["COPULAS", "LINKS", "Entry"]
