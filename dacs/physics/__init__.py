"""Contact mechanics between bodies and objects."""
