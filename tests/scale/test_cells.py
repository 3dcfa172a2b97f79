"""Cobot cells that nobody has tuned, as `benchmarks/cells.py` draws them."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "cells.py"


@pytest.mark.slow
def test_in_moved_cells_contacts_are_at_human_speeds_and_every_plan_ends():
    cells = list(runpy.run_path(str(BENCHMARK))["cells"](count=12, seed=0, duration=20.0))
    assert [cell.changes for cell in cells if cell.unfinished or cell.speed >= 5] == []
    assert any("brush" in cell.aborted for cell in cells)
    assert max(cell.speed for cell in cells) > 0.3
