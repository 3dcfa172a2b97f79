import pytest
from helpers import data
from ik.posing import t_posed

import cosim

BODIES = {
    "hanim": cosim.hanim,
    "t_posed": t_posed,
    "cmu": lambda: cosim.Character.read(data("cmu/locomotion/02_01.bvh")[0]).rig,
}


@pytest.fixture(params=list(BODIES))
def body(request):
    """Bodies with different joints, proportions and rest poses."""
    return BODIES[request.param]()
