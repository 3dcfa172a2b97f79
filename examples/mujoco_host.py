"""dacs inside MuJoCo's loop: a robot arm swings into a worker's forearm, and the worker flinches.

MuJoCo owns the scene, the robot and the contacts. In each frame its contact forces go to the force
sensors, and the pose that comes back moves the worker's capsules. It needs the extra `mujoco`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import cosim
import dacs

RATE = 100
Z_UP = Rotation.from_euler("x", 90, degrees=True)
"""Turns dacs's axes into MuJoCo's."""
LIMB = ("hand", "forearm", "upper_arm", "shoulder")
SITES = [f"{side}_{part}" for side in ("left", "right") for part in LIMB]
SITES += ["head", "chest", "abdomen", "pelvis"]
PARKED, SHORT, THROUGH = -0.7, -0.2, 0.2
"""Angles of the robot's swing [rad]: its start, and ends before and beyond the forearm."""
REACH = 0.7  # from the robot's axis to its tool [m]


class Frame(NamedTuple):
    data: mujoco.MjData
    contacts: list[dacs.Contact]
    events: list[cosim.Event]


class Host:
    """MuJoCo's scene, with a capsule for each site of one body.

    Each capsule is a free body that is welded to a mocap body. A mocap body alone would have no
    velocity, and no contacts with what is fixed, such as the bench.
    """

    def __init__(self, rig: cosim.Rig, pose: cosim.Pose) -> None:
        spec = mujoco.MjSpec.from_file(str(Path(__file__).with_suffix(".xml")))
        segments = [rig.site(site)[0]["segment"] for site in SITES]
        self.rig, self.joints = rig, [segment["joint"] for segment in segments]
        for site, segment, pos, quat in zip(SITES, segments, *self._placed(pose), strict=True):
            goal = spec.worldbody.add_body(name=f"{site} goal", mocap=True, pos=pos, quat=quat)
            body = spec.worldbody.add_body(name=site, gravcomp=1, pos=pos, quat=quat)
            body.add_freejoint()
            body.add_geom(
                name=site,
                type=mujoco.mjtGeom.mjGEOM_CAPSULE,
                fromto=[*segment["start"], *segment["end"] + 1e-4],  # a ball needs a length too
                size=[segment["radius"], 0, 0],
                conaffinity=0,  # so the capsules, which overlap, do not meet each other
            )
            weld = spec.add_equality(
                type=mujoco.mjtEq.mjEQ_WELD,
                objtype=mujoco.mjtObj.mjOBJ_BODY,
                name1=site,
                name2=goal.name,
                solref=[0.005, 1],
            )
            weld.data[:3] = 0  # its anchor
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.sites = {self.model.geom(site).id: site for site in SITES}

    def step(self, pose: cosim.Pose) -> list[dacs.Contact]:
        """Pull the capsules toward a pose for one frame, and return the mean force on each."""
        self.data.mocap_pos[:], self.data.mocap_quat[:] = self._placed(pose)
        steps, forces, wrench = round(1 / RATE / self.model.opt.timestep), {}, np.zeros(6)
        for _ in range(steps):
            mujoco.mj_step(self.model, self.data)
            for index, contact in enumerate(self.data.contact):
                mujoco.mj_contactForce(self.model, self.data, index, wrench)
                # MuJoCo gives the force on the second geom, in the contact's own axes.
                force = wrench[:3] @ contact.frame.reshape(3, 3) / steps
                for geom, sign in zip(contact.geom, (-1, 1), strict=True):
                    if site := self.sites.get(geom):
                        forces[site] = forces.get(site, 0.0) + sign * force
        return [dacs.Contact(site, tuple(Z_UP.inv().apply(own))) for site, own in forces.items()]

    def _placed(self, pose: cosim.Pose) -> tuple[np.ndarray, np.ndarray]:
        """Return the (N, 3) positions and (N, 4) rotations of the sites' joints, for MuJoCo."""
        world = self.rig.to_world(pose)
        turned = Z_UP * Rotation.from_quat(world.rotations[0, self.joints], scalar_first=True)
        return Z_UP.apply(world.positions[0, self.joints]), turned.as_quat(scalar_first=True)


def swing(speed: float, end: float, seconds: float = 4.0) -> Iterator[Frame]:
    """Have the robot swing to an angle [rad] and back, with its tool at a speed [m/s]."""
    worker = dacs.Avatar(cosim.Character.of(cosim.hanim()))
    rest = dacs.PlanStep(lambda: cosim.Hold("left", (0.22, 1.15, 0.42)))
    scenario = dacs.Scenario(
        avatars={"worker": worker}, duration=seconds, rate=RATE, plan={"rest": rest}
    )
    way = (end - PARKED) * REACH / speed  # [s]
    with dacs.Simulation(scenario) as simulation:
        simulation.step()
        host = Host(worker.character.rig, simulation.pose())
        host.data.joint("swing").qpos = PARKED
        while simulation.time < seconds:
            angle = np.interp(simulation.time, (0, way, 2 * way), (PARKED, end, PARKED))
            host.data.actuator("swing").ctrl = angle
            contacts = host.step(simulation.pose())
            yield Frame(host.data, contacts, simulation.step(contacts=contacts))


if __name__ == "__main__":
    for speed, end in ((1.5, SHORT), (0.4, THROUGH), (1.5, THROUGH)):
        print(f"At {speed} m/s, {'stopping short of' if end == SHORT else 'into'} the forearm:")
        hardest, hand = 0.0, []
        for data, contacts, events in swing(speed, end):
            hardest = max([hardest, *(np.linalg.norm(own.force) for own in contacts)])
            hand.append(data.geom("left_hand").xpos.copy())
            for event in (event for event in events if event.type in ("reflex", "escalated")):
                where, zone = event.details["site"], event.details["zone"]
                print(f"  {event.time:.2f} s  {event.source} {event.type}: {where}, {zone}")
        travel = np.linalg.norm(hand - hand[0], axis=1).max()
        print(f"  The hardest contact had {hardest:.0f} N, and the hand moved {travel:.2f} m.")
