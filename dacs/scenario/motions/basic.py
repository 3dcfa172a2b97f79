"""Plan entries for idling, fainting, holding, playing a clip, and remote MMUs."""

from functools import partial
from typing import Annotated, Any

from pydantic import Field

import cosim
from cosim.body.rig import SIDES
from cosim.errors import InputError
from cosim.mmus.clip import BLENDS, ENDINGS
from cosim.mmus.hands import HANDS
from cosim.mmus.hold import PALMS
from dacs.mmus.directives import HoldOn
from dacs.scenario import fields as f
from dacs.scenario.fields import one_of
from dacs.scenario.motions.step import Maker, Motion, Reading


class IdleEntry(Motion, do="idle"):
    """Standing still."""

    ease: f.Duration = 0.5

    def maker(self, reading: Reading) -> Maker:
        return partial(cosim.Idle, self.ease)


class FaintEntry(Motion, do="faint"):
    """Collapsing without reflexes."""

    duration: f.Duration | None = None

    def maker(self, reading: Reading) -> Maker:
        if not all(avatar.is_physical for avatar in reading.avatars):
            raise InputError("only a physical body can faint; give it 'dynamics: physical'")
        return partial(cosim.Faint, self.duration)


class HoldEntry(Motion, do="hold"):
    """Keeping a hand at a place."""

    hand: Annotated[str, one_of("hand", SIDES)]
    at: f.Point | None = None
    palm: Annotated[str, one_of("palm direction", PALMS)] = "down"
    ease: f.Time = 0.6

    def maker(self, reading: Reading) -> Maker:
        at = None if self.at is None else reading.frame.point(self.at)
        return partial(cosim.Hold, self.hand, at, self.palm, self.ease)


class HoldOnEntry(Motion, do="hold_on"):
    """Having the brain suppress a hand's withdrawal."""

    hand: Annotated[str, one_of("hand", HANDS)] = "both"
    strength: Annotated[float, Field(ge=0, le=1)] = 1.0

    def maker(self, reading: Reading) -> Maker:
        return partial(HoldOn, self.hand, self.strength)


class ClipEntry(Motion, do="clip"):
    """Playing a file."""

    file: str
    animation: str | None = None
    at_end: Annotated[str, one_of("ending", ENDINGS)] = "end"
    ease: f.Time = 0.5
    ease_out: f.Time | None = None
    parts: Annotated[list[str], Field(min_length=1)] = ["body"]
    blend: Annotated[str, one_of("blend", BLENDS)] = "inertial"

    def maker(self, reading: Reading) -> Maker:
        with reading.document.blame(*reading.place, "file"):
            clip = reading.character(self.file, animation=self.animation).clip()
        with reading.document.blame(*reading.place, "parts"):
            for avatar in reading.avatars:
                cosim.mask(avatar.character.rig, *self.parts)
        options = self.model_dump(include={"ease", "ease_out", "parts", "blend"})
        at_end = "hold" if len(clip.frames) == 1 else self.at_end
        return partial(cosim.PlayClip, clip, at_end, **options)


class RemoteEntry(Motion, do="remote"):
    """An MMU that a server runs: the one at `address`, or else one that is started for it."""

    address: str | None = None
    mmu: str
    body: str | None = None
    parameters: dict[str, Any] = {}
    timeout: f.Duration = 10.0
    keys: str | None = None

    def maker(self, reading: Reading) -> Maker:
        from cosim.remote import Remote, Spawned  # slow to import

        keys = None if self.keys is None else reading.document.path.parent / self.keys
        make: Maker = partial(Spawned, self.mmu, self.parameters)
        if self.address is not None:
            make = partial(
                Remote, self.address, self.mmu, self.parameters, timeout=self.timeout, keys=keys
            )
        if self.body is None:
            return make
        with reading.document.blame(*reading.place, "body"):
            levels = {"hanim": 2, "hanim-loa1": 1}
            own = (
                cosim.hanim(loa=levels[self.body])
                if self.body in levels
                else reading.character(self.body, rest=True).rig
            )
        return lambda: cosim.Retargeted(make(), own)
