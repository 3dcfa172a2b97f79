"""Reflexes packaged as MMUs."""
