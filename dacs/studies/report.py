"""A study's report: one offline page that prints."""

import math
from collections import Counter
from pathlib import Path

import jinja2
import numpy as np

from dacs.studies.curves import curves_svg
from dacs.studies.outcomes import MEASURES
from dacs.studies.statistics import Rows, by_variant, column, differences, estimate
from dacs.studies.study import Study

MOST_CURVES, MOST_MEASURES = 12, 6


def report(study: Study, rows: Rows) -> str:
    """Return the content of `report.html`."""
    file, variants = study.design.file, by_variant(rows)
    values = {name: column(rows, name) for name in MEASURES}
    seen = [name for name, own in values.items() if np.nan_to_num(own).any() or name == "reacted"]
    varied = [name for name in seen if len(np.unique(values[name][~np.isnan(values[name])])) > 1]
    paths = [*file.grid, *file.vary]
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page: str = jinja2.Template(template, autoescape=True).render(
        study=study,
        file=file,
        count=len(rows),
        measures={name: MEASURES[name] for name in seen},
        means={
            name: {key: estimate(column(own, key), MEASURES[key].unit == "share") for key in seen}
            for name, own in variants.items()
        },
        differences=[own for own in differences(rows) if own.measure in seen],
        curves={
            path: curves_svg(rows, path, study.design.units.get(path, ""), varied[:MOST_MEASURES])
            for path in paths[: MOST_CURVES * bool(varied)]
        },
        unplotted=paths[MOST_CURVES:],
        failures=Counter(row["error"] for row in rows if row["error"]),
        shown=_shown,
    )
    return page


def _shown(value: float, unit: str, signed: bool = False) -> str:
    if math.isnan(value):
        return "–"
    sign = "+" * signed * bool(value)
    return f"{100 * value:{sign}.1f}%" if unit == "share" else f"{value:{sign}.4g}"
