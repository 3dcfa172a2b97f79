"""Adds reactions to a user's clip, and writes it with its original skeleton and units."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from cosim import Character
from cosim.errors import InputError, InputWarning
from cosim.files import replacing
from cosim.formats.bvh import POSITIONS, Bvh
from cosim.formats.figures import FBX, GLTF
from dacs.jobs.bake import Baked, Options, bake
from dacs.output.export import check_target, write_motions
from dacs.output.markers import markers_of, write_markers
from dacs.simulation.result import RunResult
from dacs.stimuli import Stimulus


def react(
    clip: Character | str | Path,
    stimuli: Sequence[Stimulus] = (),
    out: str | Path | None = None,
    **options: Any,
) -> RunResult:
    """Add reflex reactions to a clip. Channels that no reflex moves keep their exact values.

    Args:
        clip: A character or its file. A file of at most two frames is a pose, held until the body
            has recovered. An in-place walk is simulated with root motion added.
        stimuli: The stimuli, including sounds and throws, timed from the file's first frame.
        out: The file to write, with the input's skeleton, channels, units and frame rate. In the
            input's own format, it is the input with one more animation.
        **options: The keyword arguments of `react_each`.

    Returns:
        The simulation, at 100 frames a second or more. Its one avatar is "clip".
    """
    return react_each(clip, {"": stimuli}, out, **options)[""]


def react_each(
    clip: Character | str | Path,
    variants: Mapping[str, Sequence[Stimulus]],
    out: str | Path | None = None,
    *,
    additive: bool = False,
    markers: str | Path | None = None,
    **options: Any,
) -> dict[str, RunResult]:
    """Run `react` for each named list of stimuli, and return the results by name.

    Args:
        clip: A character's file.
        variants: The lists of stimuli, by name.
        out: A glTF or X3D file gets an animation for each. BVH holds only one, so `hit.bvh` becomes
            one `hit_<name>.bvh` per variant.
        additive: Write an additive animation: each joint's rotation and translation offset.
        markers: A CSV file for the events, by output frame. As with BVH, each variant gets its own.
        **options: `loop`, `extend`, `reflexes`, `placement`, `exaggerate`, `latency`, `pins`,
            `root_motion`, `dynamics`, `stay_down`, `snap`, `recovery`, `only`, `hit_set`, `acting`
            and `seed`, as in `dacs.jobs.bake.Options`.
    """
    character = clip if isinstance(clip, Character) else Character.read(clip)
    chosen, files = Options(**options), {} if out is None else files_of(Path(out), variants)
    for path in files:
        _check(path, character, additive)
    lists = {} if markers is None else _apart(_csv(Path(markers)), variants)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(replacing(path)) for path in (*files, *lists)}
        baked = {name: bake(character, stimuli, chosen) for name, stimuli in variants.items()}
        for path, names in files.items():
            motions = {
                _in_a_set(name, variants[name])
                if chosen.hit_set
                else _animation(character, name): (
                    _motion(character, baked[name], path, additive),
                    markers_of(baked[name].result, baked[name].start),
                )
                for name in names
            }
            body = _at_rest(character) if additive or chosen.hit_set else character
            write_motions(drafts[path], body, motions)
        for path, (name,) in lists.items():
            write_markers(drafts[path], baked[name].result, character.bvh.fps, baked[name].start)
    if any(own.cut_off for own in baked.values()):
        warnings.warn(
            "the clip ends before the body has recovered; "
            "--loop N plays it again, and --extend holds its last frame",
            InputWarning,
            stacklevel=2,
        )
    return {name: own.result for name, own in baked.items()}


def files_of(out: Path, variants: Iterable[str]) -> dict[Path, list[str]]:
    """Return the files written for an output path, and the variants in each."""
    return _apart(out, variants) if out.suffix.lower() == ".bvh" else {out: list(variants)}


def file_for(path: Path, variant: str) -> Path:
    """Return the name that a file has for one variant."""
    plain = re.sub(r"[^\w.-]", "", variant)
    return path.with_name(f"{path.stem}_{plain}{path.suffix}") if variant else path


def _apart(path: Path, variants: Iterable[str]) -> dict[Path, list[str]]:
    files: dict[Path, list[str]] = {}
    for name in variants:
        if (own := file_for(path, name)) in files:
            raise InputError(f"{files[own][0]!r} and {name!r} would both be written here", own)
        files[own] = [name]
    return files


def _at_rest(character: Character) -> Character:
    """Return a character whose new animations take nothing from the one that was read."""
    document = character.document and replace(character.document, animation=None)
    return replace(character, document=document)


def _check(path: Path, character: Character, additive: bool) -> None:
    ending = check_target(path, character.path).suffix.lower()
    own_gltf = ending in (*GLTF, FBX) and character.document and character.document.holds(path)
    if additive and ending != ".bvh" and not own_gltf:
        raise InputError(
            "the offsets alone need a .bvh file, or glTF or FBX from such an input", path
        )


def _csv(path: Path) -> Path:
    if path.suffix.lower() != ".csv":
        raise InputError("the name of a file of markers must end in .csv", path)
    return path


def _animation(character: Character, variant: str) -> str:
    played = character.document.animation if character.document else None
    return "_".join(filter(None, (played, variant or "reaction")))


def _in_a_set(variant: str, stimuli: Sequence[Stimulus]) -> str:
    """Return a name such as Hit_LeftShoulder_Heavy_Front, which every engine accepts."""
    kind, site = (type(stimuli[0]).__name__, stimuli[0].site) if stimuli else ("Reaction", "")
    words = (kind, site * (kind != "Sound"), *variant.removeprefix(site).split("_"))
    return "_".join(filter(None, (re.sub(r"[\W_]", "", own.title()) for own in words)))


def _motion(character: Character, baked: Baked, path: Path, additive: bool) -> Bvh:
    if not additive:
        return character.edited(baked.frames)
    offsets = character.offsets(baked.base, baked.frames)
    if path.suffix.lower() == ".bvh":
        return offsets
    # glTF has no additive animation, so engines take one as its difference from the rest pose.
    poses = offsets.poses()
    shifted = [joint for joint, own in enumerate(offsets.channels) if POSITIONS[0] in own]
    poses.translations[:, shifted] += offsets.skeleton.offsets[shifted]
    return offsets.with_poses(poses)
