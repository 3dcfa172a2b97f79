import fcl
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import cosim
import dacs
from cosim.errors import InputError, InputWarning
from cosim.scene.box_decomposition import cover


def plates(*boxes):
    moved = trimesh.transformations.translation_matrix
    return trimesh.util.concatenate([trimesh.creation.box(size, moved(at)) for size, at in boxes])


def booth():
    """A back and two sides of 6 mm."""
    side = (0.006, 0.4, 0.3)
    return plates(((0.5, 0.4, 0.006), (0, 0, 0)), (side, (0.25, 0, 0.15)), (side, (-0.25, 0, 0.15)))


def window():
    rail, post = (0.6, 0.1, 0.01), (0.1, 0.3, 0.01)
    return plates(
        (rail, (0, 0.2, 0)), (rail, (0, -0.2, 0)), (post, (0.25, 0, 0)), (post, (-0.25, 0, 0))
    )


def sheet():
    """A bent face without thickness."""
    corners = [(x, y, 0.2 * (x > 0.3)) for x in (0, 0.3, 0.4) for y in (0, 0.3)]
    return trimesh.Trimesh(corners, [(0, 1, 2), (1, 3, 2), (2, 3, 4), (3, 5, 4)])


def distances(objects, points):
    scene = cosim.Scene(objects)
    return np.min([scene.distance(name, points) for name in objects], axis=0)


def true_distances(mesh, points):
    model = fcl.BVHModel()
    model.beginModel(len(mesh.vertices), len(mesh.faces))
    model.addSubModel(mesh.vertices, mesh.faces)
    model.endModel()
    probes = (fcl.CollisionObject(fcl.Sphere(1e-9), fcl.Transform(point)) for point in points)
    return np.array([fcl.distance(fcl.CollisionObject(model), probe) for probe in probes])


def load(folder, entry, frame="{}", **overrides):
    path = folder / "cell.yaml"
    head = f"version: 1\nduration: 5 s\nframe: {frame}\navatars:\n  a: {{}}\n"
    path.write_text(f"{head}scene:\n  guard: {entry}\n")
    return dacs.load_scenario(path, overrides).scene


@pytest.mark.parametrize(
    ("make", "most"),
    [(booth, 3), (window, 4), (sheet, 2), (lambda: trimesh.creation.annulus(0.15, 0.16, 0.2), 24)],
)
def test_boxes_hold_a_turned_mesh_and_leave_its_hollows_free(make, most):
    mesh = make().apply_transform(trimesh.transformations.euler_matrix(0.4, 1.1, -0.7))
    found = cover(mesh.triangles.astype(np.float32).astype(float), 0.01)
    boxes = {str(k): box for k, box in enumerate(found.objects(cosim.SceneObject(cosim.Sphere(1))))}
    assert len(boxes) <= most
    assert distances(boxes, mesh.sample(2000, seed=1)).max() < 2e-5
    points = np.random.default_rng(0).uniform(*mesh.bounds, (400, 3))
    errors = true_distances(mesh, points) - np.maximum(distances(boxes, points), 0)
    assert errors.min() > -2e-5
    assert errors.max() < 0.0105


@pytest.mark.parametrize("kind", ["stl", "stl_ascii"])
def test_a_file_in_millimetres_with_z_up_is_placed_by_its_origin(tmp_path, kind):
    booth().apply_scale(1000).export(tmp_path / "Guard.STL", kind)
    entry = "{mesh: Guard.STL, at: [0, -1000, 500], temperature: 50}"
    scene = load(tmp_path, entry, "{up: z, length: mm}")
    assert list(scene) == ["guard.0", "guard.1", "guard.2"]
    assert {own.temperature for own in scene.values()} == {50}
    # Its back is now a floor, and its sides stand on that.
    found = distances(scene, [(0, 0.6, 1), (0.2, 0.75, 1), (0.25, 0.9, 1)])
    assert found == pytest.approx([0.097, 0.047, 0.1], abs=1e-4)


