"""Carrying out many runs: pools, clusters and resuming."""
