"""The mechanics of a body among objects."""
