"""The frames that the lab can show: those of a stored run, or the latest of a live one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dacs.viewer.avatar_group import AvatarGroup
from dacs.viewer.meshes import Mesh
from dacs.viewer.skin import Capsules

MOST_AVATARS, MOST_ENTRIES, MOST_BYTES = 500, 24, 512 * 2**20


class FrameBuffer:
    """A ring buffer of frames. When it is full, each new frame replaces the oldest.

    Each frame has, for the entry `id`, "id.motion" (A, J, 7) in local poses and "id.readings"
    (A, width); and for the objects "poses" (O, 7) and "colours" (O, 3). With `ghosts`, "id.ghost"
    is the motion without reflexes.

    Attributes:
        name: The scenario's.
        rate: Frames a second.
        groups: The avatar groups.
        props: The objects' meshes, by name.
        first: The earliest frame that it holds.
        last: The latest, or -1.
        events: By avatar, pairs of a frame and an event emitted in it, in the form written to
            files.
    """

    def __init__(
        self,
        name: str,
        rate: float,
        groups: Sequence[AvatarGroup],
        props: Mapping[str, Mesh],
        frames: int,
        ghosts: bool = False,
    ) -> None:
        """Allocate `frames` frames, or as many as fit in MOST_BYTES."""
        self.name, self.rate, self.groups, self.props = name, rate, groups, props
        self.first, self.last, self.ghosts = 0, -1, ghosts
        self.events: dict[str, list[tuple[int, dict[str, Any]]]] = defaultdict(list)
        self.room = min(frames, frames_that_fit(groups, len(props), ghosts))
        self._arrays: dict[str, NDArray[Any]] = {
            key: np.zeros((self.room, *shape), kind)
            for key, (shape, kind) in _layout(groups, len(props), ghosts).items()
        }

    def append(self, frame: Mapping[str, NDArray[Any]]) -> None:
        """Add the next frame."""
        self.last += 1
        self.first = max(self.first, self.last + 1 - self.room)
        for key, array in self._arrays.items():
            array[self.last % self.room] = frame[key]

    def note(self, frame: int, events: Iterable[dict[str, Any]]) -> None:
        """Add a frame's events."""
        for event in events:
            self.events[event["avatar"]].append((frame, event))

    def cut(self, frame: int) -> None:
        """Discard the frames and events after a frame."""
        self.first, self.last = min(self.first, frame + 1), frame
        for events in self.events.values():
            events[:] = [own for own in events if own[0] <= frame]

    def at(self, key: str, frame: int) -> NDArray[Any]:
        """Return one array of a frame."""
        return np.asarray(self._arrays[key][frame % self.room])

    def span(self, key: str, first: int, last: int, rows: int | slice) -> NDArray[Any]:
        """Return some rows in the frames from one to another, as far as it holds them."""
        frames = np.arange(max(first, self.first), last + 1)
        return np.asarray(self._arrays[key][frames % self.room, rows])

    @property
    def names(self) -> list[str]:
        """All avatars, in the order of their groups."""
        return [name for group in self.groups for name in group.names]

    def capsules(self, frame: int) -> Capsules:
        """Return the (A, N) capsules of all avatars' sites in a frame."""
        each = [own.capsules(self.at(f"{own.id}.motion", frame)) for own in self.groups]
        return Capsules(*map(np.concatenate, zip(*each, strict=True)))

    def find(self, avatar: str) -> tuple[AvatarGroup, int]:
        """Return an avatar's group, and its row there."""
        group = next(own for own in self.groups if avatar in own.names)
        return group, group.names.index(avatar)


def frames_that_fit(groups: Sequence[AvatarGroup], objects: int, ghosts: bool = False) -> int:
    """Return how many frames MOST_BYTES hold."""
    layout = _layout(groups, objects, ghosts).values()
    return int(MOST_BYTES // sum(np.prod(shape) * np.dtype(own).itemsize for shape, own in layout))


def _layout(
    groups: Sequence[AvatarGroup], objects: int, ghosts: bool
) -> dict[str, tuple[tuple[int, ...], type]]:
    found: dict[str, tuple[tuple[int, ...], type]] = {
        "poses": ((objects, 7), np.float32),
        "colours": ((objects, 3), np.uint8),
    }
    for own in groups:
        for key in ("motion", "ghost")[: 1 + ghosts]:
            found[f"{own.id}.{key}"] = (len(own.names), len(own.parents), 7), np.float32
        found[f"{own.id}.readings"] = (len(own.names), own.gauges.width), np.float32
    return found
