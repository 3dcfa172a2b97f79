"""Lazy imports: a package's public names are imported on first use.

A command or a Ray actor then starts without the modules that it does not need. The names are listed
once, as the imports of the package's `__init__.pyi`, where editors and type checkers see them too.
An assignment there defines an alias.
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
    homes = {own.name: (str(line.module), own.name) for line in imports for own in line.names}
    for line in (line for line in stub.body if isinstance(line, ast.Assign)):
        homes[ast.unparse(line.targets[0])] = homes[ast.unparse(line.value)]

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module, own = homes[name]
        is_module = module == package
        known[name] = (
            import_module(f"{module}.{own}") if is_module else getattr(import_module(module), own)
        )
        return known[name]

    return sorted(homes), find, lambda: sorted({*known, *homes})
