"""Runs shipped scenarios and studies by their names, and then the lab, all in one process."""

import sys

import dacs
from dacs.cli.main import app
from dacs.lab.lab import open_lab

print(dacs.__file__, flush=True)
for name in sys.argv[1:]:
    if name.endswith("-study"):
        command = ["sweep", name, "--workers", "0", "--set", "trials=2"]
    else:
        command = ["run", name, "--placement", "inline"]
    assert not app([*command, "--out", name], standalone_mode=False), name

with open_lab() as lab:
    lab.transport.step()
    assert all(lab.picture())
    assert lab.transport.frame > 0
