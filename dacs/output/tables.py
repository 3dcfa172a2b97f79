"""CSV that a spreadsheet opens as data."""

import csv
from collections.abc import Iterable
from pathlib import Path


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table. Text that would be taken for a formula gets an apostrophe before it."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith((*"=+-@\t\r",))
    return f"'{value}" if is_formula else value
