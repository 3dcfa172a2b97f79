"""Instructions with rows of their own cost each other nothing."""

import gc
import sys

import numpy as np

import cosim
from cosim import Constraint, Event
from cosim.core.constraint_store import ConstraintStore
from cosim.core.schedule import Schedule


def calls(function):
    """Return how many Python functions are called while one runs."""
    events = []
    gc.collect()  # or it may call the finalizers of earlier tests meanwhile
    sys.setprofile(lambda _, event, __: events.append(event))
    try:
        function()
    finally:
        sys.setprofile(None)
    return events.count("call")


def filled(count):
    register, goal = (
        ConstraintStore(cosim.hanim([1.7] * count)),
        Constraint("left_wrist", (0, 1, 0)),
    )
    for row in range(count):
        register.set(f"old{row}", (0, row), np.array([row]), goal, 0.0)
        register.end_owner(f"old{row}", np.array([row]), 0.0, in_order=True)
    return register


def test_the_register_gives_some_rows_only_their_own_constraints():
    register = filled(4)
    register.set("all", (-1, 0), np.arange(4), Constraint("head", (0, 1, 0)), 0.0)
    found = register.constraints(0.0, [], rows=np.array([1, 3]))
    assert [own.source for own in found] == ["all", "old1", "old3"]
    assert len(register.constraints(0.0, [])) == 5


def test_an_instruction_pays_the_register_for_its_own_rows_alone():
    def cost(count):
        register, rows = filled(count), np.array([1])

        def use():
            register.set("new", (1, 0), rows, Constraint("left_wrist", (0, 1, 1), weight=0.5), 1.0)
            register.constraints(1.0, [], rows=rows)
            register.release("left_wrist", rows, 1.0)
            register.end_owner("new", rows, 1.0, in_order=False)

        return calls(use)

    cost(3)
    assert cost(40) == cost(3)


def test_an_event_costs_the_schedule_only_those_that_wait_for_it():
    def cost(count):
        schedule, event = Schedule(np.zeros(count, int), 1), Event("stroke", 1, source="a1")
        for row in range(count):
            for id, start in ((f"a{row}", 0.0), (f"b{row}", f"a{row}:stroke")):
                own = cosim.Instruction(id, cosim.Idle(), start=start, rows=[row])
                schedule.add(schedule.prepare(own, 0.0))
        schedule.refresh()

        def use():
            schedule.note(event.source, event.type, 1.0, event.row, 0)
            assert schedule.starting(schedule["b1"], 1.0).tolist() == [1]

        return calls(use)

    assert cost(40) == cost(3)
