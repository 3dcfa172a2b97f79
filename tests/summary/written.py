"""Works out a run's numbers anew from its files, with none of the code that measured them."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

import cosim
from cosim.body.rig import SITES

# Each sense's unit, threshold and red level, as the manual gives them.
SENSES = {
    "force": ("N", 40, 200),
    "heat": ("°C", 40, 80),
    "sound": ("dB", 80, 110),
    "sight": ("/s", 1.25, 2.5),
    "sway": ("N", 10, 200),
    "effort": ("%", 60, 100),
}
SKIN = {
    f"{side}_{limb}": [f"{side}_{part}" for part in parts.split()]
    for side in ("left", "right")
    for limb, parts in (("arm", "hand forearm upper_arm"), ("leg", "foot shin thigh"))
}
SKIN["trunk"] = ["left_shoulder", "right_shoulder", "chest", "abdomen", "pelvis"]
SKIN["head"] = ["skull"]


def read_bvh(path):
    """Return the frames a second, and each joint's rotations and (F, 3) positions in the world."""
    head, body = path.read_text().split("MOTION")
    lines = body.strip().splitlines()
    columns, joints, chain = iter(np.loadtxt(lines[2:], ndmin=2).T), {}, []
    for key, *rest in map(str.split, head.strip().splitlines()):
        if key in ("ROOT", "JOINT", "End"):
            chain.append(rest[0])
        elif key == "}":
            chain.pop()
        elif key == "OFFSET":
            offset = np.array(rest, float)
        elif key == "CHANNELS":
            values = {name: next(columns) for name in rest[1:]}
            angles = {name[0]: own for name, own in values.items() if name[1] == "r"}
            turn = Rotation.from_euler("".join(angles), np.transpose([*angles.values()]), True)
            if "Xposition" in values:
                offset = np.transpose([values[f"{axis}position"] for axis in "XYZ"])
            above, place = joints[chain[-2]] if len(chain) > 1 else (Rotation.identity(), 0)
            joints[chain[-1]] = above * turn, place + above.apply(offset)
    return round(1 / float(lines[1].split()[-1]), 2), joints


