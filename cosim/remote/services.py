"""Services, such as IK and path planning, that run on a session's rig and scene."""

from collections.abc import Callable
from typing import Any

from cosim.body.masks import mask
from cosim.body.pose import Pose
from cosim.body.rig import SEGMENTS
from cosim.core.context import Context
from cosim.core.solvers import solve_ik
from cosim.ik.retarget import retarget
from cosim.remote.bodies import read_pose, read_rig, write_rig
from cosim.remote.messages import MAX_BYTES, Fields, MessageError
from cosim.remote.states import read_goals
from cosim.scene.collision import clearances, self_clearances
from cosim.scene.paths import plan_path


def _rig(context: Context, _: Fields) -> dict[str, Any]:
    return {"rig": write_rig(context.rig)}


def _to_world(context: Context, given: Fields) -> dict[str, Any]:
    return {"world": context.rig.to_world(read_pose(given, "pose", context.rig)).data}


def _solve_ik(context: Context, given: Fields) -> dict[str, Any]:
    pose = read_pose(given, "pose", context.rig)
    solved, reached = solve_ik(context.rig, pose, read_goals(given, context))
    return {"pose": solved.data, "reached": reached}


def _retarget(context: Context, given: Fields) -> dict[str, Any]:
    source = read_rig(given.map("source"))
    poses = given.finite("pose", None, len(source.skeleton.names), 7)
    _check_size(len(poses) * context.rig.stance.data[0].size)
    return {"pose": retarget(source, Pose(poses), context.rig).data}


def _clearances(context: Context, given: Fields) -> dict[str, Any]:
    rig, scene = context.rig, context.scene
    _check_size(len(rig) * len(SEGMENTS) * len(scene.objects))
    world = rig.to_world(read_pose(given, "pose", rig))
    around = clearances(rig, world, scene, context.worlds)
    return {"segments": list(SEGMENTS), "scene": around, "self": self_clearances(rig, world)}


def _plan_path(context: Context, given: Fields) -> dict[str, Any]:
    kinds = {"radius": float, "height": float, "world": int}
    options = {key: given.get(key, kind) for key, kind in kinds.items() if key in given}
    start, goal = given.finite("start", 3), given.finite("goal", 3)
    return {"path": plan_path(context.scene, start, goal, **options)}


def _blend(context: Context, given: Fields) -> dict[str, Any]:
    first, second = (read_pose(given, key, context.rig) for key in ("first", "second"))
    weights = given.within("weight", float, 0, 1) * mask(
        context.rig, *given.texts("parts", ["body"])
    )
    return {"pose": first.blend(second, weights).data}


def _check_size(numbers: int) -> None:
    if 8 * numbers > MAX_BYTES:
        raise MessageError(f"the reply would have more than {MAX_BYTES:,} bytes", "size")


SERVICES: dict[str, Callable[[Context, Fields], dict[str, Any]]] = {
    "rig": _rig,
    "to_world": _to_world,
    "solve_ik": _solve_ik,
    "retarget": _retarget,
    "clearances": _clearances,
    "plan_path": _plan_path,
    "blend": _blend,
}
