"""The kinds of entry in a scenario's plan."""

from dacs.scenario.motions import basic

__all__ = ["basic"]
