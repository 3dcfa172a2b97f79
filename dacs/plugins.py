"""Loads plug-ins from Python files."""

import re
import shlex
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from cosim.errors import InputError

PREFIX = "dacs_plugin_"
"""The prefix of plug-in module names, so that a file cannot shadow another module."""


def load_plugin(path: str | Path) -> None:
    """Run a Python file that calls `register`, unless it has run already.

    The file may import modules from its own folder.
    """
    file = Path(path).absolute()
    name = PREFIX + re.sub(r"\W", "_", file.stem)
    if (loaded := sys.modules.get(name)) is not None:
        if loaded.__file__ != str(file):
            raise InputError(f"a plug-in of this name is loaded from {loaded.__file__}", Path(path))
        return
    spec = spec_from_file_location(name, file)
    if spec is None or spec.loader is None or not file.is_file():
        raise InputError("a plug-in is a .py file, and this is none", Path(path))
    sys.modules[name] = module = module_from_spec(spec)
    sys.path.append(str(file.parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        sys.path.remove(str(file.parent))
        raise _blamed(error, Path(path), str(file)) from error


def loaded_plugins() -> dict[str, Path]:
    """Return the files that `load_plugin` has run, by the names of their modules."""
    modules = list(sys.modules.items())
    return {name: Path(own.__file__ or "") for name, own in modules if name.startswith(PREFIX)}


def plugin_flags() -> str:
    """Return the shell-quoted `--plugin` flags that load the same plug-ins."""
    return "".join(f" --plugin {shlex.quote(str(own))}" for own in loaded_plugins().values())


def _blamed(error: Exception, path: Path, file: str) -> InputError:
    lines = [
        own.lineno for own in traceback.extract_tb(error.__traceback__) if own.filename == file
    ]
    if isinstance(error, SyntaxError) and error.filename == file:
        return InputError(error.msg, path, error.lineno)
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return InputError(cause, path, lines[-1] if lines else None)
