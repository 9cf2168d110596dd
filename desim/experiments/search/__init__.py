"""Searching scenario keys and dispatcher options for the least loss."""
