"""Real mouse drags of the hot ball fire the right sense, at the place that they aim for."""

import os

import numpy as np
import pytest
from lab.visiting import events, motion, place, skin, visiting

from dacs.lab.lab import open_lab

SEEDS = range(*map(int, os.environ.get("DACS_TEST_SEEDS", "0:12").split(":")))


@pytest.fixture(scope="module")
def visit():
    with open_lab() as lab, visiting(lab, 900, 640) as own:
        yield own


@pytest.mark.parametrize("seed", SEEDS)
def test_a_drag_gives_heat_alone_and_only_where_it_ends(visit, seed):
    rng, lab = np.random.default_rng(seed), visit.lab
    temperature, hand = (30, 70, 120)[seed % 3], ("left_hand", "right_hand")[seed % 2]
    visit.press("Start again")
    visit.type("Heat", temperature)
    visit.play(90)
    start = visit.pixel(place(lab, "hot"))
    end = visit.pixel(skin(lab, hand, rng.uniform(0.2, 0.7))) + rng.uniform(-2, 2, 2)
    # From a flick to a drag of 1.5 s, straight or round by any part of the body.
    steps, frames = int(rng.integers(1, 7)), int(rng.choice([0, 5, 25]))
    via = visit.pixel(skin(lab, str(rng.choice(["head", "pelvis", "left_thigh", hand]))))
    # The ball must not come to rest just because the test is slow.
    visit.page.evaluate("window.setTimeout = () => 0")
    visit.mouse.move(*start)
    visit.mouse.down()
    for share in np.linspace(0, 1, steps + 1)[1:]:
        visit.mouse.move(
            *((1 - share) ** 2 * start + 2 * share * (1 - share) * via + share**2 * end)
        )
        visit.play(frames)
    visit.mouse.up()
    visit.play(150)
    felt = {(own["sense"], own["site"]) for own in events(lab, "stimulus")}
    if temperature == 30:
        assert not felt
        # It rests on the hand: its radius of 4 cm, and the hand's of 2 cm, from the hand's axis.
        axis = np.linspace(skin(lab, hand, 0), skin(lab, hand, 1), 50)
        gap = np.linalg.norm(place(lab, "hot") - axis, axis=1).min()
        assert gap == pytest.approx(0.06, abs=0.008)
        assert np.abs(motion(lab)[-1] - motion(lab)[89]).max() < 0.05
    else:
        assert felt == {("heat", hand)}
        assert {own["source"] for own in events(lab, "reflex")} == {"withdrawal"}


def test_a_ball_that_rests_over_the_skin_touches_it_before_the_button_is_released(visit):
    lab = visit.lab
    visit.page.reload()
    visit.until(lambda: visit.page.locator("#readout h2").count())
    visit.press("Start again")
    visit.type("Heat", 120)
    visit.play(90)
    visit.mouse.move(*visit.pixel(place(lab, "hot")))
    visit.mouse.down()
    visit.mouse.move(*visit.pixel(skin(lab, "chest")), steps=3)
    visit.until(lambda: any(own.site for own in lab.transport.experiment.drags.values()))
    visit.play(50)
    visit.mouse.up()
    assert {(own["sense"], own["site"]) for own in events(lab, "stimulus")} == {("heat", "chest")}
