"""Dispatchers on the same days."""
