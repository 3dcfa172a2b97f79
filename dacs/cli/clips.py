"""The commands that work on a character's file: react, convert, compose and inspect."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dacs.cli import films, hints
from dacs.cli.plugins import Plugins
from dacs.cli.run import Placement


def react(
    clip: Annotated[Path, Argument(help="A humanoid in BVH, glTF, FBX or H-Anim.")],
    out: Annotated[
        Path, Option("--out", "-o", metavar="FILE", help="A BVH, glTF, FBX or X3D file.")
    ],
    heat: Annotated[
        list[str] | None,
        Option(
            metavar="SITE:120C@1.0s",
            help="A brief hot touch. SITE may be a bone, and 42f is a frame, counted from 0.",
        ),
    ] = None,
    hit: Annotated[
        list[str] | None,
        Option(
            metavar="SITE:300N@1.0s[:FROM]",
            help="A blow, or an impulse such as 12Ns. "
            "FROM is front (the default), back, left, right, above, below or "
            "world:x,y,z. A force or a heat may be light, medium or heavy, and lists such as "
            "light,heavy and left,right give a version for each.",
        ),
    ] = None,
    sound: Annotated[
        list[str] | None, Option(metavar="110dB@2s", help="A bang, with its level at the ear.")
    ] = None,
    throw: Annotated[
        list[str] | None,
        Option(metavar="SITE:8m/s@1.5s[:FROM]", help="A ball that would meet the site then."),
    ] = None,
    touch: Annotated[
        list[str] | None,
        Option(metavar="SENSE:SITE:20mA@1.0s[:FROM]", help="A brief touch of a plug-in's sense."),
    ] = None,
    reflexes: Annotated[
        str | None,
        Option(metavar="LIST", help="The families that may act; by default all reflexes."),
    ] = None,
    exaggerate: Annotated[float, Option(metavar="FACTOR", help="On the reactions' size.")] = 1.0,
    latency: Annotated[
        str, Option(metavar="FACTOR|TIME", help="On the nerves' delays, or one time for all.")
    ] = "1",
    pin: Annotated[
        list[str] | None,
        Option(
            metavar="SITE[:body]",
            help="Keep a hand, a foot, pelvis, chest or head to the clip, or a hand to the body.",
        ),
    ] = None,
    dynamics: Annotated[
        str, Option(metavar="physical|kinematic", help="Whether the body has mass.")
    ] = "physical",
    stay_down: Annotated[
        bool, Option("--stay-down", help="Leave a fallen body lying, and do not resume the clip.")
    ] = False,
    snap: Annotated[
        float, Option(metavar="0..1", help="Bring the peak forward; at 1 it takes two frames.")
    ] = 0.0,
    recovery: Annotated[
        str | None, Option(metavar="TIME", help="How long a reaction lasts, as in 0.35s or 8f.")
    ] = None,
    only: Annotated[
        str | None, Option(metavar="PARTS", help="The parts that react, such as upper_body.")
    ] = None,
    hit_set: Annotated[
        bool, Option("--hit-set", help="Trim each version to its reaction, and name it by its hit.")
    ] = False,
    acting: Annotated[
        bool, Option("--acting", help="Also shake, clutch and limp where it hurts.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", min=0, help="The variant of that acting.")] = 0,
    additive: Annotated[bool, Option("--additive", help="Write the offsets alone.")] = False,
    root_motion: Annotated[
        str, Option(metavar="rejoin|free", help="Whether a stagger comes back to the clip's path.")
    ] = "rejoin",
    loop: Annotated[int, Option(metavar="N", help="Play the clip N times.")] = 1,
    extend: Annotated[
        bool, Option("--extend", help="Hold the last frame until the body has recovered.")
    ] = False,
    markers: Annotated[
        Path | None, Option(metavar="FILE", help="Also list the events in a .csv.")
    ] = None,
    placement: Placement = None,
    film: films.File = None,
    span: films.Span = None,
    camera: films.Camera = None,
    rig: hints.File = None,
    role: hints.Roles = None,
    unit: hints.Unit = None,
    up: hints.Up = None,
    animation: hints.Animation = None,
    onto: hints.Onto = None,
    plugins: Plugins = None,
) -> None:
    """Add reactions to a clip, and keep everything else about it."""
    from cosim import Character
    from dacs.cli import report
    from dacs.cli.stimuli import parse_latency, parse_recovery, parse_variants
    from dacs.jobs.onto import onto as moved_onto
    from dacs.jobs.react import file_for, files_of, react_each
    from dacs.output.export import check_target
    from dacs.viewer.summary import list_bounded, summarise

    report.announce_compilation()
    shot = films.parse(film, span, camera, None)
    character = Character.read(clip, hints.parse(rig, role, unit, up), animation=animation)
    if onto:
        check_target(out, onto, clip)
        character = moved_onto(character, onto)
    given = {"--heat": heat, "--throw": throw, "--sound": sound, "--hit": hit, "--touch": touch}
    variants = parse_variants({key: own or [] for key, own in given.items()}, character, loop)
    options: dict[str, Any] = {
        "loop": loop,
        "extend": extend,
        "placement": placement or "inline",
        "exaggerate": exaggerate,
        "latency": parse_latency(latency),
        "pins": pin or (),
        "additive": additive,
        "root_motion": root_motion,
        "dynamics": dynamics,
        "stay_down": stay_down,
        "markers": markers,
        "snap": snap,
        "recovery": None if recovery is None else parse_recovery(recovery, character),
        "only": _names(only or ""),
        "hit_set": hit_set,
        "acting": acting,
        "seed": seed,
    }
    if reflexes is not None:
        options["reflexes"] = _names(reflexes)
    for name, result in react_each(character, variants, out, **options).items():
        print(*[f"{name}:"] * bool(name), *summarise(result), sep="\n")
        for line in list_bounded(result):
            print(line, file=sys.stderr)
        if film:
            films.write(result, file_for(film, name), shot)
    print("Wrote", ", ".join(map(str, files_of(out, variants))))


def convert(
    file: Annotated[Path, Argument(metavar="IN", help="A BVH, glTF, FBX or H-Anim file.")],
    out: Annotated[Path, Argument(metavar="OUT", help="A BVH, glTF, FBX, X3D or NPZ file.")],
    fps: Annotated[float | None, Option(metavar="N", help="The frames a second to write.")] = None,
    animation: hints.Animation = None,
    onto: hints.Onto = None,
) -> None:
    """Write a skeleton and its motion in another format, or at another frame rate."""
    from dacs.cli import report
    from dacs.jobs.convert import convert as convert_file

    report.announce_compilation()
    convert_file(file, out, fps=fps, animation=animation, onto=onto)
    print(f"Wrote {out}")


def compose(
    clips: Annotated[list[Path], Argument(metavar="CLIP...", help="In order; one may come again.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="A BVH, GLB or X3D file.")],
) -> None:
    """Join clips into one long take on the first one's character, with transitions."""
    from dacs.cli import report
    from dacs.jobs.compose import compose as join

    report.announce_compilation()
    join(clips, out)
    print(f"Wrote {out}")


def inspect(
    file: Annotated[Path, Argument(help="A BVH, glTF, FBX or H-Anim file.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON and nothing else.")] = False,
    rig: hints.File = None,
    role: hints.Roles = None,
    unit: hints.Unit = None,
    up: hints.Up = None,
    animation: hints.Animation = None,
) -> None:
    """Show a file's joints, frames, unit, up axis, roles and sites."""
    from dacs.cli import report
    from dacs.jobs.inspect import inspect as inspect_file

    report.announce_compilation()
    found = inspect_file(file, hints.parse(rig, role, unit, up), animation)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        report.print_inspection(found)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
