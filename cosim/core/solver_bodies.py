"""A batch's constant body data, packed for the kernels of the warm-started solve."""

from typing import NamedTuple

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.core.context import Context
from cosim.core.injuries import Injuries
from cosim.core.solvers import Depenetration
from cosim.ik.joint_groups import groups_of
from cosim.ik.layout import layout_of
from cosim.ik.ranges import ranges_of
from cosim.scene.collision import BONES, MEETS, carriers


class Bodies(NamedTuple):
    """What stays the same through a run. The first seven arrays have a row for each avatar.

    Attributes:
        carriers: The joints that carry the capsules that limbs collide with.
        injured: (N, J) the joints of each injury.
        injuries: (N,) their combined range [rad].
        colliding: (4,) the limbs that are depenetrated.
        ends: Whether depenetration may move hands and feet off their goals.
    """

    bodies: Records
    limbs: Records
    arms: Records
    ranges: Records
    segments: Records
    levers: Floats
    stance: Floats
    parents: Ints
    order: Ints
    spans: Ints
    carriers: Ints
    bones: Ints
    meets: Mask
    injured: Mask
    injuries: Floats
    colliding: Mask
    ends: bool


def bodies_of(context: Context) -> Bodies:
    """Pack a batch, with its solvers' collision and injury settings."""
    rig, injuries = context.rig, Injuries.among(context.solvers)
    layout, (spans, levers), (injured, most) = layout_of(rig), groups_of(rig), injuries.ranges(rig)
    depenetration = next((own for own in context.solvers if type(own) is Depenetration), None)
    return Bodies(
        bodies=layout.bodies,
        limbs=layout.limbs,
        arms=rig.arms,
        ranges=ranges_of(rig),
        segments=rig.segments,
        levers=levers,
        stance=rig.stance.data,
        parents=layout.parents,
        order=layout.order,
        spans=spans,
        carriers=carriers(rig),
        bones=BONES,
        meets=MEETS,
        injured=injured,
        injuries=most,
        # Depenetration needs a whole limb: clamping a locked joint afterwards would spin the hand.
        colliding=~injuries.stiff_limbs & (depenetration is not None),
        ends=depenetration is None or bool(depenetration.ends),
    )
