"""The way from clips to weights, with a tiny network."""

import json

import numpy as np
import pytest
from helpers import require
from motions.acting import act

import cosim
import dacs
from cosim.body.clip import ground_frame
from cosim.gait import features as f
from cosim.gait.model import shipped_model
from cosim.gait.state import SIZE

TINY = {"steps": 110, "experts": 2, "width": 16}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Two people who walk, and one of them runs."""
    folder = tmp_path_factory.mktemp("walks")
    for name, stature, speed in (("a_1", 1.6, 1.2), ("a_2", 1.6, 3.0), ("b_1", 1.85, 1.4)):
        rig = cosim.hanim(stature)
        frames = act(rig, 4.5, cosim.Walk((0, 0, 30), speed=speed)).frames
        cosim.Character.of(rig).animated(frames[100:], 100).write(folder / f"{name}.bvh")
    return folder


@pytest.fixture(scope="module")
def torch():
    try:
        import torch
    except ImportError:
        require(False, "PyTorch")
    return torch


@pytest.fixture(scope="module")
def trained(clips, torch):
    return dacs.train_locomotion(clips, hold_out=["b_*"], **TINY)


@pytest.mark.slow
def test_training_lowers_the_loss_on_someone_left_out(clips, trained):
    untrained = dacs.train_locomotion(clips, hold_out=["b_*"], **TINY | {"steps": 1})
    assert len(trained.about["subjects"]) == 1
    assert trained.about["held_out_loss"] < 0.85 * untrained.about["held_out_loss"]


@pytest.mark.slow
def test_training_that_was_stopped_goes_on_to_the_same_weights(clips, trained, tmp_path):
    def stop(done, total):
        if done == 104:
            raise KeyboardInterrupt

    options, steps = {"hold_out": ["b_*"], "checkpoint": tmp_path / "own.npz", **TINY}, []
    with pytest.raises(KeyboardInterrupt):
        dacs.train_locomotion(clips, progress=stop, **options)
    with pytest.raises(cosim.InputError, match="other clips or options"):
        dacs.train_locomotion(clips, future=2, **options)
    again = dacs.train_locomotion(clips, progress=lambda done, _: steps.append(done), **options)
    assert steps[0] == 101
    assert all(np.array_equal(own, trained.arrays[name]) for name, own in again.arrays.items())


@pytest.mark.parametrize(("gated", "future"), [(6, 6), (2, 1)])
def test_the_exported_network_answers_as_the_trained_one(torch, gated, future):
    from dacs.training.mann import Design, Examples, Network
    from dacs.training.synthetic_walks import synthetic_walks

    draw = np.random.default_rng(0)
    examples = Examples(list(synthetic_walks(1, draw)))
    network = Network(examples, Design(3, 12, gated, future))
    states, roots, _ = examples.draw(20, 1, draw)
    given = (states[:, 0], roots[:, : f.TRAIL], torch.tensor(draw.normal(size=(20, 4))).float())
    arrays = {name: np.ascontiguousarray(own) for name, own in network.arrays().items()}
    ours = cosim.GaitModel(arrays, {}).answer(f.features(np, *(t.double().numpy() for t in given)))
    theirs = network(f.features(torch, *given), 0.0).detach().numpy()
    assert np.allclose(ours, theirs.clip(*arrays["bounds"]), atol=1e-4)
    assert arrays["gate0"][0, :-1].any(axis=1).sum() == 3 * gated
    assert arrays["expert0"][0, SIZE:-2].any(axis=1).sum() == 7 * (f.SAMPLES + future)


@pytest.mark.slow
def test_the_commands_train_weights_that_a_walk_takes(command, clips, torch, tmp_path, rig):
    out = tmp_path / "own.npz"
    options = ["--steps", 3, "--width", 8, "--gate", "feet", "--future", 2]
    done = command("train", "locomotion", clips, "-o", out, *options)
    assert done.status == 0, done.err
    assert list(tmp_path.iterdir()) == [out]
    own, usual = (
        act(rig, 1, cosim.Walk((0, 0, 3), model="neural", weights=w)) for w in (out, None)
    )
    assert own.troubles == []
    assert not np.allclose(own.motion, usual.motion, atol=0.01)
    found = json.loads(command("validate", "locomotion", clips, "--json").out)
    assert found["foot_skate_cm_s"] < found["raw_foot_skate_cm_s"]


def test_damaged_weights_are_refused(tmp_path):
    model, path = shipped_model(), tmp_path / "own.npz"
    short = model.arrays["expert1"][:, :-1]
    for change in ({"expert1": short}, {"change": model.arrays["change"] * np.nan}):
        cosim.GaitModel({**model.arrays, **change}, {}).write(path)
        with pytest.raises(cosim.InputError, match=rf"own.npz.*{next(iter(change))} must be"):
            cosim.GaitModel.read(path)
    for content in (b"", path.read_bytes()[:1000]):
        path.write_bytes(content)
        with pytest.raises(cosim.InputError, match="not a locomotion model"):
            cosim.GaitModel.read(path)


def test_composed_clips_make_one_take_without_a_jump(command, clips, tmp_path):
    files = [clips / f"{name}.bvh" for name in ("a_1", "b_1", "a_1")]
    assert command("compose", *files, "-o", "long.bvh").status == 0
    take, first = (cosim.Character.read(own).clip() for own in (tmp_path / "long.bvh", files[0]))
    assert take.duration > 1.7 * first.duration
    assert (np.diff(ground_frame(take.rig, take.frames)[1][:, 2]) > 0.005).all()
    long, short = (np.diff(own.rig.to_world(own.frames).positions, axis=0) for own in (take, first))
    assert np.abs(long).max() < 1.35 * np.abs(short).max()


def test_a_pattern_that_holds_nobody_out_is_refused(clips):
    with pytest.raises(dacs.InputError, match=r"no clip matches 'c_\*'"):
        dacs.train_locomotion(clips, hold_out=["b_*", "c_*"], **TINY)
