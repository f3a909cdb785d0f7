"""Exact integration of the divergence between two smooth densities."""
