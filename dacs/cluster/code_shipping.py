"""Ships the user's modules and plug-ins to hosts that share no file system with this one."""

import hashlib
import importlib
import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from dacs.anatomy.registry import PLUGINS
from dacs.plugins import loaded_plugins

MAX_BYTES = 100_000_000
GROUPS = ("dacs.sensors", "dacs.analyzers", "dacs.effectors", "dacs.mmus", PLUGINS)
_EVERYWHERE = ("dacs", "cosim", "__main__")


def pack() -> dict[str, bytes]:
    """Return the contents of the files to ship, by path relative to an import root.

    They are every package that has a plug-in, and every loaded module that is not installed.
    """
    return _with_plugins(dict(_own_modules()))


def plugins() -> dict[str, bytes]:
    """Return the same for the plug-ins only."""
    return _with_plugins({f"{name}.py": path for name, path in loaded_plugins().items()})


def _with_plugins(paths: dict[str, Path]) -> dict[str, bytes]:
    lines = []
    for group in GROUPS:
        points = entry_points(group=group)
        # An empty newer group would change the fingerprints of stored studies.
        lines += [f"[{group}]"] * bool(points or group != PLUGINS)
        for point in points:
            lines.append(f"{point.name} = {point.value}")
            paths |= _package(point.module.partition(".")[0])
    if (size := sum(path.stat().st_size for path in paths.values())) > MAX_BYTES:
        raise InputError(
            f"your modules and plug-ins come to {size:,} bytes; the limit is {MAX_BYTES:,}"
        )
    return {name: path.read_bytes() for name, path in sorted(paths.items())} | {
        "dacs_plugins-0.dist-info/METADATA": b"Name: dacs-plugins\nVersion: 0\n",
        "dacs_plugins-0.dist-info/entry_points.txt": "\n".join(lines).encode(),
    }


def unpack(files: dict[str, bytes]) -> None:
    """Extract shipped files onto the front of the import path. Actors on one host share them."""
    digest = hashlib.sha256()
    for name, content in files.items():
        digest.update(hashlib.sha256(name.encode() + b"\0" + content).digest())
    folder = Path.home() / ".cache" / "dacs" / digest.hexdigest()[:32]
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            for name, content in files.items():
                (path := Path(draft, "new", name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            with suppress(OSError):  # another actor was quicker
                Path(draft, "new").rename(folder)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _own_modules() -> Iterator[tuple[str, Path]]:
    kinds = ("stdlib", "platstdlib", "purelib", "platlib")
    roots = [*map(sysconfig.get_path, kinds), *site.getsitepackages(), site.getusersitepackages()]
    installed = tuple(f"{root}{os.sep}" for root in roots)
    module: Any
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        is_own = file.endswith(".py") and not file.startswith(installed)
        if is_own and not name.startswith("__") and name.partition(".")[0] not in _EVERYWHERE:
            ending = "/__init__.py" if Path(file).stem == "__init__" else ".py"
            if Path(file).is_file():
                yield name.replace(".", "/") + ending, Path(file)


def _package(name: str) -> dict[str, Path]:
    if name in _EVERYWHERE or (spec := find_spec(name)) is None:
        return {}
    if spec.submodule_search_locations is None:
        return {Path(spec.origin).name: Path(spec.origin)} if spec.origin else {}
    return {
        f"{name}/{path.relative_to(folder).as_posix()}": path
        for folder in spec.submodule_search_locations
        for path in Path(folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
