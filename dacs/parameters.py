"""Type annotations for plug-in parameters that a scenario gives with a unit.

The plug-in receives the value in metres, seconds, radians and °C, with +Y up.
"""

from dacs.scenario.fields import Angle, Force, Length, Mass, Point, Site, Speed, Temperature, Time

__all__ = ["Angle", "Force", "Length", "Mass", "Point", "Site", "Speed", "Temperature", "Time"]
