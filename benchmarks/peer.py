"""The yardstick: one step of mink's differential IK on a humanoid of 31 ball joints."""

from collections.abc import Callable

import mink
import mujoco
import numpy as np
from threadpoolctl import threadpool_limits

_CHAINS = {
    "spine": ("root", [(0, 0, 0.1)] * 3),
    "neck": ("spine2", [(0, 0, 0.08)] * 3),
    "l_leg": ("root", [(0.05, 0, 0), (0.05, 0, -0.1), (0, 0, -0.4), (0, 0, -0.4), (0, 0.1, 0)]),
    "r_leg": ("root", [(-0.05, 0, 0), (-0.05, 0, -0.1), (0, 0, -0.4), (0, 0, -0.4), (0, 0.1, 0)]),
    "l_arm": ("spine2", [(x, 0, 0) for x in (0.05, 0.15, 0.28, 0.25, 0.02, 0.05, 0.03)]),
    "r_arm": ("spine2", [(-x, 0, 0) for x in (0.05, 0.15, 0.28, 0.25, 0.02, 0.05, 0.03)]),
}
_TARGETS = ("neck2", "l_leg3", "r_leg3", "l_arm3", "r_arm3")


def mink_step() -> Callable[[], object]:
    """Return one `mink.solve_ik` call with five frame tasks and a posture task."""
    # On a busy machine, BLAS threads make the step ten times slower, which would flatter dacs.
    threadpool_limits(1)
    spec = mujoco.MjSpec()

    def add(parent: mujoco.MjsBody, name: str, place: tuple[float, ...]) -> mujoco.MjsBody:
        body = parent.add_body(name=name, pos=place)
        body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL)
        body.add_geom(size=[0.02, 0, 0])
        return body

    add(spec.worldbody, "root", (0, 0, 1))
    for chain, (parent, places) in _CHAINS.items():
        body = spec.body(parent)
        for number, place in enumerate(places):
            body = add(body, f"{chain}{number}", place)
    model = spec.compile()
    assert model.njnt == 31
    configuration = mink.Configuration(model)
    posture = mink.PostureTask(model, cost=1e-2)
    posture.set_target_from_configuration(configuration)
    tasks = [posture]
    for name in _TARGETS:
        task = mink.FrameTask(name, "body", position_cost=1.0, orientation_cost=1.0)
        now = configuration.get_transform_frame_to_world(name, "body")
        task.set_target(mink.SE3.from_translation(np.array([0.0, 0.05, 0.03])) @ now)
        tasks.append(task)
    return lambda: mink.solve_ik(configuration, tasks, 0.01, "daqp", damping=1e-6)
