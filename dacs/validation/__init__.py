"""Measuring dacs against motion capture."""
