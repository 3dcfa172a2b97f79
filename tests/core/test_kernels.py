"""The kernels' cache, and their compilation on several cores."""

import os
import subprocess
import sys

import numpy as np
import pytest

from cosim.body import rotations as rot

HELPER = "from cosim.jit import helper\n\nGAIN = {}\n\n@helper\ndef gained(x):\n    return {}\n"
KERNELS = """
from cosim.jit import kernel
from parts import gained

@kernel
def inner(x):
    return gained(x)

@kernel
def first(x):
    return x + 1

@kernel
def second(x):
    return inner(x) + 0

@kernel
def unused(x):
    return x
"""
PROGRAM = """
from contextlib import nullcontext

import kernels
from cosim.jit import precompilation

steps = []
precompilation.progress_bar.set(lambda: nullcontext(lambda *own: steps.append(own)))
precompilation.expect(lambda: [kernels.first(1), kernels.second(1), {then}])
print(kernels.first(1), kernels.second(10), kernels.second.stats.cache_misses.total(), steps)
"""


@pytest.fixture
def python(tmp_path):
    def run(code, threads=1, gain=2, result="GAIN * x", kernels=KERNELS):
        (tmp_path / "parts.py").write_text(HELPER.format(gain, result))
        (tmp_path / "kernels.py").write_text(kernels)
        own = {"OMP_NUM_THREADS": str(threads), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | own, text=True)

    return run


@pytest.mark.slow
def test_a_kernel_is_compiled_again_only_when_what_it_uses_has_changed(python, tmp_path):
    program = PROGRAM.format(then="")
    assert python(program) == "2 20 1 []\n"
    assert python(program, kernels="# moved down\n" + KERNELS) == "2 20 0 []\n"
    assert python(program, gain=3) == "2 30 1 []\n"
    assert python(program, gain=3, result="GAIN + x") == "2 13 1 []\n"
    assert len([*tmp_path.rglob("kernels.second-*.nbc")]) == 1


def test_a_file_that_was_cut_short_is_compiled_again(python, tmp_path):
    python(PROGRAM.format(then=""))
    (path,) = tmp_path.rglob("kernels.second-*.nbc")
    path.write_bytes(path.read_bytes()[:100])
    assert python(PROGRAM.format(then="")) == "2 20 1 []\n"


@pytest.mark.slow
def test_a_new_kernel_can_call_one_from_the_cache(python):
    python(PROGRAM.format(then=""))
    assert python(PROGRAM.format(then=""), kernels=KERNELS.replace("+ 0", "+ 5")) == "2 25 1 []\n"


@pytest.mark.slow
@pytest.mark.parametrize("then", ["", "1 / 0"])
def test_other_processes_compile_what_a_rehearsal_calls_and_no_more(python, tmp_path, then):
    assert python(PROGRAM.format(then=then), threads=2) == "2 20 0 [(0, 2), (1, 2)]\n"
    assert not [*tmp_path.rglob("kernels.unused-*")]


@pytest.mark.parametrize("shapes", [((), ()), ((5,), ()), ((), (5,)), ((2, 1), (3,)), ((0,), ())])
def test_rotations_broadcast(shapes):
    from scipy.spatial.transform import Rotation

    random = np.random.default_rng(0)
    a, b = (rot.unit(random.normal(size=(*shape, 4))) for shape in shapes)
    whole = np.broadcast_arrays(a, b)
    assert rot.multiply(a, b).shape == whole[0].shape
    assert np.allclose(rot.cross(a[..., 1:], b[..., 1:]), np.cross(a[..., 1:], b[..., 1:]))
    for at in np.ndindex(whole[0].shape[:-1]):
        first, second = (Rotation.from_quat(own[at], scalar_first=True) for own in whole)
        assert np.allclose(rot.multiply(a, b)[at], (first * second).as_quat(scalar_first=True))
        assert np.allclose(rot.rotate(a, b[..., 1:])[at], first.apply([*whole[1][at][1:]]))


def test_rotations_refuse_rows_of_another_length():
    with pytest.raises(ValueError, match="shapes"):
        rot.rotate(rot.UP, rot.UP)
