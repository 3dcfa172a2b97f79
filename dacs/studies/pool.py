"""Hands batches of trials to Ray actors."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from dacs.cluster.supervisor import Lost, Supervisor
from dacs.studies.study import Study
from dacs.studies.worker import Outcome, Worker

_TRIES, _TRIES_ALONE = 2, 4  # before a batch is split, and before a trial is marked as failed


def outcomes_from(
    supervisor: Supervisor, workers: int, study: Study, batches: Sequence[range]
) -> Iterator[dict[int, Outcome]]:
    """Yield outcomes as they arrive. A trial that keeps crashing its worker counts as failed."""
    idle = [f"worker{number}" for number in range(workers)]
    supervisor.spawn(dict.fromkeys(idle, partial(Worker, study)))
    queue = deque((trials, 0) for trials in batches)
    busy: dict[str, tuple[Any, range, int]] = {}
    while queue or busy:
        while idle and queue:
            name, (trials, tries) = idle.pop(0), queue.popleft()
            busy[name] = supervisor.send(name, "run", trials), trials, tries
        try:
            answers = supervisor.wait({name: own[0] for name, own in busy.items()})
        except Lost as lost:
            first = min((busy[name][1][0] for name in lost.causes if name in busy), default=0)
            for name in busy.keys() & supervisor.replace(lost, first, 2 * (_TRIES + _TRIES_ALONE)):
                _, trials, tries = busy.pop(name)
                idle.append(name)
                if len(trials) > 1 and tries + 1 < _TRIES:
                    queue.appendleft((trials, tries + 1))
                elif len(trials) > 1:
                    queue.extend((trials[k : k + 1], 0) for k in range(len(trials)))
                elif tries + 1 < _TRIES_ALONE:
                    # It goes last, so that a burst of outside faults is not blamed on it.
                    queue.append((trials, tries + 1))
                else:
                    yield {trials[0]: Outcome({}, "it kept ending its worker's process")}
            continue
        for name, answer in answers.items():
            del busy[name]
            idle.append(name)
            yield answer
