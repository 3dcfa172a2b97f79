"""A scenario or a clip, with the lab's own objects and the user's switches."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosim import Character
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.errors import InputError, InputWarning
from cosim.formats.figures import FBX, GLTF, X3D
from cosim.scene.scene import HOT
from dacs.jobs.throws import MASS, RADIUS
from dacs.lab.action_log import ActionLog, Switches, Values
from dacs.lab.reopening import WALK, is_saved, lift_actions
from dacs.scenario.document import Document
from dacs.scenario.frame import Frame
from dacs.scenario.load import Loader, find_file
from dacs.scenario.units import LENGTH
from dacs.simulation.scenario import MAX_FRAMES, PlanStep, Scenario
from dacs.simulation.simulation import warm_up
from dacs.viewer.frame_buffer import MOST_AVATARS, MOST_ENTRIES

DEFAULT = Path(__file__).with_name("lab.yaml")
LONGEST = 900.0
"""The lab's maximum duration, unless its scenario is longer [s]."""
PARKED = (0.0, -100.0, 0.0)
"""An out-of-sight position for unused objects [m]."""
BEAM, SPILL = (1.6, 0.12, 0.06), (0.7, 0.002)
"""The size of the beam, and the radius and the depth of the spill [m]."""
_BESIDE, _COLLEAGUE = np.array([0.42, 0.74, 0.1]), np.array([-1.3, 0.0, -0.3])  # [statures], [m]


@dataclass(frozen=True, eq=False)
class Setup:
    """What a live lab begins with.

    Attributes:
        scenario: The scenario, extended to the lab's maximum duration.
        frame: Its file's unit and up axis.
        duration: The duration given in the file [s].
        endless: Whether playback continues past that duration without pausing.
        tools: The ids of the initially selected "hot" object, the "ball", "beam" and "spill".
        loader: Reads the file.
        changes: The overrides that make the file into that scenario, but for its duration.
    """

    scenario: Scenario
    frame: Frame
    duration: float
    endless: bool
    tools: dict[str, str]
    loader: Loader
    changes: Values

    @cached_property
    def document(self) -> Document:
        """The scenario as YAML data. It is shared, so copy what is to be changed."""
        return self.loader.document.changed(self.changes)

    @property
    def adjustable(self) -> list[str]:
        """The objects whose temperature and material can be set."""
        others = [id for kind, id in self.tools.items() if kind != "hot"]
        return [id for id in _whole_objects(self.scenario) if id not in others]

    @property
    def movable(self) -> list[str]:
        """The objects that can be dragged."""
        return [id for id in _still_objects(self.scenario) if id != self.tools["ball"]]

    @property
    def takes_colleague(self) -> bool:
        """Whether a second person can be added."""
        own = self.scenario
        return len(own.members) == 1 and not (own.story or own.resolved.get("playerml"))

    @property
    def awaits_walks(self) -> bool:
        """Whether its plan has a condition on the input that is given with each walk."""
        return f"input:{WALK}" in str(self.scenario.resolved["plan"])

    def switched(self, switches: Switches) -> "Setup":
        """Return the setup with some switches."""
        avatars = {id: dict(own or {}) for id, own in self.document.data.get("avatars", {}).items()}
        if switches == Switches() or not avatars:
            return self
        changes: Values = {}
        for id, entry in avatars.items():
            physical = self.scenario.avatars[id].is_physical
            if switches.physical is not None:
                physical = switches.physical
                entry["dynamics"] = "physical" if physical else "kinematic"
            if switches.families and "nerves" not in entry:
                own = dict.fromkeys(self.scenario.resolved["avatars"][id]["reflexes"], True)
                wanted = {"falling": "reflexes" not in entry} | own | switches.families
                entry["reflexes"] = [
                    n for n, on in wanted.items() if on and (physical or n != "falling")
                ]
                entry["acting"] = bool(entry.get("acting") and wanted.get("pain"))
        if switches.colleague:
            changes = self._add_colleague(avatars)
        changes = self.changes | changes | {"avatars": avatars}
        return replace(self, scenario=self._load(changes), changes=changes)

    def step(self, id: str, entry: Values) -> PlanStep:
        """Return what an entry of the plan would mean in this scenario."""
        return self._load(
            self.changes | {"plan": (self.document.data.get("plan") or {}) | {id: entry}}
        ).plan[id]

    def _add_colleague(self, avatars: dict[str, Values]) -> Values:
        """Add a second entry, and return the overrides that keep the plan for the first."""
        ((id, entry),), data = avatars.items(), self.document.data
        person = self.scenario.avatars[id].each[0]
        place = person["at"] + rot.rotate(rot.about(rot.UP, person["facing"]), _COLLEAGUE)
        name = free_id("colleague", [*avatars, *self.scenario.scene, *self.scenario.plan])
        avatars[name] = entry | {"at": in_file(self.frame, place)}
        kept = {
            key: {
                k: own if "sound" in own else {"avatar": id} | own
                for k, own in data[key].items()
                if own
            }
            for key in ("plan", "stimuli")
            if data.get(key)
        }
        return kept | {"meet": True}

    def _load(self, changes: Values) -> Scenario:
        return _load(self.loader, changes, self.scenario.duration, self.scenario.name)


