"""A tree of control entities as a circuit of nodes and delay lines, stepped in one process."""
