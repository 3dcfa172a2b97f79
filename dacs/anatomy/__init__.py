"""Control entities, and the standard bodies built from them."""
