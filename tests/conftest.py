import os

# Two workers and their Ray actors share the cores, where a library's own threads only spin.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import gc
import signal
import sys
import warnings
from types import SimpleNamespace

import pytest
from helpers import swinging_clip
from hypothesis import settings

import cosim
from dacs.anatomy import registry
from dacs.cli.main import main
from dacs.plugins import loaded_plugins

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# These start servers, browsers and Ray, or install packages.
SYSTEM = ("system/", "manual/", "remote/", "lab/")
# The longest files come first, so that the workers end together.
FIRST = (
    "reflexes/test_continuity",
    "system/test_install",
    "manual/test_commands",
    "system/",
    "reflexes/",
    "scale/",
    "lab/",
    "learned/",
    "dynamics/",
    "files/",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def place(item):
        name = item.nodeid.removeprefix("tests/")
        return next((k for k, start in enumerate(FIRST) if name.startswith(start)), len(FIRST))

    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SYSTEM):
            item.add_marker(pytest.mark.slow)
    items.sort(key=place)


def pytest_collection_finish():
    # The collector would go through every imported library again and again.
    gc.freeze()


@pytest.fixture(autouse=True)
def _no_plugin_outlives_its_test():
    with registry.isolated():
        yield
    for name, path in loaded_plugins().items():
        del sys.modules[name]
        sys.path.remove(str(path.parent))


@pytest.fixture
def rig():
    return cosim.hanim()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Four seconds of arm swinging at 30 frames a second, in centimetres."""
    path = tmp_path_factory.mktemp("clip") / "swing.bvh"
    swinging_clip(path)
    return path


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Run `dacs` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dacs", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return run
