"""Robots' descriptions and logs, as their makers publish them and as users save them."""

from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from helpers import ROOT

import dacs
from dacs.physics.impact import DRIVE
from dacs.robots.linkage import Linkage

PUBLISHED = Path(
    distribution("example-robot-data").locate_file("cmeel.prefix/share/example-robot-data/robots")
)
ARM = ROOT / "scenarios/shared-bench/arm.xml"
LEVER = """<mujoco><worldbody><body name="lever">
<joint name="pivot" axis="0 0 1" actuatorfrcrange="-9 9"/>
<inertial pos="0.5 0 0" mass="3" diaginertia="1e-5 1e-5 1e-5"/><geom size="0.05" pos="0.5 0 0"/>
<body name="tip" pos="0.5 0 0"><inertial pos="0 0 0" mass="0.001" diaginertia="1e-6 1e-6 1e-6"/>
</body></body></worldbody></mujoco>"""


def by_mujoco_alone(path):
    """Load a URDF's links and joints as they are. MuJoCo cannot find its meshes by itself."""
    root = ElementTree.parse(path).getroot()
    for link in root.iter("link"):
        link[:] = link.findall("inertial")
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
    spec.compiler.fusestatic, spec.compiler.balanceinertia = False, True
    return spec.compile()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["ur_description/urdf/ur10_robot.urdf", "panda_description/urdf/panda.urdf"]
)
def test_a_published_robots_links_are_where_mujoco_has_them(tmp_path, name):
    model = by_mujoco_alone(PUBLISHED / name)
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    poses = random.uniform(*np.clip(model.jnt_range, -2, 2).T, (3, model.nq))
    joints = [model.joint(k).name for k in range(model.njnt)]
    rows = [["time", *joints], *([k, *own] for k, own in enumerate(poses))]
    (tmp_path / "log.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    (tmp_path / "s.yaml").write_text(
        "version: 2\nduration: 2.1\navatars: {w: {dynamics: kinematic}}\n"
        f"robots: {{r: {{model: '{PUBLISHED / name}', at: [3, 1, 0], joints: log.csv}}}}"
    )
    result = dacs.run(tmp_path / "s.yaml")
    robot = result.scenario.robots["r"].model
    assert len({part.link for part in robot.parts}) >= 7
    for second, pose in enumerate(poses):
        data.qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        for part, solid in zip(robot.parts, result.solids[100 * second], strict=True):
            link = data.body(robot.links[part.link])
            x, y, z = link.xpos + link.xmat.reshape(3, 3) @ part.transform[4:]
            assert solid["transform"][4:] == pytest.approx([3 + x, 1 + z, -y], abs=1e-6)


def test_a_missing_mesh_is_named(tmp_path):
    text = (PUBLISHED / "ur_description/urdf/ur10_robot.urdf").read_text()
    (tmp_path / "ur.urdf").write_text(text)
    with pytest.raises(
        dacs.InputError, match=r"ur\.urdf.*line \d+.*collision/base\.stl' is missing"
    ):
        dacs.RobotModel.read(tmp_path / "ur.urdf")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html/>", "begins with <html>"),
        ("<robot><link", "line 1"),
        ('<robot name="r"><link name="a"/></robot>', "needs a joint"),
        ('<mujoco><include file="hand.xml"/></mujoco>', "'hand.xml' is missing"),
        ('<mujoco><asset><mesh file="a.stl"/></asset></mujoco>', "'a.stl' is missing"),
        ("<mujoco><worldbody><planet/></worldbody></mujoco>", "MuJoCo cannot load it.*planet"),
    ],
)
def test_a_bad_description_is_refused(tmp_path, text, cause):
    (tmp_path / "r.xml").write_text(text)
    with pytest.raises(dacs.InputError, match=rf"r\.xml.*{cause}"):
        dacs.RobotModel.read(tmp_path / "r.xml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,pan,elbw\n0,0,0", "line 1.*'elbw'.*Did you mean 'elbow'"),
        ("time,pan\n0,0\n1,90", "line 3.*outside its range.*in rad or m"),
        ("time,pan\n0,0\n0,1", "line 3.*time must rise"),
        ("time,pan [mm]\n0,0", "unit of pan"),
        ("time,pan,pan [deg]\n0,0,0", "appears twice"),
        ("time\n0", "no header row"),
    ],
)
def test_a_bad_log_is_refused_with_its_place(tmp_path, text, cause):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(dacs.InputError, match=rf"log\.csv.*{cause}"):
        dacs.JointLog.read(tmp_path / "log.csv", dacs.RobotModel.read(ARM))


def test_a_log_is_read_as_a_spreadsheet_saves_it(tmp_path):
    text = "Time,Elbow (deg),,\r\n10, 0 ,,\r\n12,90,,\r\n,,,\r\n"
    (tmp_path / "log.csv").write_bytes(text.encode("utf-8-sig"))
    log = dacs.JointLog.read(tmp_path / "log.csv", dacs.RobotModel.read(ARM))
    assert log.joints == ("elbow",)
    assert log.at(1.0) == pytest.approx([np.pi / 4])


@pytest.mark.parametrize("payload", [0.0, 2.0])
def test_a_lever_has_its_mass_and_its_payload_and_pushes_as_its_motor_allows(tmp_path, payload):
    (tmp_path / "r.xml").write_text(LEVER)
    model = dacs.RobotModel.read(tmp_path / "r.xml")
    linkage = Linkage(dacs.Robot(model, controller=lambda _: [1.0], payload=payload))
    linkage.place(np.zeros(1))
    linkage.write_drives(np.ones(1), None, drives := np.zeros(1, DRIVE))
    assert 1 / drives["mobility"][0, 2, 2] == pytest.approx(3 + payload, rel=1e-3)
    assert drives["force"][0] == pytest.approx(9 / 0.5)


def test_a_robot_may_not_share_its_id_with_an_object(tmp_path):
    text = f"version: 2\nscene: {{r: {{sphere: 1}}}}\nrobots: {{r: {{model: '{ARM}'}}}}\n"
    (tmp_path / "s.yaml").write_text(text + "duration: 1\navatars: {w: {at: [5, 0, 0]}}")
    with pytest.raises(dacs.InputError, match=r"s\.yaml.*'r'"):
        dacs.load_scenario(tmp_path / "s.yaml")
