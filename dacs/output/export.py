"""Writes motions in the format that a file's name gives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cosim import Character
from cosim.body.rig import SITES
from cosim.errors import InputError
from cosim.formats.figures import FBX, GLTF, X3D, Figure, Motions, Surface, Timing
from dacs.viewer.figure import mannequin


def check_target(path: Path, source: Path | None, *inputs: Path) -> Path:
    """Return the output path, or raise if its format is unsuitable or it is an input."""
    ending = path.suffix.lower()
    if ending not in (".bvh", FBX, *X3D, *GLTF):
        raise InputError("the output's name must end in .bvh, .glb, .gltf, .fbx or .x3d", path)
    if ending == FBX:
        from cosim.formats.fbx import find_blender  # slow to import

        find_blender(path)
    if ending in (".vrm", ".wrl", ".x3dv") and (source is None or source.suffix.lower() != ending):
        other = ".glb" if ending in GLTF else ".x3d"
        raise InputError(f"only a {ending} input can be written so; end the name in {other}", path)
    if path.resolve() in (own.resolve() for own in (source, *inputs) if own):
        raise InputError("this is the input; write to another file, so that it is kept", path)
    return path


def write_motions(path: Path, character: Character, motions: Motions) -> None:
    """Write one motion as BVH, or all in another format, extending the source file if it can."""
    if path.suffix.lower() == ".bvh":
        ((bvh, _),) = motions.values()
        bvh.write(path)
        return
    from cosim.formats.gltf import Gltf  # slow to import
    from dacs.output.faces import faces_of

    if character.document and character.document.holds(path):
        if isinstance(document := character.document, Gltf):
            document.write(path, motions, faces=faces_of(document, motions))
        else:
            document.write(path, motions)
    elif path.suffix.lower() == FBX:
        with through_gltf(path, [bvh.fps for bvh, _ in motions.values()]) as glb:
            write_motions(glb, character, motions)
    else:
        poses = {name: character.frames_of(bvh) for name, (bvh, _) in motions.items()}
        timings = {name: Timing(bvh.fps, extras) for name, (bvh, extras) in motions.items()}
        write_figures(path, [replace(figure_of(character, "humanoid"), motions=poses)], timings)


def write_figures(path: Path, figures: Sequence[Figure], timings: Mapping[str, Timing]) -> None:
    """Write a new glTF, FBX or X3D file."""
    # These are slow to import.
    from cosim.formats.gltf_figure import write_gltf
    from cosim.formats.x3d_writer import write_x3d

    if path.suffix.lower() == FBX:
        with through_gltf(path, [own.fps for own in timings.values()]) as glb:
            return write_gltf(glb, figures, timings)
    return (write_gltf if path.suffix.lower() in GLTF else write_x3d)(path, figures, timings)


@contextmanager
def through_gltf(path: Path, rates: Sequence[float]) -> Iterator[Path]:
    """Yield a GLB file to write, and then convert it to FBX at the highest of some frame rates."""
    from cosim.formats.fbx import write_fbx  # slow to import

    with TemporaryDirectory() as folder:
        yield (glb := Path(folder, "figure.glb"))
        write_fbx(glb, path, max(rates, default=30.0))


def figure_of(character: Character, name: str) -> Figure:
    """Return a character's figure with its sites: its own meshes, or else a mannequin."""
    figure, rig = character.figure(name), character.rig
    if not figure.surfaces:
        surfaces = [
            Surface.of(*piece.mesh, np.divide(piece.colour, 255), piece.joints, piece.weights)
            for piece in mannequin(rig)
        ]
        figure = replace(figure, rest=rig.stance, surfaces=surfaces)
    world, joints = rig.to_world(figure.rest), rig.sites["segment"]["joint"][0].tolist()
    places = (rig.locate(site, world)[0] for site in SITES)
    return replace(figure, sites=dict(zip(SITES, zip(joints, places, strict=True), strict=True)))
