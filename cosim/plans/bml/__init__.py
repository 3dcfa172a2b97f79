"""The Behavior Markup Language 1.0: blocks are read, timed, and run as ordinary instructions."""

from cosim.plans.bml.realizer import BML

__all__ = ["BML"]
