"""Rank, average and compare probability models by information divergence."""
