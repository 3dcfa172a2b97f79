"""Locomotion: footstep planning, a learned gait, and posing the body from either."""
