"""Euler channels give back their rotations, and stay continuous."""

from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cosim.formats.euler import follow_euler


@pytest.mark.parametrize("axes", ["".join(own) for own in permutations("XYZ")])
def test_a_path_through_gimbal_lock_and_many_turns_is_recovered(axes):
    path = np.cumsum(np.random.default_rng(0).normal(2, 6, (400, 3)), axis=0)
    path[:, 1] = np.arange(400) * 3.0
    turns = Rotation.from_euler(axes, path, degrees=True)
    found = follow_euler(axes, turns.as_quat(scalar_first=True), 0 * path, np.ones(400, bool))
    assert (Rotation.from_euler(axes, found, degrees=True) * turns.inv()).magnitude().max() < 1e-7
    unlocked = path[:, 1] % 180 != 90
    np.testing.assert_allclose(found[unlocked], path[unlocked], atol=1e-6)
    assert np.abs(np.diff(found, axis=0)).max() < 45
