"""A study's report: one offline page that prints."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from dacs.studies.curves import curves_svg
from dacs.studies.statistics import Rows, by_sample, by_variant, column, differences, mean_of
from dacs.studies.study import Study

MOST_CURVES, MOST_MEASURES = 12, 6


def report(
    study: Study,
    rows: Rows,
    template: str = "report.html",
    always: Iterable[str] = ("reacted",),
    plotted: Iterable[str] | None = None,
    **more: Any,
) -> str:
    """Return the content of `report.html`.

    Args:
        study: The study.
        rows: Its table.
        template: The page, which may extend the plain one.
        always: The measures that are shown even if they are zero in every trial.
        plotted: The measures that may get curves; by default all.
        more: Additional template variables.
    """
    file, measures = study.design.file, study.measures
    values = {name: column(rows, name) for name in measures}
    seen = [name for name, own in values.items() if np.nan_to_num(own).any() or name in always]
    varied = [
        name
        for name in plotted or seen
        if len(np.unique(values[name][~np.isnan(values[name])])) > 1
    ]
    drawn, paths = (
        {name: measures[name] for name in varied[:MOST_MEASURES]},
        [*file.grid, *file.vary],
    )
    tabled = {name: measures[name] for name in seen}
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    return pages.get_template(template).render(
        study=study,
        file=file,
        count=len(rows),
        measures=tabled,
        means={
            name: {key: mean_of(by_sample(own, column(own, key)), measures[key]) for key in seen}
            for name, own in by_variant(rows).items()
        },
        differences=differences(rows, tabled),
        curves={
            path: curves_svg(rows, path, study.design.units.get(path, ""), drawn)
            for path in paths[: MOST_CURVES * bool(varied)]
        },
        unplotted=paths[MOST_CURVES:],
        failures=Counter(row["error"] for row in rows if row["error"]),
        shown=_shown,
        **more,
    )


def _shown(value: float, unit: str = "", signed: bool = False, digits: int = 4) -> str:
    if math.isnan(value):
        return "–"
    sign = "+" * signed * bool(value)
    number = f"{float(f'{value:.{digits}g}'):{sign}g}"
    return (f"{100 * value:{sign}.1f}%" if unit == "share" else number).replace(
        "-", "\N{MINUS SIGN}"
    )
