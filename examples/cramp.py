"""A plug-in: an electric shock, and a cramp that bends the elbow and clenches the fist.

Try: dacs run examples/cramp.yaml --plugin examples/cramp.py
"""

import math

import dacs

dacs.register(dacs.Sense("shock", unit="mA", threshold=1, red=10))


@dacs.register
class Cramp(dacs.ReflexArc):
    """The flexors are stronger than the extensors, so a current draws the arm together."""

    family, answers = "cramp", "shock"
    sites = dacs.ARM_SITES
    latency = 0.02
    posture = {"elbow_flexion": math.radians(115), "wrist_flexion": math.radians(35), "fist": 1}
