import sys

import pytest
from helpers import ROOT

import dacs


@pytest.fixture
def cramp():
    """Load the example, and return its class."""
    dacs.load_plugin(ROOT / "examples" / "cramp.py")
    return sys.modules["dacs_plugin_cramp"].Cramp
