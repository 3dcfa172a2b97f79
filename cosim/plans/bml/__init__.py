"""Behavior Markup Language 1.0: blocks are parsed, scheduled, and run as instructions."""

from cosim.plans.bml.realizer import BML

__all__ = ["BML"]
