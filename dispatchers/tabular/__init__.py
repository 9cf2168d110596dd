"""Dispatchers that look their choices up in a table learned from simulated days."""