def test_one_box_keeps_the_id(tmp_path):
    plates(((100, 200, 300), (0, 0, 0))).export(tmp_path / "block.stl")
    scene = load(tmp_path, "{mesh: block.stl, scale: 0.001}")
    assert sorted(scene["guard"].shape.half) == pytest.approx([0.05, 0.1, 0.15])


def test_boxes_stay_together_on_a_track_that_turns(tmp_path):
    (mesh := booth()).export(tmp_path / "guard.stl")
    rows = "time,x,y,z,qw,qx,qy,qz\n0,0,0,0,1,0,0,0\n2,2,0,0,0.70711,0,0.70711,0\n"
    (tmp_path / "swing.csv").write_text(rows)
    scene = cosim.Scene(load(tmp_path, "{mesh: guard.stl, track: swing.csv}"))
    scene.advance(1.0)
    points = Rotation.from_euler("y", 45, degrees=True).apply(mesh.sample(300, seed=0))
    found = np.min([scene.distance(name, points + np.eye(3)[0]) for name in scene.objects], axis=0)
    assert found.max() < 1e-4


def test_too_fine_a_mesh_gets_a_warning_and_is_still_held(tmp_path, monkeypatch):
    monkeypatch.setattr("cosim.scene.box_decomposition.MOST_BOXES", 6)
    cubes = [((0.02,) * 3, (0.1 * (k % 3), 0.1 * (k // 3), 0)) for k in range(9)]
    (mesh := plates(*cubes)).export(tmp_path / "studs.stl")
    with pytest.warns(InputWarning, match="stand out by up to"):
        scene = load(tmp_path, "{mesh: studs.stl}")
    assert len(scene) <= 6
    assert distances(scene, mesh.vertices).max() < 2e-5


@pytest.mark.parametrize(
    ("change", "entry", "cause"),
    [
        (lambda data: data[:-30], "{mesh: a.stl}", "cut short"),
        (lambda data: b"", "{mesh: a.stl}", "cut short"),
        (
            lambda data: b"solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0",
            "{mesh: a.stl}",
            "cut short",
        ),
        (lambda data: data[:96] + b"\xff" * 4 + data[100:], "{mesh: a.stl}", "triangle 1 has"),
        (bytes, "{mesh: a.stl, scale: 1000}", "506 m across.*'scale'"),
        (bytes, "{mesh: b.stl}", "b.stl: cannot read it"),
        (bytes, "{mesh: a.obj}", r"an \.stl file"),
        (bytes, "{mesh: a.stl, velocity: [0, 1, 0]}", "cannot be thrown"),
        (bytes, "{sphere: 1, tolerance: 1 cm}", "only a mesh"),
        (bytes, "{sphere: 1, loop: true}", "only a track"),
    ],
)
def test_bad_meshes_are_refused_with_their_place(tmp_path, change, entry, cause):
    (tmp_path / "a.stl").write_bytes(change(booth().export(file_type="stl")))
    with pytest.raises(InputError, match=cause) as error:
        load(tmp_path, entry)
    assert "cell.yaml, line 7: scene.guard." in str(error.value)


def test_a_track_loops_for_the_whole_run_if_it_is_closed(tmp_path):
    (tmp_path / "lap.csv").write_text("time,x,y,z\n0,0,1,0\n1,2,1,0\n2,0,1,0\n")
    track = load(tmp_path, "{sphere: 0.1, track: lap.csv, loop: true, speed: 2}")["guard"].track
    assert track.at(np.array([0.25, 1.0, 3.5, 4.75]))[:, 4] == pytest.approx([1, 0, 2, 1])
    (tmp_path / "lap.csv").write_text("time,x,y,z\n0,0,1,0\n1,2,1,0\n")
    with pytest.raises(InputError, match="pose of its first"):
        load(tmp_path, "{sphere: 0.1, track: lap.csv, loop: true}")
