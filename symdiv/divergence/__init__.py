"""Divergences between probability models, evaluated on arrays."""

from symdiv.divergence.copulas import Copula, copula
from symdiv.divergence.links import Link, check_order, link

__all__ = ["Copula", "Link", "check_order", "copula", "link"]
