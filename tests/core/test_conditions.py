"""The parser of conditions, against an independent evaluation and against noise."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cosim import InputError
from cosim.core.conditions import Condition

TIMES = {"a": 1.0, "walk-2": 2.5, "job.reach": 0.25, "never": math.inf}
SPACE = st.sampled_from(["", " ", "  ", "\t"])
SECONDS = st.integers(0, 40).flatmap(
    lambda n: st.sampled_from([f"{n / 8}", f"{n / 8} s", f"{125 * n}ms"]).map(lambda t: (t, n / 8))
)
EVENTS = st.sampled_from([(f"{source}:end", time) for source, time in TIMES.items()])


def longer(parts):
    @st.composite
    def build(draw):
        gap = draw(SPACE)
        groups = draw(st.lists(st.lists(parts, min_size=1, max_size=3), min_size=1, max_size=3))
        text = f"{gap}||".join(f"&&{gap}".join(text for text, _ in group) for group in groups)
        time = min(max(time for _, time in group) for group in groups)
        delay, seconds = draw(SECONDS)
        return f"({gap}{text}){gap}+{delay}", time + seconds

    return build()


def due(text):
    condition = Condition.parse(text)
    return condition.due(lambda source, _: np.array([TIMES.get(source, 0.0)]), np.zeros(1))[0]


@given(st.recursive(SECONDS | EVENTS, longer, max_leaves=12))
def test_and_is_the_later_time_or_the_earlier_and_and_binds_tighter(case):
    assert due(case[0]) == pytest.approx(case[1])


PIECES = [*"()+:|&.-e 1", "&&", "||", "a:end", "é", "1e999", "ms", "\0", "\n", "٣", "nan"]


@pytest.mark.slow
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_condition_or_bad_input(text):
    with suppress(InputError):
        assert due(text) >= 0


@pytest.mark.parametrize(
    "text",
    ["", "a", "a:end - 1", "a:end & b:end", "(1", "1 2", "1e999", "(" * 5000, "1+" * 9000 + "1"],
    ids=lambda text: text[:16],
)
def test_what_is_no_condition_is_refused(text):
    with pytest.raises(InputError, match="condition"):
        Condition.parse(text)
