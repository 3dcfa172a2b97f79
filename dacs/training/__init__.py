"""Fitting models to motion capture."""
