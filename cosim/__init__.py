"""Motion co-simulation: bodies, scenes, and Motion Model Units merged frame by frame.

The public names are listed in `__init__.pyi`.
"""

from cosim.lazy import exports as _exports

__all__, __getattr__, __dir__ = _exports(__name__)
