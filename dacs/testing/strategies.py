"""Hypothesis strategies for cases."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import partial

from hypothesis import strategies as st

from cosim.body.rig import ARMS, SITES, parent_site
from cosim.body.scalar import Vec
from dacs.anatomy import registry
from dacs.anatomy.entity import ControlEntity
from dacs.anatomy.registry import Sense
from dacs.nodes.stimulus import StimulusSensor
from dacs.stimuli import Heat, Hit, SkinStimulus, Sound, Stimulus
from dacs.testing.case import Case, Load, Loom

Kinds = Mapping[str, Callable[..., Stimulus]]
KINDS: Mapping[str, type[Stimulus]] = {
    "heat": Heat,
    "force": Hit,
    "sound": Sound,
    "sight": Loom,
    "effort": Load,
}
"""The stimulus class for each sense. Hits also stimulate the sense of sway."""


def kinds_of(body: ControlEntity) -> Kinds:
    """Return KINDS, plus a stimulus factory for each of the body's other scripted senses."""
    found: dict[str, Callable[..., Stimulus]] = dict(KINDS)
    scripted = {name: own for name, own in registry.all_of(Sense).items() if own.scripted}
    for sensor in body.named_sensors().values():
        if sensor.sense in scripted:
            found.setdefault(sensor.sense, scripted[sensor.sense].make_stimulus)
        elif isinstance(sensor, StimulusSensor):
            found.setdefault(sensor.sense, partial(SkinStimulus, sense=sensor.sense))
    return found


@st.composite
def cases(
    draw: st.DrawFn,
    body: ControlEntity,
    kinds: Kinds = KINDS,
    sites: Collection[str] = SITES,
) -> Case:
    """Draw a posture, and a stimulus above the threshold of one of a body's sensors.

    Args:
        draw: Given by Hypothesis.
        body: The nervous system.
        kinds: The stimulus class for each sense to test; by default those of `kinds_of`.
        sites: The sites to try, with those that are added to them.
    """
    kinds = kinds_of(body) if kinds is KINDS else kinds
    sensors = [
        s
        for s in body.named_sensors().values()
        if s.sense in kinds and {s.site, parent_site(s.site)} & {*sites}
    ]
    # Draw the sense first, so that its frequency does not depend on its number of sensors.
    sense = draw(st.sampled_from(list(dict.fromkeys(own.sense for own in sensors))))
    sensor = draw(st.sampled_from([own for own in sensors if own.sense == sense]))
    hands = st.tuples(st.floats(0.08, 0.2), st.floats(0.6, 0.8), st.floats(0.16, 0.22))
    site, kind, origin, most = sensor.site, kinds[sense], st.none() | _directions(), 4.0
    if kind is Loom:
        site = draw(st.sampled_from(["head", "chest", "abdomen", "pelvis"]))
        origin = st.tuples(st.floats(-1, 1), st.floats(0, 0.4), st.just(1.0))
    elif kind is Load:
        site = draw(st.sampled_from(["left_hand", "right_hand"]))
    elif kind is Sound:
        most = 1.7
    touch = kind(
        site=site,
        value=sensor.value(draw(st.floats(0.05, most))),
        start=draw(st.sampled_from([0.1, 0.15]) | st.floats(0.05, 0.2)),
        duration=draw(st.floats(0.02, 0.6)),
        origin=draw(origin),
    )
    return Case(
        touch,
        stature=draw(st.floats(1.45, 2.0)),
        hand=draw(
            hands if kind is Load else st.none() | hands if parent_site(site) in ARMS else st.none()
        ),
        palm=draw(st.sampled_from(["down", "in", "up"])),
        sway=draw(st.just(0.0) | st.floats(-0.3, 0.3)),
    )


@st.composite
def _directions(draw: st.DrawFn) -> Vec:
    height, angle = draw(st.floats(-1, 1)), draw(st.floats(-math.pi, math.pi))
    radius = math.sqrt(1 - height**2)
    return radius * math.sin(angle), height, radius * math.cos(angle)
