"""The kinds of entry in a scenario's plan."""

from dacs.scenario.motions import basic, gestures

__all__ = ["basic", "gestures"]
