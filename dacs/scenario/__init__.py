"""Scenarios: their file format, and the simulation that plays one."""
