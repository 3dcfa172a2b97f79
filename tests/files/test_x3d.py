"""H-Anim in X3D and VRML."""

import random
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import DATA, data

import cosim
import dacs
from cosim.formats.sources import read_source

pytestmark = pytest.mark.filterwarnings("ignore::cosim.errors.InputWarning")
XML = """<!DOCTYPE X3D PUBLIC "ISO//Web3D//DTD X3D 4.0//EN" "x3d-4.0.dtd"><X3D><Scene>
<HAnimHumanoid scale='2 2 2'>
  <HAnimJoint DEF='A' name='humanoid_root' center='0 1 0'>
    <HAnimJoint DEF='B' name='vl5' center='0, 1.5, 0'/>
  </HAnimJoint> {more}
</HAnimHumanoid> {after} </Scene></X3D>"""
LISTED = (
    "<HAnimJoint USE='A' containerField='joints'/><HAnimJoint USE='B' containerField='joints'/>"
)
MOTION = """<HAnimMotion name='turn' joints='HumanoidRoot IGNORED' frameDuration='0.5'
  channels='1 Zrotation 1 Xrotation' values='0 7 45 7 90 7'/>"""
TIMED = """<TimeSensor DEF='turn'/><TimeSensor DEF='unused'/>
<OrientationInterpolator DEF='I' key='0 1' keyValue='0 0 1 0 0 0 1 1.5707963'/>
<ROUTE fromNode='turn' fromField='fraction_changed' toNode='I' toField='set_fraction'/>
<ROUTE fromNode='I' fromField='value_changed' toNode='A' toField='rotation'/>"""
CLASSIC = """#VRML V2.0 utf8
PROTO Joint [ exposedField SFVec3f center 0 0 0 ] { Transform { center IS center } }
EXTERNPROTO Humanoid [ ] "none.wrl#Humanoid"
Humanoid { scale 2 2 2 info [ "a } in a string" ]  # and a { in a comment
  humanoidBody DEF A Joint { name "humanoid_root" center 0 1 0
    children [ DEF B Joint { name "vl5" center 0, 1.5, 0 } ] }
  joints [ USE A USE B ] }
DEF turn TimeSensor { loop TRUE }
DEF I OrientationInterpolator { key [ 0 1 ] keyValue [ 0 0 1 0, 0 0 1 1.5707963 ] }
ROUTE turn.fraction_changed TO I.set_fraction
ROUTE I.value_changed TO A.set_rotation
"""
TEXTS = [
    ("x3d", XML.format(more="", after=TIMED)),
    ("x3d", XML.format(more=LISTED, after=TIMED)),
    ("x3d", XML.format(more=MOTION, after="")),
    ("wrl", CLASSIC),
]


def places(path, animation=None):
    bvh = read_source(path, animation).bvh
    return bvh.poses().to_world(bvh.skeleton.parents).positions


@pytest.mark.parametrize(("ending", "text"), TEXTS, ids=["bare", "listed", "motion", "classic"])
def test_each_way_to_write_two_joints_that_turn(tmp_path, ending, text):
    (path := tmp_path / f"a.{ending}").write_text(text)
    source, found = read_source(path), places(path)
    assert (source.bvh.skeleton.names, source.animations) == (("humanoid_root", "vl5"), ["turn"])
    np.testing.assert_allclose(found[-1], [[0, 2, 0], [-1, 2, 0]], atol=1e-5)
    np.testing.assert_allclose(found[len(found) // 2, 1], [-(0.5**0.5), 2 + 0.5**0.5, 0], atol=1e-5)

    dacs.convert(path, out := tmp_path / "out.x3d")
    np.testing.assert_allclose(places(out)[-1], found[-1], atol=1e-5)
    assert len(ElementTree.parse(out).findall(".//HAnimJoint[@containerField='joints']")) == 2


def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path):
    draw, refused = random.Random(0), 0
    for ending, text in TEXTS * 150:
        words = text.split(" ")
        junk = [
            "",
            "0",
            "-1",
            "1e99",
            "nan",
            "{",
            "}",
            "[",
            '"',
            "ROUTE",
            "PROTO",
            draw.choice(words),
        ]
        words[draw.randrange(len(words))] = draw.choice(junk)
        (path := tmp_path / f"a.{ending}").write_text(" ".join(words))
        refused += 1
        with suppress(dacs.InputError):
            assert np.isfinite(read_source(path).bvh.values).all()
            refused -= 1
    assert 100 < refused < 600


@pytest.mark.parametrize("path", sorted(DATA.glob("hanim/*")), ids=lambda path: path.name)
def test_a_humanoid_reacts_and_is_written_as_x3d(path, tmp_path):
    names = dacs.inspect(path)["animations"]
    given = cosim.Character.read(path, animation=names[1] if len(names) > 1 else None)
    assert 1.2 < given.rig.stature[0] < 2.2
    burn, out = dacs.Heat("right_hand", 120, start=0.2), tmp_path / "out.x3d"
    take = dacs.react(given, [burn], out, extend=True).takes["clip"]
    left, right = (np.abs(take.departure(f"{side}_hand")).max() for side in ("left", "right"))
    assert right > max(0.08, left)
    np.testing.assert_allclose(
        places(out)[0], given.rig.to_world(take.motion).positions[0], atol=1e-4
    )


def test_three_encodings_of_one_figure_agree():
    first, *others = (places(path, "Walk_Time") for path in data("hanim/[Nn]ancy*"))
    for other in others:
        np.testing.assert_allclose(other, first, atol=0.002)


def test_a_clip_comes_back_from_x3d(clip, tmp_path):
    dacs.convert(clip, tmp_path / "out.x3d")
    given = cosim.Character.read(clip)
    np.testing.assert_allclose(
        places(tmp_path / "out.x3d"), given.rig.to_world(given.frames).positions, atol=1e-4
    )
