"""Intervals, and metrics as they are named, shown and bounded."""
