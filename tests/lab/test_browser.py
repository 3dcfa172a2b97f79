"""The lab's controls under a real mouse."""

import re

import numpy as np
import pytest
from lab.visiting import events, motion, place, skin, visiting

import dacs
from dacs.lab.lab import open_lab
from dacs.lab.setup import DEFAULT

NAME = "=<img src=x onerror=alert(1)>"
INTERNAL = r"spread|bounce|effector|analyzer|entity|gate|MMU|stimulus|kinematic|\w_\w"


def use_every_control(visit):
    lab, page, mouse = visit.lab, visit.page, visit.mouse
    visit.play(60)
    visit.type("Heat", 95)
    page.get_by_label("Material").select_option("copper")
    mouse.move(*visit.pixel(place(lab, "hot")))
    mouse.down()
    mouse.move(*visit.pixel(skin(lab, "left_hand")), steps=2)
    mouse.up()
    visit.play(110)
    opened = page.locator("#readout g:is(.open, .opened)").all_text_contents()
    assert {"left arm", "left hand"} <= {own.strip() for own in opened}
    visit.press("Bring it back")
    visit.check("Second person")
    visit.check("Poke")
    visit.type("Force", 120)
    mouse.click(*visit.pixel(skin(lab, "chest", avatar=1)))
    visit.play(40)
    visit.type("Level", 120)
    visit.press("Bang")
    visit.play(100)
    visit.check("Shove")
    mouse.move(*(start := visit.pixel(skin(lab, "chest"))))
    mouse.down()
    mouse.move(*(start + np.array([50, 0])), steps=2)
    mouse.up()
    visit.play(250)
    page.get_by_label("Throw at").select_option(label="chest")
    visit.press("Throw")
    visit.play(300)
    visit.check("Startle", False)
    visit.check("Spontaneous")
    visit.check("Has mass", False)
    visit.press("Undo")
    visit.press("Redo")
    visit.press("Undo")
    visit.press("Trip")
    visit.play(500)
    page.get_by_label("Watch").select_option(label="colleague")
    visit.press("Slip")
    visit.play(450)
    visit.type("Time in seconds", 17.5)
    visit.press("Bang")
    visit.play(50)


def test_an_experiment_with_every_control_runs_and_reopens_the_same(tmp_path):
    # The default lab, under a name that is markup.
    (source := tmp_path / f"{NAME}.yaml").write_bytes(DEFAULT.read_bytes())
    with open_lab(source, out=tmp_path) as lab, visiting(lab, 1200, 760) as visit:
        use_every_control(visit)
        visit.press("Save")
        assert NAME in visit.page.get_by_role("status").text_content()
        assert visit.page.locator("img").count() == 0
        titles = visit.page.locator(".marks button").evaluate_all(
            "all => all.map(own => own.title)"
        )
        shown = " ".join([*titles, *visit.page.locator("aside, #toolbar").all_inner_texts()])
        assert re.findall(INTERNAL, shown) == []
        lived = {name: motion(lab, name) for name in ("person", "colleague")}

    (saved,) = tmp_path.glob("*-saved-001/*.yaml")
    result = dacs.run(saved)
    felt = {(own.avatar, own.family, own.sense) for own in result.reactions}
    assert {("person", "withdrawal", "heat"), ("colleague", "withdrawal", "force")} <= felt
    assert {("person", "balance", "sway"), ("person", "protection", "sight")} <= felt
    assert "startle" not in {family for _, family, _ in felt}
    assert {("person", "trip"), ("colleague", "slip")} <= {
        (e.avatar, e.type) for e in result.events
    }
    with open_lab(saved.parent) as lab:
        while lab.transport.experiment.is_behind:
            lab.tick(0.0)
        for name, own in lived.items():
            assert np.array_equal(result.takes[name].motion.data.astype(np.float32), own)
            assert np.array_equal(motion(lab, name), own)
        assert list(lab.transport.frame_buffer.props) == ["hot", "ball", "beam", "spill"]


def test_choosing_someone_changes_nothing_and_brings_them_into_view():
    crowd = {"avatars.person.count": 20, "stimuli": None}
    with open_lab("crowd", overrides=crowd) as lab, visiting(lab, 900, 640) as visit:
        visit.play(60)
        visit.type("Time in seconds", 0.3)
        nearest = min(range(20), key=lambda k: -visit.pixel(skin(lab, "left_foot", avatar=k))[1])
        visit.mouse.click(*visit.pixel(skin(lab, "chest", avatar=nearest)))
        visit.settle()
        assert lab.controls.watched == nearest
        assert (lab.transport.last, lab.transport.experiment.log.entries()) == (60, {})

        visit.page.evaluate("view.distance = 5")
        visit.page.get_by_label("Watch").select_option(label="person.19")
        visit.settle()
        box = visit.page.locator("canvas").bounding_box()
        assert abs(visit.pixel(skin(lab, "pelvis", avatar=19))[0] - box["width"] / 2) < 80
        assert visit.page.locator(".names span:visible").all_inner_texts() == ["person.19"]


def test_a_click_does_not_pass_through_an_object():
    screen = {"scene": {"screen": {"box": [0.5, 0.4, 0.02], "at": [0.2, 1.4, 0.6]}}}
    with open_lab(overrides=screen) as lab, visiting(lab, 900, 640) as visit:
        visit.check("Poke")
        for site, pokes in (("chest", 0), ("right_shin", 1)):
            visit.mouse.click(*visit.pixel(skin(lab, site)))
            visit.settle()
            assert len(lab.transport.experiment.log.stimuli) == pokes


@pytest.mark.parametrize("width", [800, 1400])
def test_the_controls_fit_and_keep_their_values_and_the_timeline_finds_a_reaction(width):
    with open_lab() as lab, visiting(lab, width, 700) as visit:
        page = visit.page
        clipped = "all => all.filter(own => own.scrollWidth > own.clientWidth + 1).length"
        assert page.locator("html, aside, button:visible").evaluate_all(clipped) == 0
        assert page.locator("canvas").bounding_box()["width"] > 0.5 * width
        assert page.get_by_role("slider", name="Time").bounding_box()["width"] > 0.55 * width

        visit.type("Heat", 45.5)
        page.get_by_label("Material").select_option("wood")
        visit.play(5)
        visit.press("Start again")
        assert lab.controls.state()["object"] == {
            "name": "hot",
            "temperature": 45.5,
            "material": "wood",
        }
        assert page.get_by_label("Heat", exact=True).input_value() == "45.5"

        visit.play(100)
        visit.press("Bang")
        visit.play(200)
        page.get_by_role("button", name=re.compile("Startles")).click()
        visit.settle()
        assert lab.transport.frame == round(100 * events(lab, "reflex")[0]["time"])
