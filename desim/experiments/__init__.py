"""Comparisons, sweeps and fleet sizing."""
