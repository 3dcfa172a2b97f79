"""Runs a nervous system in this process or as Ray actors."""
