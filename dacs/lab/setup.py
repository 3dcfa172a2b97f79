"""A scenario or a clip, with the lab's own hot object and ball."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosim import Character
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.errors import InputError, InputWarning
from cosim.formats.figures import GLTF, X3D
from cosim.scene.scene import HOT
from dacs.jobs.throws import MASS, RADIUS
from dacs.scenario.document import Document
from dacs.scenario.frame import Frame
from dacs.scenario.load import Loader, find_file
from dacs.scenario.units import LENGTH
from dacs.simulation.scenario import MAX_FRAMES, Scenario
from dacs.simulation.warm_up import warm_up
from dacs.viewer.frame_buffer import MOST_AVATARS, MOST_ENTRIES

DEFAULT = Path(__file__).with_name("lab.yaml")
LONGEST = 900.0
"""The lab's maximum duration, unless its scenario is longer [s]."""
PARKED = (0.0, -100.0, 0.0)
"""An out-of-sight position for unused objects [m]."""
_BESIDE = np.array([0.44, 0.72, 0.04])  # in statures


@dataclass(frozen=True, eq=False)
class Setup:
    """What a live lab begins with.

    Attributes:
        scenario: The scenario, extended to the lab's maximum duration.
        document: The same scenario as YAML data.
        frame: That file's unit and up axis.
        duration: The duration given in the file [s].
        endless: Whether playback continues past that duration without pausing.
        hot: The id of the initially selected hot object.
        ball: The id of the ball to throw.
    """

    scenario: Scenario
    document: Document
    frame: Frame
    duration: float
    endless: bool
    hot: str
    ball: str

    @property
    def adjustable(self) -> list[str]:
        """The objects whose temperature and material can be set."""
        return [id for id in _whole_objects(self.scenario) if id != self.ball]

    @property
    def movable(self) -> list[str]:
        """Those of them that can be dragged."""
        return [id for id in _still_objects(self.scenario) if id != self.ball]


def set_up(
    source: str | Path | None, overrides: Mapping[str, Any], animation: str | None = None
) -> Setup:
    """Open a scenario, a shipped one's name or a clip; or with None the default lab."""
    path = DEFAULT if source is None else find_file(source)
    name, changes = path.stem, dict(overrides)
    if path.suffix.lower() in (".bvh", *GLTF, *X3D):
        path, changes = DEFAULT, _playing(path, animation) | changes
    elif animation is not None:
        raise InputError("--animation chooses from a clip's file", path)
    # A placement changes no result, and actors would take seconds to start.
    loader, changes = Loader(path), changes | {"placement": "inline"}
    given = loader.load(changes)
    if (size := len(given.members)) > MOST_AVATARS or len(given.avatars) > MOST_ENTRIES:
        cause = f"{size:,} avatars in {len(given.avatars):,} entries; the lab takes {MOST_AVATARS} "
        raise InputError(f"{cause}in {MOST_ENTRIES}. Use --set for fewer, or view a run", path)
    frame = Frame(LENGTH.units[given.resolved["frame"]["length"]], given.resolved["frame"]["up"])
    taken = [*given.resolved["scene"], *given.scene, *given.avatars]
    ball = free_id("ball", taken)
    hot = next((id for id in _still_objects(given) if given.scene[id].temperature > HOT), None)
    if hot is None:
        avatar = next(iter(given.avatars.values())).each[0]
        place = in_file(frame, beside(avatar["at"], avatar["facing"], avatar["stature"]))
        entry = {"sphere": "5 cm", "at": place, "mass": "50 g", "material": "steel"}
        changes[f"scene.{(hot := free_id('hot', taken))}"] = entry | {"temperature": "120 C"}
    entry = {"sphere": f"{RADIUS} m", "at": in_file(frame, PARKED), "mass": f"{MASS} kg"}
    changes[f"scene.{ball}"] = entry
    longest = max(given.duration, min(LONGEST, (MAX_FRAMES - 1) / given.rate))
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        scenario = replace(loader.load(changes | {"duration": longest}), name=name)
    warm_up(scenario)  # or the first poke would freeze the lab
    document = Document(path).changed(changes)
    return Setup(scenario, document, frame, given.duration, path == DEFAULT, hot, ball)


def beside(place: Floats, heading: float, stature: float) -> Floats:
    """Return a point to the left of a standing avatar, clear of its arm [m]."""
    return np.asarray(place + rot.rotate(rot.about(rot.UP, heading), stature * _BESIDE))


def in_file(frame: Frame, point: ArrayLike, length: bool = True) -> list[float]:
    """Convert a position [m] or other vector to a file's unit and axes, rounded to 0.1 mm."""
    own = np.round(frame.directions(np.eye(3)) @ np.asarray(point, dtype=float), 4)
    return [float(f"{value:.10g}") + 0.0 for value in own / (frame.unit if length else 1.0)]


def free_id(stem: str, taken: Collection[str]) -> str:
    """Return an id that is not taken."""
    return next(own for k in count(1) if (own := f"{stem}{k if k > 1 else ''}") not in taken)


def _playing(path: Path, animation: str | None) -> dict[str, Any]:
    """Return the overrides that make the default lab loop a clip on its own character."""
    # Read it here, so that its errors are not attributed to the lab's own file.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        Character.read(path, animation=animation)
    file = str(path.absolute())
    step = {"do": "clip", "file": file, "at_end": "loop", "ease": 0}
    step |= {} if animation is None else {"animation": animation}
    return {"avatars": {"clip": {"body": file, "acting": True}}, "plan": {"play": step}}


def _whole_objects(scenario: Scenario) -> list[str]:
    """Return the objects with a scene entry of their own, not from a script or a mesh."""
    return [id for id, entry in scenario.resolved["scene"].items() if "mesh" not in entry]


def _still_objects(scenario: Scenario) -> list[str]:
    objects = {id: scenario.scene[id] for id in _whole_objects(scenario)}
    return [
        id
        for id, own in objects.items()
        if not (own.track or own.velocity or any(change.moves for change in own.changes))
    ]
