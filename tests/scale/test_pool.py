"""Which trials a study blames when its workers die."""

from dacs.cluster.supervisor import Lost
from dacs.studies.pool import outcomes_from
from dacs.studies.worker import Outcome

BATCHES = [range(4), range(4, 8)]


class Crashing:
    """Stands in for a supervisor whose worker dies on the calls that `dies` chooses."""

    def __init__(self, dies):
        self.dies, self.calls = dies, 0

    def spawn(self, makers):
        pass

    def send(self, name, method, trials):
        return trials

    def wait(self, calls):
        ((name, trials),) = calls.items()
        self.calls += 1
        if self.dies(self.calls, trials):
            raise Lost({name: "died"})
        return {name: {index: Outcome({}) for index in trials}}

    def replace(self, lost, frame, attempts):
        return list(lost.causes)


def failed(dies):
    found = [
        own for some in outcomes_from(Crashing(dies), 1, None, BATCHES) for own in some.items()
    ]
    assert sorted(index for index, _ in found) == list(range(8))
    return [index for index, outcome in found if outcome.error]


def test_a_burst_of_faults_fails_no_trial():
    assert failed(lambda call, trials: call <= 20) == []


def test_only_the_trial_that_ends_its_worker_fails():
    assert failed(lambda call, trials: 5 in trials) == [5]
