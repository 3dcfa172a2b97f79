"""Runs physical bodies under hits."""

import numpy as np

import cosim
import dacs

BODY = cosim.Character.of(cosim.hanim())


def run(*stimuli, duration=3.0, scene=None, plan=None, rate=100, **avatar):
    avatars = {"a": dacs.Avatar(BODY, **{"dynamics": "physical"} | avatar)}
    given = {"scene": scene or {}, "plan": plan or {}, "stimuli": stimuli, "rate": rate}
    result = dacs.run(dacs.Scenario(avatars=avatars, duration=duration, **given))
    assert not result.errors
    return result


def hit(site, force, origin="front", start=0.1, duration=0.15):
    return dacs.Hit(site, force, origin=origin, start=start, duration=duration)


def times(result, type):
    return [event.time for event in result.events if event.type == type]


def centres(take):
    rig = take.character.rig
    return cosim.centre_of_mass(rig, rig.to_world(take.motion))


def pitch(take, role):
    """Return how far a segment has tipped forward [deg]."""
    rig = take.character.rig
    w, x, y, z = rig.facing(rig.to_world(take.motion), role).T
    angles = np.degrees(np.arcsin(2 * (y * z + w * x)))
    return angles - angles[0]
