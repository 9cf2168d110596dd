"""Every combination of some keys' values."""
