import pytest
from helpers import swinging_clip
from hypothesis import settings

import cosim

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rig():
    return cosim.hanim()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Four seconds of arm swinging at 30 frames a second, in centimetres."""
    path = tmp_path_factory.mktemp("clip") / "swing.bvh"
    swinging_clip(path)
    return path
