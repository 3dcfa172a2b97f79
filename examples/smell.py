"""A nose that smells objects from a distance and habituates, and a recoil that answers it."""

from dataclasses import dataclass

import numpy as np

import dacs

REACH = 1.0  # a smell fades to nothing over this distance [m]


@dataclass(frozen=True)
class Nose(dacs.Sensor):
    sense, unit = "smell", "ppm"

    def create_state(self, rig):
        return {"head": np.full(len(rig), rig.joint("head"))}

    def step(self, state, view, inputs, out):
        smells = [(own["row"], own["value"], own["direction"]) for own in view.stimuli("smell")]
        for row, world in enumerate(view.worlds if "smell" in view.properties else ()):
            head = view.previous[row, state["head"][row], 4:]
            for solid, value in zip(
                view.solids[world], view.properties["smell"][world], strict=True
            ):
                distance = max(np.linalg.norm(away := head - solid["transform"][4:]), 0.01)
                smells.append((row, value * (1 - distance / REACH), away / distance))
        intensities, vectors = np.zeros(len(out)), np.zeros((len(out), 3))
        for row, value, away in smells:
            if (intensity := (value - self.threshold) / (self.red - self.threshold)) > intensities[
                row
            ]:
                intensities[row], vectors[row] = intensity, intensity * away
        for signal, vector, intensity in zip(out, vectors, intensities, strict=True):
            dacs.signals.set_signal(signal, tuple(vector), intensity, 0, view.time)


def nose():
    habit = {"gain": dacs.Channel("smell_gain"), "habituation": dacs.Habituation(rate=0.3)}
    return "head", dacs.organ("nose", Nose("head", 5, 50), dacs.LimbAnalyzer(**habit))


dacs.register(dacs.Sense("smell", "ppm", 5, 50, organ=nose))
dacs.register(dacs.Site("head/nose", start=(0, -0.01, 0.09), end=(0, -0.03, 0.1)))


@dacs.register
class Recoil(dacs.ReflexArc):
    family, answers = "recoil", "smell"
    posture = {"neck_rotation": 0.7, "trunk_flexion": -0.2}
    turns_away, arms, hand_to = True, ["right"], "head/nose"
