"""A scenario as objects, the loop that plays it, and its recorded result."""
