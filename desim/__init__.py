"""A discrete-event simulator for last-mile dispatch."""
