"""An equilibrium-point muscle model, with an antagonist pair for each degree of freedom.

The difference between the two activations sets the joint's equilibrium angle, and their
co-contraction sets its stiffness. All values but the two time constants are estimates.
"""

import math

from cosim.arrays import Floats
from cosim.body.scalar import clamp
from cosim.jit import helper

RISE, FALL = 0.010, 0.040  # time constants of activation [s]; OpenSim's defaults
SPAN = math.pi  # the offset that one fully active muscle would hold [rad]
BRACE = 0.2  # the co-contraction in a reaction of full strength
SLACK_RATE, BRACED_RATE = 9.0, 16.0  # natural frequencies [rad/s]
DAMPING = 0.75
LONGEST_STEP = 1 / 240  # that `contract` takes [s]


@helper
def contract(
    goal: Floats,
    strength: float,
    quickness: tuple[float, ...] | Floats,
    activations: Floats,
    offset: Floats,
    velocity: Floats,
    dt: float,
) -> None:
    """Advance N joints by LONGEST_STEP or less.

    Args:
        goal: (N,) the offsets to reach [rad].
        strength: The co-contraction level, from 0 to 1.
        quickness: (N,) factors on the natural frequency; lighter segments are quicker.
        activations: (2 N,) each joint's positive muscle, then its negative one. Updated.
        offset: (N,) the joints' offsets [rad]. Updated.
        velocity: (N,) their speeds [rad/s]. Updated.
        dt: The step [s].
    """
    rise, fall = math.exp(-dt / RISE), math.exp(-dt / FALL)
    for k in range(len(goal)):
        for muscle, sign in ((2 * k, 1.0), (2 * k + 1, -1.0)):
            excitation = min(BRACE * strength + max(sign * goal[k], 0.0) / SPAN, 1.0)
            gap = activations[muscle] - excitation
            activations[muscle] = excitation + gap * (fall if gap > 0.0 else rise)
        positive, negative = activations[2 * k], activations[2 * k + 1]
        braced = clamp(min(positive, negative) / BRACE, 0.0, 1.0)
        rate = quickness[k] * (SLACK_RATE + (BRACED_RATE - SLACK_RATE) * braced)
        stretch = (positive - negative) * SPAN - offset[k]
        before = velocity[k]
        velocity[k] += dt * rate * (rate * stretch - 2.0 * DAMPING * before)
        offset[k] += dt * 0.5 * (before + velocity[k])
