"""Hypothesis strategies for cases."""

import math
from collections.abc import Mapping

from hypothesis import strategies as st

from cosim.body.scalar import Vec
from dacs.anatomy.entity import ControlEntity
from dacs.runtime.stimuli import Heat, Hit, Touch
from dacs.testing.case import Case

_KINDS: Mapping[str, type[Touch]] = {"heat": Heat, "force": Hit}


@st.composite
def cases(draw: st.DrawFn, body: ControlEntity, kinds: Mapping[str, type[Touch]] = _KINDS) -> Case:
    """Draw a posture, and a touch above the threshold of one of a body's sensors.

    Args:
        draw: Given by Hypothesis.
        body: The nervous system.
        kinds: The class of touch for each sense to try.
    """
    sensors = [s for entity in body.walk() for s in entity.sensors if s.sense in kinds]
    sensor = draw(st.sampled_from(sensors))
    touch = kinds[sensor.sense](
        sensor.site,
        sensor.value(draw(st.floats(0.05, 4.0))),
        start=draw(st.sampled_from([0.1, 0.15]) | st.floats(0.05, 0.2)),
        duration=draw(st.floats(0.02, 0.6)),
        origin=draw(st.none() | _directions()),
    )
    hands = st.tuples(st.floats(0.08, 0.2), st.floats(0.6, 0.8), st.floats(0.16, 0.22))
    return Case(
        touch,
        stature=draw(st.floats(1.45, 2.0)),
        hand=draw(st.none() | hands),
        palm=draw(st.sampled_from(["down", "in", "up"])),
        sway=draw(st.just(0.0) | st.floats(-0.3, 0.3)),
    )


@st.composite
def _directions(draw: st.DrawFn) -> Vec:
    height, angle = draw(st.floats(-1, 1)), draw(st.floats(-math.pi, math.pi))
    radius = math.sqrt(1 - height**2)
    return radius * math.sin(angle), height, radius * math.cos(angle)
