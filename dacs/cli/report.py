"""Terminal output of the commands. User text is never interpreted as markup."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import numba.core.event
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from cosim.jit.precompilation import progress_bar
from dacs.anatomy.entity import ControlEntity
from dacs.cluster.status import Recovery
from dacs.simulation.result import RunResult

if TYPE_CHECKING:  # slow to import, and only `dacs validate` needs them
    from dacs.validation.cosimulation import Validation
    from dacs.validation.reflexes import Row


def announce_compilation() -> None:
    """Say so the first time that a kernel is not in the cache, and show the progress."""
    said = False

    def say() -> None:
        nonlocal said
        if not said:
            print("Compiling kernels. It takes a few minutes, once.", file=sys.stderr)
        said = True

    def bar() -> AbstractContextManager[Callable[[int, int], None]]:
        say()
        return progress("Kernels")

    class Listener(numba.core.event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            say()

        def on_end(self, _: object) -> None:
            pass

    numba.core.event.register("numba:compile", Listener())
    progress_bar.set(bar)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on standard error, and yield what tells it how many are done, and of how many."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_actors(result: RunResult) -> None:
    """Show each nervous system as a tree, with the process and host of every node."""
    if result.scenario.shards > 1:
        print(*(f"{own.name}: pid {own.pid} on {own.host}" for own in result.actors), sep="\n")
        return
    homes = {node: f"pid {a.pid} on {a.host}" for a in result.actors for node in a.nodes}
    bodies = []
    for avatar in result.scenario.avatars.values():
        if avatar.reflexes and avatar.nerves not in bodies:
            bodies.append(avatar.nerves)
    print(f"{len(result.actors)} Ray actors, placement {result.scenario.placement}")
    # Actors of different nervous systems may have the same names; summary.json lists them all.
    if len(bodies) == 1:
        Console(highlight=False).print(_tree(bodies[0], homes))


def print_recoveries(recoveries: Sequence[Recovery]) -> None:
    """Say which actors were replaced."""
    for own in recoveries:
        print(f"recovered: the actor {own.actor} on {own.host} {own.cause}", file=sys.stderr)


def _tree(entity: ControlEntity, homes: Mapping[str, str]) -> Tree:
    tree = Tree(Text(entity.name, "bold"))
    for node, home in homes.items():
        owner, _, kind = node.rpartition(".")
        if owner == entity.name:
            tree.add(Text.assemble(f"{kind:<9} ", (home, "dim")))
    tree.children += [_tree(child, homes) for child in entity.children]
    return tree


def print_inspection(found: Mapping[str, Any]) -> None:
    """Show what `dacs.inspect` found."""
    calibration = ", the first a calibration pose" if found["calibration_frame"] else ""
    print(f"{found['joints']} joints, about {found['stature']:.2f} m tall")
    print(f"{found['frames']} frames at {found['fps']:g} a second{calibration}")
    print(f"1 unit = {found['metres_per_unit']:g} m, {found['up'].upper()} up")
    neutral = "the zero pose" if found["neutral"] == "zero" else f"frame {found['neutral']}"
    print(f"It starts facing {found['facing']}, and its neutral pose is {neutral}")
    print("Roles:")
    for role, joint in found["roles"].items():
        hinge = f", flexing about {found['hinges'][role]}" if role in found["hinges"] else ""
        print(f"  {role:<15} {joint}{hinge}")
    for title, key in (("Joints with limits", "limits"), ("H-Anim sites", "landmarks")):
        if found[key]:
            print(f"{title}: {', '.join(found[key])}")
    print(f"Sites: {', '.join(found['sites'])}")
    print(f"Animations: {', '.join(found['animations']) or 'none'}")


def _table(first: str, *numbers: str) -> Table:
    table = Table(first, box=None, pad_edge=False)
    for heading in numbers:
        table.add_column(heading, justify="right")
    return table


def print_validation(found: "Validation") -> None:
    """Show the figures beside the paper's."""
    from dacs.validation.cosimulation import PAPER

    table = _table("Key", "Mean", "Median", "SD", "Paper: mean", "median", "SD")
    for key, figure in found.figures.items():
        table.add_row(key, *(f"{value:.2f}" for value in (*figure, *PAPER.get(key, ()))))
    Console(highlight=False, width=100).print(table)
    counts = found.counts
    whose = f"the {counts['unseen_subjects']} subjects who were left out of the prior's fit"
    if not counts["unseen_subjects"]:
        whose = "subjects that the prior was fitted to, so they flatter it"
    print(
        f"\nDegrees, unless the key names another unit. {counts['clips']} clips of "
        f"{counts['subjects']} subjects, {counts['frames']:,} frames, {counts['joins']} joins.",
        f"The IK figures are of {whose}.",
        "The paper (Gaisbauer et al.) used 2,534 clips and leaves its protocol partly open,",
        "so its figures are context, not a like-for-like score.",
        sep="\n",
    )


def print_rows(rows: Sequence["Row"]) -> None:
    """Show each human figure beside the model's."""
    table = _table("Figure", "Measured", "People", "Kind", "")
    for row in rows:
        values = (f"{row.measured:.3g}", f"{row.low:g} to {row.high:g}", row.kind)
        table.add_row(Text(row.name), *values, "" if row.inside else "MISS")
    Console(highlight=False, width=100).print(table)
    print(f"\n{sum(row.inside for row in rows)} of {len(rows)} are inside. --json has the sources.")


def print_locomotion(found: Mapping[str, Any]) -> None:
    """Show how the network kept to its courses, and how its feet slid."""
    table = _table(
        "Course", "Off the path, cm", "Speed error, %", "Behind or off, cm", "Urged steps"
    )
    for name, own in (*found["courses"].items(), ("mean", found)):
        table.add_row(name, *(f"{own[key]:.1f}" for key in found["courses"]["ramp"]))
    Console(highlight=False, width=100).print(table)
    speeds = found["speeds_compared_m_s"]
    whose = "left out of" if found["left_out_of_training"] else "used in"
    print(
        f"\nFoot skate from {speeds[0][0]:g} to {speeds[-1][1]:g} m/s: "
        f"{found['foot_skate_cm_s']:.1f} cm/s, "
        f"and {found['raw_foot_skate_cm_s']:.1f} before locking.",
        f"Captured: {found['captured_foot_skate_cm_s']:.1f} cm/s, "
        f"of {found['subjects']} subjects who were {whose} training.",
        sep="\n",
    )
