"""Reflexes for virtual humans.

The public names are listed in `__init__.pyi`.
"""

from cosim.lazy import exports as _exports

__all__, __getattr__, __dir__ = _exports(__name__)
