import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import ROOT

import dacs

UNITS = Path(__file__).with_name("units.py")


@pytest.fixture(scope="session")
def described(tmp_path_factory):
    """A folder with the descriptions of the tests' own MMUs."""
    folder = tmp_path_factory.mktemp("described")
    fault = {"parameters": {"fault": {"type": "text", "required": True}}, "reads": []}
    for name, more in (("faulty", fault), ("busy", {})):
        content = {"format": 1, "name": name, "entry": f"{UNITS}:{name.title()}", **more}
        (folder / f"{name}.mmu.json").write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="session")
def server(described):
    with dacs.serve(described, ROOT / "examples" / "served") as server:
        yield server


@pytest.fixture(scope="session")
def local(server):
    """Make the MMU of a name in this process, from the very class that is served."""
    return lambda name, **parameters: server.descriptions[name]._make(**parameters)


@pytest.fixture
def launch():
    """Start a server's command, and return its process and the address that it prints."""
    with ExitStack() as stack:

        def start(*command):
            process = subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            line = next(line for line in process.stdout if line.startswith("Serving on"))
            return process, line.split()[2]

        yield start
