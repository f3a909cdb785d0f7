"""Divergences between probability models, evaluated on arrays."""

from symdiv.divergence.links import Link, check_order, link

__all__ = ["Link", "check_order", "link"]
