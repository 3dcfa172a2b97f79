"""Base classes and shared helpers for sensors, analyzers and effectors."""
