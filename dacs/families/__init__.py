"""The built-in senses and reflex families. Each module lists in PROVIDES what is registered."""
