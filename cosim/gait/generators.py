"""Computes a gait's next state from a command, by neural network or by stride blending."""

import numpy as np

from cosim.arrays import Floats, Ints, Records
from cosim.body import rotations as rot
from cosim.gait import state as s
from cosim.gait.features import PREVIEW, advance, features, seen_from
from cosim.gait.model import PHASES, SPEEDS, TURNS, GaitModel
from cosim.gait.step_initiation import initiate_step

_STEPPING, _TURNING = 0.3, 0.25  # the speed of full steps [m/s], and what a rad/s counts as


def by_network(model: GaitModel, gaits: Records, states: Floats, commands: Floats) -> Floats:
    """Return (R, SIZE) the network's next states."""
    trails = gaits["trail"]
    found: Floats = advance(
        np, states, trails, model.answer(features(np, states, trails, commands))
    )[0]
    initiate_step(gaits, commands, model.arrays["starts"][0].astype(float), found)
    return found


def by_blending(model: GaitModel, gaits: Records, states: Floats, commands: Floats) -> Floats:
    """Return a blend of the captured strides around each speed and turn, and advance the phases."""
    heading, move, stance = gaits["trail"][:, -1, 2], states[:, s.MOVE], model.arrays["starts"][0]
    wanted = np.column_stack(seen_from(np, heading, commands[:, 0], commands[:, 1]))
    # A command leads the motion by half its preview.
    velocity = move[:, :2] + (wanted - move[:, :2]) * 2 / (PREVIEW * s.RATE)
    turn = move[:, 2] + ((commands[:, 2] - heading) / PREVIEW - move[:, 2]) * 0.3
    speed, found, cadence = np.hypot(*velocity.T), np.zeros_like(states), np.zeros(len(states))
    phase = gaits["phase"] * PHASES
    for k, i in _corners(speed, SPEEDS):
        for own, j in _corners(turn, TURNS):
            first, second = (
                model.arrays["strides"][i, j, (phase.astype(int) + n) % PHASES] for n in (0, 1)
            )
            found += (k * own)[:, None] * (first + (second - first) * (phase % 1)[:, None])
            cadence += k * own * model.arrays["cadences"][i, j]
    moving = rot.ease((speed + _TURNING * np.abs(turn)) / _STEPPING)
    gaits["phase"] = (gaits["phase"] + cadence / s.RATE) % 1.0
    # The strides are stretched to the speed, and turned to its direction.
    feet, length = found[:, s.FEET].reshape(-1, 2, 3) - stance[s.FEET].reshape(2, 3), found[:, 1]
    feet[..., ::2] *= np.minimum(speed / length, 1.4)[:, None, None]
    feet = (
        s.turned(feet * (1, 0, 1), np.arctan2(*velocity.T)) + feet * rot.UP * moving[:, None, None]
    )
    posed, size = slice(s.CONTACTS.start), moving * np.clip(speed / length, 0.5, 1.0)
    found[:, posed] = stance[posed] + (found - stance)[:, posed] * size[:, None]
    found[:, s.CONTACTS] += (1.0 - found[:, s.CONTACTS]) * (1.0 - rot.ease(4 * moving))[:, None]
    # A foot rolls from heel to toe only to the extent that the stride goes forward.
    pitches = slice(s.SOLES.start + 2, s.SOLES.stop)
    found[:, pitches] *= rot.ease(velocity[:, 1:] / np.maximum(speed[:, None], 1e-9))
    found[:, s.FEET] = stance[s.FEET] + feet.reshape(-1, 6)
    found[:, s.MOVE] = np.column_stack([velocity, turn])
    return found


def _corners(values: Floats, grid: tuple[float, ...]) -> list[tuple[Floats, Ints]]:
    """Return the weight and the index of the grid's point below each value, and of that above."""
    place = np.interp(values, grid, range(len(grid)))
    below = np.minimum(place.astype(int), len(grid) - 2)
    return [(1.0 - (place - below), below), (place - below, below + 1)]
