"""The kinds of entry in a scenario's plan."""

from dacs.scenario.motions import basic, feet, gestures, hands

__all__ = ["basic", "feet", "gestures", "hands"]
