"""Travel: how long a leg takes, how far it is, and where the courier is on the way."""
