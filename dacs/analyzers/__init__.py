"""Analyzers, one kind per file."""
