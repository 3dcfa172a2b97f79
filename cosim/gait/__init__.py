"""Procedural walking, running and jumping: footsteps, and a body that follows them."""
