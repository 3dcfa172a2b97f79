"""A co-simulator of one's own: MMUs with constraints and claims, a solver, and every reflex."""

import numpy as np

import cosim
import dacs
from cosim.core.constraints import QUIET, SLIGHT


class Wave(cosim.MMU):
    """Waves the right hand by a constraint, and counts its frames in plain attributes."""

    priority = 20

    def initialize(self, context):
        super().initialize(context)
        self.phase = np.zeros(len(context.rig))

    def do_step(self, state):
        self.phase[state.rows] += np.where(state.interrupted, 0.0, 5 * state.dt)
        wrist = np.outer(0.08 * np.sin(self.phase[state.rows]), (1, 0, 0))
        wrist += np.outer(state.rig.stature, (-0.16, 0.72, 0.17))
        weight = np.minimum(state.elapsed / 0.7, 1)
        goal = cosim.Constraint("right_wrist", wrist, weight=weight, lasting=False)
        return cosim.Result(constraints=[goal], done=state.elapsed > 1.9)


class Tilt(cosim.MMU):
    """Turns one joint out and back in a second, and claims it meanwhile."""

    priority = 50

    def __init__(self, role, claim):
        self.role, self.claim = role, claim

    def do_step(self, state):
        pose, joint = state.current, state.rig.joint(self.role)
        half = 0.1 * np.sin(np.pi * np.minimum(state.elapsed, 1)) ** 2
        w, x, y, z = pose.rotations[:, joint].T
        c, s = np.cos(half), np.sin(half)
        turned = [w * c - x * s, x * c + w * s, y * c + z * s, z * c - y * s]
        pose.rotations[:, joint] = np.transpose(turned)
        claims = np.zeros(pose.data.shape[:2])
        claims[:, joint] = self.claim
        return cosim.Result(pose, claims=claims, done=state.elapsed >= 1)


class Heater(cosim.MMU):
    """Heats the pan once, for one avatar at a time."""

    def do_step(self, state):
        change = cosim.Change("pan", "temperature", 130.0)
        told = cosim.Event("heated", int(state.rows[0]), {"to": 130})
        return cosim.Result(manipulations=[change], events=[told], done=True)


class Watch:
    """A solver that only notes the roles of the constraints that it is given."""

    runs = "final"

    def __init__(self):
        self.roles = set()

    def __call__(self, context, pose, constraints):
        self.roles |= {own.role for own in constraints}


def build(watch=None):
    pan = cosim.SceneObject(cosim.Cylinder(0.1, 0.04), at=(0.2, 0.97, 0.38), heat_radius=0.06)
    system = dacs.NervousSystem(dacs.standard_body(), seed=3)
    system.stimulate(dacs.Hit("chest", 260, start=0.7, origin="front", avatar="tall"))
    system.stimulate(dacs.Sound(112, start=0.85, avatar="short"))
    talk = [cosim.Instruction("nod", cosim.Nod()), cosim.Instruction("say", cosim.Say("Mind it"))]
    plan = [
        cosim.Instruction("rest", cosim.Hold("left", (0.2, 1.05, 0.35)), rows=[0]),
        cosim.Instruction("wave", Wave(), start=0.1),
        cosim.Instruction("heat", cosim.PerAvatar(Heater), start="wave:start + 0.6", rows=[0]),
        cosim.Instruction("job", cosim.CoSimulator(instructions=talk), start=0.4),
        cosim.Instruction("whole", Tilt("head", 1.0), start=0.3),
        cosim.Instruction("quiet", Tilt("left_ankle", QUIET), start=0.3),
        cosim.Instruction("slight", Tilt("right_wrist", SLIGHT), start=0.3),
        *(cosim.Instruction(own, dacs.Reflex(system, own)) for own in system.families),
    ]
    stock = cosim.InverseKinematics(), cosim.FootGrounding(), cosim.KeepOut()
    stiff = cosim.Injuries({"right_knee": cosim.Injury(strength=0.5)})
    return cosim.CoSimulator(
        cosim.hanim([1.65, 1.85]),
        cosim.Scene({"pan": pan}),
        instructions=plan,
        names=["short", "tall"],
        solvers=(*stock, stiff, watch or Watch()),
    )
