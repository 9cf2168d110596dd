"""The best values of some keys."""
