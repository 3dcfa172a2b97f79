import json
from pathlib import Path

import numpy as np
import pytest
from helpers import stove
from PIL import Image

import cosim
import dacs

QUICK = ("run", "stove", "--placement", "inline", "--set", "duration=1")
FILES = ["events.jsonl", "index.html", "summary.json", "trace.npz", "view.npz", "worker.bvh"]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_run_writes_its_folder_and_says_what_happened(command):
    outcome, folder, result = command(*QUICK), Path("runs/stove-001"), stove(duration=1)
    assert outcome.status == 0
    assert "0.50 s, left hand, heat 100 °C (red): withdrawal." in outcome.out
    assert sorted(contents(folder)) == FILES

    written = cosim.Character.read(folder / "worker.bvh")
    assert (written.bvh.fps, written.metres_per_unit) == (100, 1)
    made = (written.frames, result.takes["worker"].motion)
    np.testing.assert_allclose(*(written.rig.to_world(m).positions for m in made), atol=1e-5)

    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    assert all(list(event)[:4] == ["time", "avatar", "type", "source"] for event in events)
    assert [event["time"] for event in events] == sorted(event["time"] for event in events)
    assert ("interrupted", "reach") in [(event["type"], event["source"]) for event in events]

    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["format"], summary["scenario"]["duration"], summary["actors"]) == (1, 1, [])
    assert summary["frame_ms"].keys() == {"median", "p99", "mean"}
    assert summary["reactions"][0]["peak_speed"] == result.reactions[0].peak_speed

    trace = np.load(folder / "trace.npz")
    hand = trace["sensors"].tolist().index("left_hand.heat")
    assert trace["zones"][49:51, 0, hand].tolist() == [0, 2]
    assert trace["gates"][:, 0, trace["entities"].tolist().index("left_arm")].any()
    flexor = trace["muscles"].tolist().index("left_arm.effector.elbow_flexor")
    pair = trace["activations"][:, 0, flexor : flexor + 2]
    assert not pair[:58].any()
    assert pair[70, 0] > pair[70, 1] > 0


@pytest.mark.slow
def test_results_are_replaced_only_with_overwrite_and_other_files_never(command):
    assert [command(*QUICK).status for _ in range(2)] == [0, 0]
    assert sorted(path.name for path in Path("runs").iterdir()) == ["stove-001", "stove-002"]
    Path("runs/stove-001/notes.bvh").write_text("mine")
    before, again = contents("runs/stove-001"), (*QUICK, "--out", "runs/stove-001")
    refused = command(*again)
    assert (refused.status, "--overwrite" in refused.err) == (2, True)
    assert command(*again, "--overwrite", "--set", "rate=-1").status == 2
    assert contents("runs/stove-001") == before

    assert command(*again, "--overwrite", "--set", "avatars.worker.count=3").status == 0
    assert sorted(contents("runs/stove-001")) == sorted(
        [*FILES[:-1], "notes.bvh", "worker.motion.npz"]
    )
    assert np.load("runs/stove-001/worker.motion.npz")["rotations"].shape[:2] == (101, 3)


def test_a_full_disk_leaves_the_earlier_result(command, monkeypatch):
    command(*QUICK, "--out", "out")
    before = contents("out")

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("dacs.output.folder.write_npz", full)
    outcome = command(*QUICK, "--out", "out", "--overwrite", "--set", "scene.burner.temperature=50")
    assert (outcome.status, "No space left" in outcome.err) == (2, True)
    assert contents("out") == before


def test_a_failed_instruction_keeps_the_frames_and_exits_with_1(command, monkeypatch):
    monkeypatch.setattr(cosim.Hold, "do_step", lambda self, state: 1 / 0)
    outcome = command(*QUICK, "--out", "out")
    assert outcome.status == 1
    assert "reach of worker at 0 s: ZeroDivisionError" in outcome.err
    assert sorted(contents("out")) == FILES


def test_a_name_stays_text_in_the_page(tmp_path):
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()))
    dacs.run(dacs.Scenario(name="<img src=x>", avatars={"a": avatar}, duration=0), tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert "<img src=x>" not in page
    assert page.count("&lt;img src=x&gt;") == 2


@pytest.mark.slow
@pytest.mark.parametrize("other", ["right_hand:393.15K@30f", "right_hand:248F@1000ms"])
def test_react_takes_frames_and_other_units(command, clip, other):
    outcome = command("react", clip, "--heat", "right_hand:120C@1.0s", "-o", "a.bvh")
    assert (outcome.status, ", recovery " in outcome.out) == (0, True)
    command("react", clip, "--heat", other, "-o", "b.bvh")
    a, b = (cosim.Character.read(name).bvh.values for name in ("a.bvh", "b.bvh"))
    np.testing.assert_allclose(a, b, atol=1e-5)


def test_inspect_prints_only_json(command, clip):
    found = json.loads(command("inspect", clip, "--json").out)
    assert (found["frames"], found["roles"]["left_elbow"]) == (121, "l_elbow")
    assert "right_forearm" in found["sites"]
    assert "1 unit = 0.01 m, Y up" in command("inspect", clip).out


@pytest.mark.slow
def test_films_show_the_movement(command):
    command(*QUICK, "--film", "a.gif")
    command(*QUICK, "--film", "a.png")
    with Image.open("a.gif") as gif:
        first = np.asarray(gif.convert("RGB"))[40:]
        gif.seek(gif.n_frames - 1)
        assert 0.003 < (first != np.asarray(gif.convert("RGB"))[40:]).any(axis=2).mean() < 0.1
    with Image.open("a.png") as strip:
        assert strip.size == (1200, 800)
