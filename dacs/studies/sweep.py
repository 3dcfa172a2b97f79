"""Runs a study to its end."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from cosim.files import replacing, write_text
from dacs.cluster.status import Recovery
from dacs.cluster.supervisor import Supervisor
from dacs.output.tables import write_csv
from dacs.simulation.result import json_text
from dacs.studies.folder import FORMAT, StudyFolder
from dacs.studies.pool import outcomes_from
from dacs.studies.statistics import differences
from dacs.studies.study import Study
from dacs.studies.worker import Outcome, Worker
from dacs.studies.workplace.survey import counted


@dataclass(frozen=True)
class Sweep:
    """A finished study.

    Attributes:
        folder: Where its files are.
        rows: Its table, with a row for each trial.
        resumed: How many trials were already done by an earlier run.
        recoveries: The workers that were replaced.
    """

    folder: Path
    rows: list[dict[str, Any]]
    resumed: int
    recoveries: list[Recovery]


def sweep(
    study: Study | str | Path,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    address: str | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Sweep:
    """Run every trial that a folder does not have yet, and write the table and the report.

    Args:
        study: A study, its file, or the name of a shipped one.
        out: The folder; by default a new `runs/<name>-NNN`.
        workers: The number of Ray actors; by default one per core. 0 runs in this process.
        address: The address of a running Ray cluster to use.
        overwrite: Whether to begin again in a folder that holds results.
        progress: Called with the number of finished trials and the total.
    """
    study = study if isinstance(study, Study) else Study(study)
    if (workers or 0) < 0 or (workers == 0 and address):
        raise InputError("workers must be 1 or more, or 0 for this process alone")
    try:
        store = StudyFolder(study, None if out is None else Path(out), overwrite)
    except OSError as error:
        raise InputError(f"cannot write there: {error.strerror}", out or "runs") from error
    left = [own for batch, own in enumerate(store.batches) if not store.is_done(batch)]
    resumed, supervisor, began = len(study) - sum(map(len, left)), None, time.monotonic()
    with ExitStack() as stack:
        outcomes: Iterable[Mapping[int, Outcome]] = map(Worker(study).run, left)
        if left and workers != 0:
            timeout, size = study.design.file.link_timeout, min(workers or 0, len(left))
            supervisor = stack.enter_context(Supervisor("Worker", address, timeout, size))
            outcomes = outcomes_from(
                supervisor, min(workers or supervisor.cores, len(left)), study, left
            )
        _keep(outcomes, store, resumed, lambda done: progress(done, len(study)))
    found = Sweep(
        store.folder, list(store.rows()), resumed, supervisor.recoveries if supervisor else []
    )
    actors = [asdict(own) for own in supervisor.actors.values()] if supervisor else []
    _publish(study, store, found, {"seconds": round(time.monotonic() - began, 3), "actors": actors})
    return found


def _keep(
    outcomes: Iterable[Mapping[int, Outcome]],
    store: StudyFolder,
    done: int,
    tell: Callable[[int], None],
) -> None:
    waiting: dict[int, dict[int, Outcome]] = {}
    tell(done)
    for some in outcomes:
        batch = min(some) // len(store.batches[0])
        waiting.setdefault(batch, {}).update(some)
        if len(waiting[batch]) == len(store.batches[batch]):
            store.save(batch, waiting.pop(batch))
        tell(done := done + len(some))


def _publish(study: Study, store: StudyFolder, found: Sweep, running: Mapping[str, Any]) -> None:
    # Both are slow to import.
    from dacs.studies.report import report
    from dacs.studies.workplace.report import write_workplace

    folder, rows = found.folder, found.rows
    with replacing(folder / "trials.csv") as draft:
        cells = (
            [json_text(v) if isinstance(v, list | dict) else v for v in r.values()] for r in rows
        )
        write_csv(draft, rows[0], cells)
    if study.workplace:
        write_workplace(study, study.workplace, store, rows)
    else:
        write_text(folder / "report.html", report(study, rows))
    about: dict[str, Any] = {
        "study": study.design.file.model_dump(mode="json"),
        "fingerprint": study.fingerprint,
    }
    about |= {"earlier_fingerprints": store.earlier} if found.resumed and store.earlier else {}
    if store.dataset:
        shards = [store.shard(batch).name for batch in range(len(store.batches))]
        manifest = store.dataset.manifest() | {"clips": len(rows), "shards": shards}
        write_text(folder / "manifest.json", json_text(manifest | about, 2))
    summary = {"format": FORMAT, **about, "trials": len(rows), "resumed": found.resumed, **running}
    summary["failed"] = [row["trial"] for row in rows if row["error"]]
    summary["units"] = study.design.units | {k: own.unit for k, own in study.measures.items()}
    gaps = differences(counted(rows, study.measures), study.measures)
    summary["differences"] = [own._asdict() for own in gaps]
    summary["recoveries"] = [asdict(own) for own in found.recoveries]
    write_text(folder / "summary.json", json_text(summary, 2))
    store.clear()
