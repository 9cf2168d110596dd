"""Route timing, feasibility, insertion and matching, shared by the engine and dispatchers."""