def set_up(
    source: str | Path | None, overrides: Mapping[str, Any], animation: str | None = None
) -> tuple[Setup, ActionLog]:
    """Open a scenario, a shipped one's name or a clip; or with None the default lab.

    The log is empty, unless the scenario was saved from the lab.
    """
    path = DEFAULT if source is None else find_file(source)
    name, changes, log = path.stem, dict(overrides), ActionLog()
    if path.suffix.lower() in (".bvh", FBX, *GLTF, *X3D):
        path, changes = DEFAULT, _playing(path, animation) | changes
    elif animation is not None:
        raise InputError("--animation chooses from a clip's file", path)
    # A placement changes no result, and actors would take seconds to start.
    loader, changes = Loader(path), changes | {"placement": "inline"}
    given = loader.load(changes)
    if (size := len(given.members)) > MOST_AVATARS or len(given.avatars) > MOST_ENTRIES:
        cause = f"{size:,} avatars in {len(given.avatars):,} entries; the lab takes {MOST_AVATARS} "
        raise InputError(f"{cause}in {MOST_ENTRIES}. Use --set for fewer, or view a run", path)
    if saved := is_saved(path):
        log, lifted = lift_actions(loader.document.changed(changes), given)
        given = _load(loader, changes := changes | lifted, given.duration, name)
    frame = Frame(LENGTH.units[given.resolved["frame"]["length"]], given.resolved["frame"]["up"])
    scene = dict(loader.document.changed(changes).data.get("scene") or {})
    # What has been dragged must stay as it was, or the saved motion would change.
    for id in (own for own in _still_objects(given) if not log.places.get(own)):
        scene[id] = scene[id] | {"impacts": False}
    tools = _add_tools(scene, given, frame, saved)
    changes |= {"scene": scene}
    longest = max(given.duration, min(LONGEST, (MAX_FRAMES - 1) / given.rate))
    warm_up(scenario := _load(loader, changes, longest, name))  # or the first poke would freeze it
    return Setup(
        scenario, frame, given.duration, saved or path == DEFAULT, tools, loader, changes
    ), log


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


def _load(loader: Loader, changes: Values, duration: float, name: str) -> Scenario:
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return replace(loader.load(changes | {"duration": duration}), name=name)


def _add_tools(scene: Values, given: Scenario, frame: Frame, saved: bool) -> dict[str, str]:
    """Add the lab's own objects to a file's scene unless it has them, and return their ids."""
    person, parked = next(iter(given.avatars.values())).each[0], in_file(frame, PARKED)
    across = [f"{own} rad" for own in in_file(frame, person["facing"] * rot.UP, length=False)]
    place = in_file(frame, beside(person["at"], person["facing"], person["stature"]))
    entries: dict[str, Values] = {
        "hot": {"sphere": "4 cm", "at": place, "mass": "1 g", "material": "steel"},
        "ball": {"sphere": f"{RADIUS} m", "mass": f"{MASS} kg"},
        "beam": {"box": np.abs(in_file(frame, BEAM)).tolist(), "rotation": across},
        "spill": {"cylinder": [f"{own} m" for own in SPILL], "friction": 0.03},
    }
    entries["hot"]["temperature"] = "120 C"
    still, tools = _still_objects(given), {}
    hot = [
        id for id in still if given.scene[id].temperature > HOT or (saved and id.startswith("hot"))
    ]
    for kind, entry in entries.items():
        found = (
            hot
            if kind == "hot"
            else [
                id
                for id in still
                if id.startswith(kind) and np.allclose(given.scene[id].at, PARKED)
            ]
        )
        tools[kind] = found[0] if found else free_id(kind, [*scene, *given.scene, *given.avatars])
        if not found:
            scene[tools[kind]] = (
                {"at": parked} | entry | ({} if kind == "ball" else {"impacts": False})
            )
    return tools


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
