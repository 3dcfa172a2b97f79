"""Locomotion: planned footsteps, a learned gait, and the body that follows either."""
