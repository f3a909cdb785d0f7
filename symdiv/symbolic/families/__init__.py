"""Parametric families: how one is defined, and the divergence between two of its members."""
