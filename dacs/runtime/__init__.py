"""Runs a nervous system inside a co-simulator."""
