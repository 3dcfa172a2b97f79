"""A nervous system at work in a co-simulator."""
