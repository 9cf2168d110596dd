"""Proposing which of a log's columns are ours, by their headers and their values."""
