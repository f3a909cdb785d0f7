"""Divergences between probability models, evaluated on arrays."""

from symdiv.divergence.copulas import Copula, copula
from symdiv.divergence.links import Link, link

__all__ = ["Copula", "Link", "copula", "link"]