class Written:
    """A run's folder, beside that of the same scenario without reflexes.

    Where the plan waits for a reflex, no file has the planned path. The run's takes give it then.
    """

    def __init__(self, folder, calm=None, planned=None):
        self.planned = planned
        self.summary = json.loads((folder / "summary.json").read_text())
        self.events = [*map(json.loads, (folder / "events.jsonl").read_text().splitlines())]
        with np.load(folder / "trace.npz") as trace:
            self._trace = dict(trace)
        self.avatars, self._motions = self._trace["avatars"].tolist(), {}
        for name in self.avatars:
            self.rate, joints = read_bvh(folder / f"{name}.bvh")
            self._motions[name] = joints, calm and read_bvh(calm / f"{name}.bvh")[1]
        self.frames = len(next(iter(joints.values()))[1])
        self.times = np.arange(self.frames) / self.rate
        self.reactions = [self._reaction(own) for own in self.of("reflex")]
        self.reactions.sort(
            key=lambda own: (own["stimulus_time"], self.avatars.index(own["avatar"]))
        )

    def of(self, *types):
        return [event for event in self.events if event["type"] in types]

    def rig(self, avatar):
        scenario = self.summary["scenario"]
        unit = {"m": 1, "mm": 0.001}[(scenario.get("frame") or {}).get("length", "m")]
        return cosim.hanim(scenario["avatars"][avatar]["stature"] * unit)

    def joints(self, avatar):
        return self._motions[avatar][0]

    def path(self, avatar, site, calm=False):
        """Return a site's (F, 3) positions, with reflexes or without."""
        (own,) = (rig := self.rig(avatar)).site(site)
        turn, place = self._motions[avatar][calm][rig.skeleton.names[own["segment"]["joint"]]]
        return place + turn.apply(own["point"].copy())

    def plan(self, avatar, site):
        """Return where a site would have been, had the plan not gone on from a stagger's end."""
        if self.planned is None:
            return self.path(avatar, site, calm=True)
        take = self.planned[avatar]
        steps = np.diff(take.planned[:, SITES.index(site)], axis=0, prepend=0)
        for frame in take.shifts:
            steps[frame] = steps[frame - 1] * (frame > 1)
        return np.cumsum(steps, axis=0)

    def level(self, name):
        """Return the most that any avatar had of a level in the trace."""
        return float(self._trace["levels"][..., self._trace["level_names"] == name].max())

    def felt(self, avatar):
        """Return each sensor's (F,) intensities, by its entity and sense."""
        columns = self._trace["intensities"][:, self.avatars.index(avatar)].T
        return {
            tuple(n.split(".")): v for n, v in zip(self._trace["sensors"], columns, strict=True)
        }

    def _reaction(self, reflex):
        start, (until, recovered) = reflex["stimulus_time"], self._ends(reflex)
        frames = np.flatnonzero(
            (self.times > start - 0.999 / self.rate) & (self.times < until - 1e-8)
        )
        frames = np.arange(frames[0], min(max(frames[-1], frames[0] + 1) + 1, self.frames))
        cause = self._cause(reflex, frames)
        site = reflex["avatar"], cause["site"]
        offsets = (self.path(*site) - self.plan(*site))[frames]
        distance, times = np.linalg.norm(offsets - offsets[0], axis=1), self.times[frames]
        seen = slice(k - 1, k + 1) if (k := np.argmax(distance >= 0.005)) else None
        return cause | {
            "avatar": reflex["avatar"],
            "family": reflex["source"],
            "stimulus_time": start,
            "latency": reflex["time"] - start,
            "onset": seen and np.interp(0.005, distance[seen], times[seen]) - start,
            "travel": distance.max(),
            "peak_speed": np.linalg.norm(np.diff(offsets, axis=0), axis=1).max() * self.rate,
            "recovery_time": recovered and recovered - start,
        }

    def _ends(self, reflex):
        """Return when a reaction ends, and when its effector has recovered."""
        ends, recoveries = [np.inf], []
        for own in self.events[self.events.index(reflex) + 1 :]:
            if (own["avatar"], own.get("effector")) != (reflex["avatar"], reflex["effector"]):
                continue
            if own["type"] == "recovered":
                recoveries.append(own["time"])
            elif own["type"] == "reflex":
                is_new = own["stimulus_time"] > reflex["stimulus_time"]
                ends.append(own["stimulus_time" if is_new else "time"])
            elif own["type"] == "spread" and own["stimulus_time"] > reflex["time"]:
                ends.append(own["time"])
        return min(ends + recoveries), min(recoveries, default=None)

    def _cause(self, reflex, frames):
        """Find the sensor of the effector's limb or organ that felt most before the muscles."""
        owner, site = reflex["effector"].partition(".")[0], reflex["site"]
        sensors = {
            k: v for k, v in self.felt(reflex["avatar"]).items() if k[0] in SKIN.get(owner, [owner])
        }
        earlier = [
            np.flatnonzero(self.times <= own["time"] + 1e-8)[-1]
            for own in self.of("stimulus")
            if (own["avatar"], own["site"]) == (reflex["avatar"], site)
            and own["time"] <= reflex["stimulus_time"]
        ]
        pulled = np.flatnonzero(self.times <= reflex["time"] + 1e-8)[-1]
        pulled = np.clip(pulled, frames[1], frames[-1])
        for begin in (frames[0], *earlier[-1:]):
            before = {key: own[begin : pulled + 1].max() for key, own in sensors.items()}
            if any(before.values()):
                break
        entity, sense = max(before, key=before.get)
        felt, (unit, low, red) = sensors[entity, sense][begin : frames[-1] + 1], SENSES[sense]
        assert felt.any()
        return {
            "site": entity.replace("skull", "head") if owner in SKIN else site,
            "sense": sense,
            "unit": unit,
            "value": low + felt.max() * (red - low),
            "zone": "red" if felt.max() >= 1 else "yellow",
            "value_time": self.times[begin + np.isclose(felt, felt.max(), 1e-9, 0).argmax()],
        }

    def row(self):
        """Return the measures of a study's table."""
        first = self.reactions[0] if self.reactions else {}
        keys = ("family", "site", "zone", "stimulus_time", "onset", "latency", "recovery_time")
        return {key: first.get(key) for key in keys} | {
            "reacted": int(bool(first)),
            "reactions": len(self.reactions),
            "peak_speed": max((own["peak_speed"] for own in self.reactions), default=0.0),
            "travel": max((own["travel"] for own in self.reactions), default=0.0),
            "contacts": len(self.of("contact")),
            "peak_force": max((own["force"] for own in self.of("contact")), default=0.0),
            "burn_degree": int(max((own["degree"] for own in self.of("burn")), default=0)),
            "steps": len(self.of("step")),
            "balance_lost": int(bool(self.of("balance_lost"))),
        }
