"""An MMU server that offers the reflex, the stock MMUs and the user's own."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cosim
from cosim.errors import InputError
from cosim.remote import Server, read_descriptions
from cosim.remote.messages import Fields
from cosim.remote.security import endpoint
from dacs.anatomy import registry
from dacs.anatomy.registry import Family, Sense
from dacs.anatomy.standard import standard_body
from dacs.mmus.reflex import Reflex
from dacs.runtime.system import NervousSystem
from dacs.stimuli import BRIEF, Heat, Hit, Sound, Stimulus


def serve(
    *places: str | Path, address: str = "127.0.0.1:0", keys: str | Path | None = None
) -> Server:
    """Start an MMU server in the background. Close it, or use it in a `with` block.

    Args:
        *places: Description files of additional MMUs to offer, or folders of them.
        address: "HOST:PORT" to listen on; by default a free port on loopback.
        keys: The folder of its CURVE keys, which any other host needs.
    """
    endpoint(address, keys)
    offered = read_descriptions(Path(__file__).with_name("reflex.mmu.json"), *places)
    _precompile()
    return Server(address, offered, keys=keys)


def reflex(family: str = "withdrawal", stimuli: Sequence[Any] = (), **body: Any) -> Reflex:
    """Make a reflex from the plain parameters that its description lists."""
    system = NervousSystem(standard_body(reflexes=[*registry.defaults(Family), family], **body))
    for index, given in enumerate(stimuli):
        system.stimulate(_stimulus(Fields(given, f"stimuli[{index}]")))
    return Reflex(system, family)


def _stimulus(given: Fields) -> Stimulus:
    kinds: dict[str, Callable[..., Stimulus]] = {"heat": Heat, "hit": Hit, "sound": Sound}
    kinds |= {
        name: own.make_stimulus for name, own in registry.all_of(Sense).items() if own.scripted
    }
    if len(keys := [key for key in kinds if key in given]) != 1:
        raise InputError(f"{given.place} needs exactly one of: {', '.join(kinds)}")
    site = "head" if keys == ["sound"] else given.get("site", str)
    options = {
        "start": given.get("start", float, None),
        "duration": given.get("duration", float, BRIEF),
        "avatar": given.get("avatar", str, None),
    }
    if "origin" in given:
        origin = given.data["origin"]
        options["origin"] = origin if type(origin) is str else (*given.finite("origin", 3),)
    return kinds[keys[0]](site=site, value=given.get(keys[0], float), **options)


def _precompile() -> None:
    """Compile the stock MMUs' kernels now, so that no client's timeout has to cover that."""
    rig = cosim.hanim()
    clip = cosim.Clip(rig, rig.stance[[0, 0]], 1.0)
    mmus = (cosim.Idle(), cosim.PlayClip(clip), cosim.Hold("left", (0.2, 1.0, 0.3)), Reflex())
    plan = [cosim.Instruction(f"mmu{k}", mmu, start=0.01 * k) for k, mmu in enumerate(mmus)]
    with cosim.CoSimulator(rig, instructions=plan) as simulator:
        for _ in range(len(plan) + 1):
            simulator.step()
