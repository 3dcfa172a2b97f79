"""A workplace study's table of contacts, and its report."""

from collections.abc import Iterator, Mapping

import numpy as np

from cosim.files import replacing, write_text
from dacs.output.tables import write_csv
from dacs.studies.folder import StudyFolder
from dacs.studies.report import report
from dacs.studies.statistics import Rows, by_variant, column
from dacs.studies.study import Study
from dacs.studies.workplace.burns import LONGEST
from dacs.studies.workplace.flinch import OFF_PLAN
from dacs.studies.workplace.layout import Layout, severity
from dacs.studies.workplace.maps import bounds_of, maps_svg
from dacs.studies.workplace.replay import replay
from dacs.studies.workplace.space import CELL
from dacs.studies.workplace.survey import MEASURES, Contact, Workplace

_LOW_IS_WORSE = ("clearance", "burn_margin")


def write_workplace(study: Study, workplace: Workplace, store: StudyFolder, rows: Rows) -> None:
    """Write `contacts.csv` and `report.html`."""
    layouts = {name: Layout(workplace) for name in study.layouts}
    with replacing(store.folder / "contacts.csv") as draft:
        write_csv(draft, ["trial", "variant", *Contact._fields], _contacts(store, rows, layouts))
    bounds = bounds_of(layouts.values())
    worst = max(layouts.values(), key=lambda own: (severity(own.worst),) if own.worst else ())
    page = report(
        study,
        rows,
        "workplace/report.html",
        [*MEASURES, "reacted"],
        workplace=workplace,
        layouts=layouts,
        compared=[*MEASURES, "reacted", "peak_speed"],
        extremes={name: _extremes(own, study) for name, own in by_variant(rows).items()},
        maps={
            name: maps_svg(own, study.layouts[name], bounds)
            for name, own in layouts.items()
            if bounds is not None and own.cells
        },
        things=list(dict.fromkeys(thing for own in layouts.values() for thing in own.gaps)),
        worst=worst,
        replay=replay(study, worst.worst["trial"], _blow_of(worst)) if worst.worst else None,
        settings={"cell": 100 * CELL, "off_plan": 100 * OFF_PLAN, "longest": LONGEST},
        median=np.median,
    )
    write_text(store.folder / "report.html", page)


def _contacts(
    store: StudyFolder, rows: Rows, layouts: Mapping[str, Layout]
) -> Iterator[list[object]]:
    """Yield the rows of `contacts.csv`, adding each trial to its layout as a side effect."""
    for row, details in zip(rows, store.details(), strict=True):
        for contact in layouts[row["variant"]].add(row, details) if details else ():
            yield [row["trial"], row["variant"], *contact]


def _extremes(rows: Rows, study: Study) -> dict[str, float]:
    """Return the worst value of each measure."""
    worse = {name: np.fmin if name in _LOW_IS_WORSE else np.fmax for name in study.measures}
    return {name: float(own.reduce(column(rows, name))) for name, own in worse.items()}


def _blow_of(layout: Layout) -> float | None:
    """Return the time of the contact responsible for a layout's worst trial [s], if any."""
    struck = layout.worst and layout.worst_contact and any(severity(layout.worst)[:2])
    return layout.worst_contact.time if struck and layout.worst_contact else None
