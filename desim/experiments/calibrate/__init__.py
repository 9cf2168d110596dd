"""From a log with outcomes to a scenario that reproduces them."""
