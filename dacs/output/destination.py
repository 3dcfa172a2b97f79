"""Stages a run's files in a temporary folder, and overwrites nothing unless asked to."""

import itertools
import json
import os
import shutil
import socket
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from cosim.digests import digest
from cosim.errors import InputError

# A process id means something only on its own host.
_DRAFT = f".draft-{digest(socket.gethostname(), 4):08x}-"


class Destination:
    """An output folder, and a staging folder inside it.

    Attributes:
        folder: Where the files will be.
        draft: Where to write them.
        earlier: The files that they will replace.
    """

    def __init__(self, folder: Path, earlier: list[Path]) -> None:
        self.folder, self.earlier = folder, earlier
        self.draft = Path(tempfile.mkdtemp(prefix=f"{_DRAFT}{os.getpid()}-", dir=folder))

    def publish(self) -> None:
        """Move the staged files into the output folder, replacing the earlier ones."""
        new = [path.replace(self.folder / path.name) for path in sorted(self.draft.iterdir())]
        for path in set(self.earlier) - set(new):
            path.unlink(missing_ok=True)


@contextmanager
def destination(
    out: Path | None, name: str, files: Collection[str], overwrite: bool
) -> Iterator[Destination]:
    """Check and stage an output folder for some files; by default a new `runs/<name>-NNN`."""
    made: list[Path] = []
    try:
        _remove_stale(
            out.glob(f"{_DRAFT}*") if out else Path("runs").glob(f"*/{_DRAFT}*"), out is None
        )
        folder = make_folder(out, name, made)
        earlier = [folder / file for file in sorted({*files, *_listed(folder)})]
        earlier = [path for path in earlier if path.exists()]
        if folders := [path for path in earlier if path.is_dir()]:
            raise InputError("cannot write it: it is a folder", folders[0])
        if earlier and not overwrite:
            cause = f"it holds results ({earlier[0].name}); give --overwrite to replace them"
            raise InputError(cause, folder)
        place = Destination(folder, earlier)
        try:
            yield place
        finally:
            shutil.rmtree(place.draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot write there: {error.strerror}", out or "runs") from error
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


def make_folder(out: Path | None, name: str, made: list[Path]) -> Path:
    """Create the folder, and add the newly created folders to `made`, innermost first."""
    base = out or Path("runs")
    if base.exists() and not base.is_dir():
        raise InputError("this is not a folder", base)
    made += [path for path in (base, *base.parents) if not path.exists()]
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)
            return out
        made.insert(0, numbered_folder(base, name))
    except OSError as error:
        raise InputError(f"cannot write there: {error.strerror}", base) from error
    return made[0]


def numbered_folder(parent: Path, name: str) -> Path:
    """Make `<name>-NNN` in a folder, with the first number that is free."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{name}-{number:03}").mkdir()
            break
    return folder


def _remove_stale(drafts: Iterable[Path], numbered: bool) -> None:
    """Remove the drafts of runs that were killed, and their `numbered` folders if empty."""
    for draft in list(drafts):
        owner = draft.name.removeprefix(_DRAFT).partition("-")[0]
        if owner.isdecimal() and len(owner) < 10 and not psutil.pid_exists(int(owner)):
            shutil.rmtree(draft, ignore_errors=True)
            if numbered:
                with suppress(OSError):
                    draft.parent.rmdir()


def _listed(folder: Path) -> list[str]:
    """Return the motion files of the run that is in a folder, if any."""
    try:
        names = json.loads((folder / "summary.json").read_text(encoding="utf-8"))["files"]
        return [
            n
            for n in names
            if Path(n).name == n and Path(n).suffix in (".bvh", ".npz", ".glb", ".x3d")
        ]
    except (OSError, ValueError, LookupError, TypeError):
        return []
