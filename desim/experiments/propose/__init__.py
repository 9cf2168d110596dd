"""From a raw log to a scenario that replays it."""
