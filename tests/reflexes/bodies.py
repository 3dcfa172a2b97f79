"""Small scenarios for one standing worker."""

import tempfile
from pathlib import Path

import numpy as np
import yaml

import dacs

PALM = [0.19, 0.974, 0.33]
REACH = {"do": "hold", "hand": "left", "at": PALM}


def load(duration=3.0, worker=None, tracks=None, **parts):
    """Return a scenario from the parts of a file, and from tracks as rows of time, x, y, z."""
    data = {"version": 1, "duration": duration, "avatars": {"worker": worker or {}}} | parts
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in (tracks or {}).items():
            np.savetxt(Path(folder, name), rows, delimiter=",", header="time,x,y,z", comments="")
        Path(folder, "s.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
        return dacs.load_scenario(Path(folder, "s.yaml"))


def run(*arguments, **parts):
    result = dacs.run(load(*arguments, **parts))
    assert not result.errors
    return result


def on_plate(material, temperature, duration=2.0, worker=None, **plan):
    """The left palm rests on a plate, which takes its temperature at 1 s."""
    plate = {"box": [0.3, 0.04, 0.2], "at": [0.19, 0.953, 0.43], "material": material}
    plate |= {"temperature": temperature, "heat_from": 1.0}
    return run(duration, worker, scene={"plate": plate}, plan={"reach": REACH} | plan)


def told(result, kind):
    return [event for event in result.events if event.type == kind]


def moved(result, site, start=0.0, end=None):
    """Return the furthest that a site is from its plan between two times [m]."""
    take = result.takes["worker"]
    span = (take.times >= start) & (take.times <= (end or np.inf))
    return np.linalg.norm(take.offset(site)[span], axis=1).max()
