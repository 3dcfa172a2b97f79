"""The lab under a real mouse."""

import numpy as np
from lab.visiting import visiting

import dacs
from cosim.body.rig import SITES
from dacs.lab.lab import open_lab
from dacs.lab.setup import DEFAULT

NAME = "=<img src=x onerror=alert(1)>"


def skin(lab, site):
    return lab.scene_view.skins[0][1].ends[0, SITES.index(site)].mean(axis=0)


def play(lab, frames):
    for _ in range(frames):
        lab.transport.step()
    lab.draw()


def test_a_drag_onto_the_hand_causes_a_withdrawal_and_the_saved_scenario_replays_it(tmp_path):
    # The default lab, under a name that is markup.
    source = tmp_path / f"{NAME}.yaml"
    source.write_bytes(DEFAULT.read_bytes())
    with open_lab(source, out=tmp_path) as lab, visiting(lab, 1100, 760, 0.2) as visit:
        experiment, page, mouse = lab.experiment, visit.page, visit.page.mouse
        play(lab, 20)
        held, hot = skin(lab, "left_hand"), experiment.frame_buffer.at("poses", 20)[0, 4:]
        visit.until(visit.is_drawn)
        mouse.move(*visit.pixel(hot))
        mouse.down()
        mouse.move(*visit.pixel(held), steps=2)
        mouse.up()
        visit.until(lambda: np.linalg.norm(experiment.goals.get("hot", hot) - held) < 0.15)
        play(lab, 110)
        assert np.linalg.norm(skin(lab, "left_hand") - held) > 0.15
        opened = page.locator("#readout g:is(.open, .opened)")
        visit.until(opened.count)
        assert [own.strip() for own in opened.all_text_contents()] == ["left arm", "left hand"]

        mouse.click(*visit.pixel(skin(lab, "right_thigh")))
        visit.until(lambda: experiment.log.stimuli)
        play(lab, 30)
        visit.press("Save as a scenario")
        visit.until(lambda: visit.says("Saved."))
        assert NAME in page.get_by_role("status").filter(has_text="Saved.").text_content()
        assert page.locator("img[src=x], .tabler-icon-share").count() == 0
        lived = experiment.frame_buffer.span("person.motion", 0, experiment.frame, 0)

    (saved,) = tmp_path.glob("*-saved-001/*.yaml")
    result = dacs.run(saved)
    felt = {(own.family, own.sense, own.site) for own in result.reactions}
    assert {("withdrawal", "heat", "left_hand"), ("withdrawal", "force", "right_thigh")} <= felt
    assert np.array_equal(result.takes["person"].motion.data.astype(np.float32), lived)
