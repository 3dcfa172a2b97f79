"""The locomotion network's input features, and the integration of its output.

Training and inference both use these functions. `xp` is NumPy or PyTorch, and each array has a row
for each body. A root is x, z and a heading.
"""

from typing import Any

from cosim.gait.state import CONTACTS, FEET, POINTS, RATE, SIZE, VELOCITIES

SAMPLES, STRIDE = 6, 3
"""The number of past trajectory samples, and of present and future ones; their spacing."""
TRAIL = SAMPLES * STRIDE + 2
"""The length of the root history, which ends with the present root."""
PREVIEW = 0.5
"""A command is the mean velocity over this time, and the facing at its end [s]."""
INPUTS = SIZE + 2 * SAMPLES * 7 + 1
GATED = VELOCITIES
"""The gating network's inputs: the velocities of feet, hands, hips and head."""
_DRIFT = 0.15  # the weight of a foot's predicted position, against its integrated velocity


def seen_from(xp: Any, heading: Any, x: Any, z: Any) -> tuple[Any, Any]:
    """Return horizontal vectors in a heading's frame, as left and forward components."""
    cosine, sine = xp.cos(heading), xp.sin(heading)
    return x * cosine - z * sine, x * sine + z * cosine


def features(xp: Any, states: Any, trails: Any, commands: Any) -> Any:
    """Return (R, INPUTS): state, trajectory (position, facing, velocity, speed) and first foot.

    The future is a straight line at the commanded velocity, with the commanded facing. The foot
    matters only when starting from rest, where either could begin and their average is no step.

    Args:
        xp: The array library.
        states: (R, SIZE) the present.
        trails: (R, TRAIL, 3) the latest roots.
        commands: (R, 4) a velocity along x and z [m/s], a heading [rad], and which foot is to
            move first: 1 the left, -1 the right.
    """
    past, now = trails[:, 1:-1:STRIDE], trails[:, -1:]
    moves = (past - trails[:, 0:-2:STRIDE]) * RATE
    times = xp.arange(SAMPLES, dtype=trails.dtype)[:, None] * (STRIDE / RATE)
    wanted = commands[:, None, :3] + 0 * times
    places = xp.concatenate([past - now, wanted * times], axis=1)
    velocities = xp.concatenate([moves, wanted], axis=1)
    turns = xp.concatenate([past[..., 2], wanted[..., 2]], axis=1) - now[..., 2]
    x, z = seen_from(xp, now[..., 2], velocities[..., 0], velocities[..., 1])
    parts = [
        *seen_from(xp, now[..., 2], places[..., 0], places[..., 1]),
        xp.sin(turns),
        xp.cos(turns),
    ]
    slow = (2.0 - 3.0 * xp.sqrt(states[:, 0] ** 2 + states[:, 1] ** 2 + 1e-4)).clip(0.0, 1.0)
    foot = commands[:, 3] * slow * states[:, CONTACTS.start] * states[:, CONTACTS.start + 1]
    parts += [x, z, xp.sqrt(x * x + z * z + 1e-4), foot[:, None]]
    return xp.concatenate([states, *parts], axis=1)


def input_mask(future: int) -> list[bool]:
    """Return a mask of the INPUTS that remain with only `future` present and future samples."""
    return [True] * SIZE + [k < SAMPLES + future for k in range(2 * SAMPLES)] * 7 + [True]


def advance(xp: Any, states: Any, trails: Any, answers: Any) -> tuple[Any, Any]:
    """Return the next states and root histories, given the network's (R, SIZE) outputs."""
    move, root = answers[:, :3] / RATE, trails[:, -1]
    x, z = seen_from(xp, -root[:, 2], move[:, 0], move[:, 1])
    root = root + xp.stack([x, z, move[:, 2]], axis=1)
    before, told = states[:, FEET], answers[:, FEET]
    steps = answers[:, VELOCITIES.start : VELOCITIES.start + 6] / RATE
    x, z = seen_from(xp, move[:, 2:], before[:, ::3] - move[:, :1], before[:, 2::3] - move[:, 1:2])
    feet = xp.stack([x + steps[:, ::3], told[:, 1::3], z + steps[:, 2::3]], axis=2).reshape(-1, 6)
    parts = [answers[:, : POINTS.start], feet + _DRIFT * (told - feet), answers[:, FEET.stop :]]
    return xp.concatenate(parts, axis=1), xp.concatenate([trails[:, 1:], root[:, None]], axis=1)
