"""Whatever is done in the lab, its saved scenario gives the same motion, run or reopened."""

import os
from contextlib import suppress

import numpy as np
import pytest
from lab.visiting import motion, play, skin

import dacs
from cosim.body.rig import SITES
from cosim.errors import InputError
from dacs.lab.lab import open_lab
from dacs.lab.saving import save

SEEDS = range(*map(int, os.environ.get("DACS_TEST_SEEDS", "0:4").split(":")))
SOURCES = (None, "stove", "cobot-cell", "hot-part", "story", "trip")
SWITCHES = ("withdrawal", "startle", "balance", "pain", "spontaneous", "physical", "colleague")


def use(lab, rng):
    controls, transport, site = lab.controls, lab.transport, int(rng.integers(len(SITES)))
    way, hot = tuple(rng.normal(size=3)), transport.experiment.setup.tools["hot"]
    choices = (
        lambda: controls.heat(float(rng.integers(0, 200))),
        lambda: controls.drag(hot, tuple(skin(lab, SITES[site])), (0, site)),
        lambda: controls.drag(hot, tuple(skin(lab, "chest") + way)),
        controls.fetch,
        lambda: controls.poke(0, site, way, "hit", 250),
        lambda: controls.shove(0, SITES.index("chest"), way, float(rng.integers(100, 900))),
        lambda: controls.throw(site, "front", 8),
        lambda: controls.bang(115),
        controls.walk,
        lambda: controls.lay(str(rng.choice(["beam", "spill"]))),
        lambda: controls.switch(str(rng.choice(SWITCHES)), bool(rng.integers(2))),
        lambda: transport.seek(int(rng.integers(transport.last + 1))),
        controls.undo,
        controls.redo,
    )
    with suppress(InputError):  # such as a bang for someone who cannot hear
        choices[rng.integers(len(choices))]()


def finished(lab):
    while lab.transport.experiment.is_behind:
        lab.transport.experiment.step()
    return {name: motion(lab, name) for name in lab.transport.frame_buffer.names}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_is_saved_as_it_was(tmp_path, seed):
    rng = np.random.default_rng(seed)
    with open_lab(SOURCES[seed % len(SOURCES)]) as lab:
        for _ in range(14):
            use(lab, rng)
            play(lab, int(rng.integers(1, 110)))
            assert all(lab.picture())
        lived = finished(lab)
        path = save(lab.transport.experiment.setup, lab.transport.experiment.log, tmp_path)
    takes = dacs.run(path).takes
    with open_lab(path) as lab:
        for name, reopened in finished(lab).items():
            own = lived[name]
            assert np.array_equal(takes[name].motion.data[: len(own)].astype(np.float32), own)
            assert np.array_equal(reopened[: len(own)], own)
