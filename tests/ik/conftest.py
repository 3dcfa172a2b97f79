import pytest
from ik.posing import t_posed

import cosim


@pytest.fixture(params=[cosim.hanim, t_posed], ids=["hanim", "t_posed"])
def body(request):
    """The built-in body, and one with other joints, proportions and rest pose."""
    return request.param()
