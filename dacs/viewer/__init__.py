"""Pictures of a run: an offline page, and films."""
