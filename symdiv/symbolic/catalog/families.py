"""The built-in families."""

from symdiv.symbolic.catalog.continuous import CONTINUOUS
from symdiv.symbolic.catalog.counts import COUNTS

FAMILIES = (*CONTINUOUS, *COUNTS)
