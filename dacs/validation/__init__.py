"""Measuring dacs against motion capture and published figures for people."""
