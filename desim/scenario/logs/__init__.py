"""From a raw log to a scenario: one that replays it, or one that generates days like it."""
