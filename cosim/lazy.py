"""A package whose public names are imported when they are first used.

A command or a Ray actor then starts without the modules that it does not need. The names stand
once, as the imports of the package's `__init__.pyi`, where editors and type checkers see them too.
"""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def exports(package: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__all__`, `__getattr__` and `__dir__`."""
    known = vars(sys.modules[package])
    stub = ast.parse(Path(known["__file__"]).with_suffix(".pyi").read_bytes())
    imports = (line for line in stub.body if isinstance(line, ast.ImportFrom))
    homes = {alias.name: str(line.module) for line in imports for alias in line.names}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        known[name] = getattr(import_module(homes[name]), name)
        return known[name]

    return sorted(homes), find, lambda: sorted({*known, *homes})
