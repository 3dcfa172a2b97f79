"""Files as people save them give the clean result or a message, and damaged ones a message."""

import random
import warnings
from contextlib import suppress

import numpy as np
import pytest
from helpers import scenario

import cosim
import dacs
from cosim.formats.bvh_reader import read_bvh
from cosim.scene.track import read_track

TRACK = "time,x,y,z\n0,0,1.5,0\n0.5,1,1.5,-2\n"


def track(folder, text):
    (folder / "t.csv").write_bytes(text.encode())
    return read_track(folder / "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TRACK.replace("\n", "\r\n"),
        TRACK.upper(),
        TRACK.replace(",", "\t"),
        TRACK.replace(",", ";"),
        TRACK.replace("\n", "\n\n,,,\n"),
        f"Robot 2, cell A\n\n{TRACK}",
        TRACK.replace(",", '", "').replace("\n", '"\n"').join('""'),
    ],
)
def test_a_track_gives_the_clean_result(tmp_path, text):
    found = track(tmp_path, text)
    assert (found.times.tolist(), found.positions.tolist()) == (
        [0, 0.5],
        [[0, 1.5, 0], [1, 1.5, -2]],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TRACK.replace(",", ";").replace(".", ","), "line 2: y is '1,5'.*decimals with a point"),
        (TRACK.replace(".", ","), "line 2: 5 values for 4 columns"),
        (
            TRACK.replace("time,x,y,z", "Time (s),X [mm],Y [mm],Z [mm]"),
            r"line 1: .*'time \(s\)' has a unit",
        ),
        (TRACK.replace("x,y,z", "x_mm,y_mm,z_mm"), "line 1: .*'x_mm' has a unit.*frame.length"),
        (TRACK.replace("z\n", "z\ns,mm,mm,mm\n"), "line 2: time is 's'"),
    ],
)
def test_an_ambiguous_track_gives_its_cause(tmp_path, text, cause):
    with pytest.raises(dacs.InputError, match=rf"t\.csv, {cause}"):
        track(tmp_path, text)


def test_the_case_of_a_bvh_files_keywords_does_not_matter(clip, tmp_path):
    (tmp_path / "loud.bvh").write_text(clip.read_text().upper())
    assert np.array_equal(read_bvh(tmp_path / "loud.bvh").values, read_bvh(clip).values)
    assert (
        cosim.Character.read(tmp_path / "loud.bvh").rig.roles
        == cosim.Character.read(clip).rig.roles
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("duration: 1\navatars:\n\tw: {}", "line 4.*indent with spaces"),
        ("Duration: 1\navatars: {w: {}}", "line 2.*Did you mean 'duration'"),
    ],
)
def test_a_scenario_with_tabs_or_capitals_gives_its_cause(tmp_path, text, cause):
    with pytest.raises(dacs.InputError, match=cause):
        dacs.load_scenario(scenario(tmp_path, text))


def test_a_damaged_bvh_file_is_read_or_refused_with_a_message(clip, tmp_path):
    head, motion = clip.read_text().split("MOTION")
    rows = motion.splitlines()[2:6]
    clean = "\n".join([head, "MOTION", "Frames: 3", *rows]).replace("\n", " \n ").split(" ")
    draw, refused = random.Random(0), 0
    for _ in range(150):
        words = [*clean]
        for at in draw.sample(range(len(words)), draw.randint(1, 2)):
            words[at] = draw.choice(
                ["", "0", "-1", "1e8", "nan", "{", "}", "\0", draw.choice(clean)]
            )
        (tmp_path / "bad.bvh").write_text(" ".join(words))
        refused += 1
        with suppress(dacs.InputError), warnings.catch_warnings():
            warnings.simplefilter("ignore", dacs.InputWarning)
            assert np.isfinite(cosim.Character.read(tmp_path / "bad.bvh").rig.stance.data).all()
            refused -= 1
    assert 30 < refused < 150


BLOCK = """<?xml version="1.0"?>
<bml xmlns="http://www.bml-initiative.org/bml/bml-1.0" id="b">
  <head id="h" lexeme="NOD" start="0.1"/>
</bml>
"""


def nodding(folder, content):
    (folder / "b.xml").write_bytes(content)
    text = "duration: 0.6\navatars: {w: {}}\nplan: {b: {do: bml, file: b.xml}}"
    return dacs.run(scenario(folder, text)).takes["w"].motion.data


@pytest.mark.parametrize(
    "content",
    [
        BLOCK.replace("\n", "\r\n").encode("utf-8-sig"),
        BLOCK.encode("utf-16"),
        BLOCK.replace("  ", "\t").replace(">\n", ">\n\n").encode(),
    ],
)
def test_a_bml_block_gives_the_clean_result(tmp_path, content):
    clean = nodding(tmp_path, BLOCK.encode())
    assert np.ptp(clean, axis=0).max() > 0.01
    assert np.array_equal(nodding(tmp_path, content), clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"\n{BLOCK}", "declaration not at start"),
        (BLOCK.replace("<bml", "<BML").replace("/bml>", "/BML>"), "BML"),
    ],
)
def test_a_bml_block_that_is_not_well_spelt_gives_its_cause(tmp_path, text, cause):
    with pytest.raises(dacs.InputError, match=rf"b\.xml, line 2.*{cause}"):
        nodding(tmp_path, text.encode())
