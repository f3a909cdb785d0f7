"""Decide whether a divergence is the same in both directions."""
