"""H-Anim in X3D and VRML."""

import random
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import DATA, data, program, sealed, shell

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


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(DATA.glob("hanim/*")), ids=lambda path: path.name)
def test_a_humanoid_reacts_and_is_written_as_x3d(path, tmp_path):
    names = dacs.inspect(path)["animations"]
    given = cosim.Character.read(path, animation=names[1] if len(names) > 1 else None)
    assert 1.2 < given.rig.stature[0] < 2.2
    burn, out = dacs.Heat("right_hand", 120, start=0.2), tmp_path / "out.x3d"
    take = dacs.react(given, [burn], out, extend=True).takes["clip"]
    left, right = (np.abs(take.offset(f"{side}_hand")).max() for side in ("left", "right"))
    assert right > max(0.08, left)
    played = given.document.animation
    new = "reaction" if played is None else f"{played}_reaction"
    np.testing.assert_allclose(
        places(out, new)[0], given.rig.to_world(take.motion).positions[0], atol=1e-4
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


@pytest.mark.parametrize("name", ["JoeKick.x3d", "nancy.wrl", "DonHumanoidNoSegSite.x3dv"])
def test_a_file_comes_back_whole_with_one_more_animation(name, tmp_path):
    (path,), out = data(f"hanim/{name}"), tmp_path / name
    old = dacs.inspect(path)["animations"]
    dacs.react(cosim.Character.read(path, animation=old[0] if old else None), [], out)
    assert set(path.read_text().split()) <= set(out.read_text().split())
    if old:
        *kept, new = dacs.inspect(out)["animations"]
        assert kept == old
        np.testing.assert_allclose(places(out, new), places(path, old[0]), atol=1e-5)


SHAPES = """<X3D><Scene><HAnimHumanoid scale='2 2 2'>
<HAnimJoint name='a' skinCoordIndex='0 1 2' skinCoordWeight='1 1 0.25'>
  <HAnimDisplacer coordIndex='1' displacements='0 0 4' weight='0.5'/>
  <HAnimJoint name='b' center='0 1 0' skinCoordIndex='2' skinCoordWeight='0.75'>
    <HAnimSegment><HAnimSite name='b_tip' translation='0 1.5 0'/>
      <Transform translation='5 0 0'><Shape>
        <Appearance><Material diffuseColor='1 0 0'/></Appearance>
        <IndexedFaceSet coordIndex='0 1 2 3'><Coordinate point='0 0 0 1 0 0 1 1 0 0 1 0'/>
        </IndexedFaceSet>
      </Shape></Transform></HAnimSegment>
  </HAnimJoint></HAnimJoint>
<Coordinate DEF='C' point='0 0 0 1 0 0 0 1 0'/>
<Shape><IndexedFaceSet coordIndex='0 1 2 -1'><Coordinate USE='C'/></IndexedFaceSet></Shape>
</HAnimHumanoid></Scene></X3D>"""


def shapes(folder, text):
    (folder / "a.x3d").write_text(text)
    document, bvh, _ = read_source(folder / "a.x3d")
    return bvh.skeleton, document.surfaces(bvh.skeleton)


def test_sites_segments_skin_and_displacers(tmp_path):
    skeleton, (square, skin) = shapes(tmp_path, SHAPES)
    assert skeleton.tips.tolist() == [[0, 0, 0], [0, 1, 0]]
    assert (square.faces.tolist(), square.colour.tolist()) == ([[0, 1, 2], [0, 2, 3]], [1, 0, 0])
    assert (square.vertices[2].tolist(), square.joints[2, 0]) == ([12, 2, 0], 1)
    assert skin.vertices[1].tolist() == [2, 0, 4]
    assert (skin.joints[2, :2].tolist(), skin.weights[2, :2].tolist()) == ([1, 0], [0.75, 0.25])


@pytest.mark.slow
def test_damaged_shapes_are_read_or_refused_with_a_message(tmp_path):
    draw, refused = random.Random(0), 0
    for _ in range(300):
        parts = SHAPES.split("'")
        parts[draw.randrange(1, len(parts), 2)] = draw.choice(
            ["", "9", "-5 1 1", "C", "0 0 0", "x"]
        )
        try:
            assert all(
                np.isfinite(own.vertices).all() for own in shapes(tmp_path, "'".join(parts))[1]
            )
        except dacs.InputError:
            refused += 1
    assert 50 < refused < 300


def test_a_group_that_holds_itself_is_refused(tmp_path):
    with pytest.raises(dacs.InputError, match="over 100,000 nodes"):
        shapes(
            tmp_path,
            SHAPES.replace("<Shape><I", "<Group DEF='G'><Group USE='G'/></Group><Shape><I"),
        )


@pytest.mark.slow
def test_a_reflex_keeps_to_a_files_joint_limits(tmp_path):
    rig, path = cosim.hanim(), tmp_path / "a.x3d"
    cosim.Character.of(rig).bvh.write(tmp_path / "a.bvh")
    dacs.convert(tmp_path / "a.bvh", path)

    def flexion():
        take = dacs.react(path, [dacs.Heat("right_hand", 150, start=0.1)]).takes["clip"]
        turns = take.motion.rotations[:, take.character.rig.joint("right_elbow")]
        return np.degrees(2 * np.arcsin(-turns[:, 1]).max())

    assert flexion() > 60
    limits = 'name="r_elbow" llimit="-0.5 -2 -1" ulimit="0 2 1"'
    path.write_text(path.read_text().replace('name="r_elbow"', limits))
    assert dacs.inspect(path)["limits"] == ["r_elbow"]
    assert flexion() == pytest.approx(np.degrees(0.5), abs=1.5)


def rewritten(path, encoding):
    """Return a file as Castle's reader writes it again. It must have no complaint."""
    outcome = shell(sealed([program("tovrmlx3d"), "--encoding", encoding, path]), timeout=120)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    return outcome.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "encoding"), [("x3d", "xml"), ("x3dv", "classic")])
def test_an_outside_reader_opens_a_run_and_a_reaction_added_to_it(tmp_path, ending, encoding):
    # Only our own files go to it, since it would fetch what the samples refer to.
    result = dacs.run("thrown-ball", tmp_path, overrides={"duration": 1}, format="x3d")
    theirs, take = tmp_path / f"theirs.{ending}", result.takes["worker"]
    theirs.write_text(rewritten(tmp_path / "worker.x3d", encoding))
    ours = take.character.rig.to_world(take.motion).positions
    np.testing.assert_allclose(places(theirs)[-1], ours[-1], atol=1e-3)
    assert f"{next(iter(result.scenario.scene))}_1" in theirs.read_text()

    dacs.react(theirs, [dacs.Heat("right_hand", 120, start=0.1)], out := tmp_path / f"a.{ending}")
    theirs.write_text(rewritten(out, encoding))
    assert dacs.inspect(theirs)["animations"] == ["thrown_ball", "thrown_ball_reaction"]
