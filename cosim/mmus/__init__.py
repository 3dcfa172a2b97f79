"""Planned motions."""
