"""Annotations for a plug-in's parameters. A scenario gives such a value with a unit.

It reaches the plug-in in metres, seconds, radians and °C, with +Y up.
"""

from dacs.scenario.fields import Angle, Force, Length, Mass, Point, Site, Speed, Temperature, Time

__all__ = ["Angle", "Force", "Length", "Mass", "Point", "Site", "Speed", "Temperature", "Time"]
