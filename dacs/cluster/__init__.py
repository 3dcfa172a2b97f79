"""Ray actors: their start, supervision and links, and the circuits that run in them."""
