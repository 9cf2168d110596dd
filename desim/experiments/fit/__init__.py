"""From a log to a scenario that generates days like it."""
