"""Checks laws on generated cases, with a fixed seed."""

from dataclasses import replace

from hypothesis import HealthCheck, Phase, given, settings

from cosim.errors import InputError
from dacs.anatomy.entity import ControlEntity
from dacs.nodes.node import Node
from dacs.testing.case import Case
from dacs.testing.laws import LAWS, Law, moves_away
from dacs.testing.strategies import Kinds, cases, kinds_of


def check(
    body: ControlEntity,
    *laws: Law,
    examples: int = 25,
    kinds: Kinds | None = None,
    shrink: bool = True,
    dynamics: str = "kinematic",
) -> None:
    """Check laws, by default all, on generated cases that are the same in every run.

    Args:
        body: The nervous system. All of its families act.
        laws: The laws to check.
        examples: How many cases each law gets.
        kinds: The stimulus class for each sense to test; by default all that the body can sense.
        shrink: Whether to look for the simplest case that breaks a law.
        dynamics: Whether the bodies are "kinematic" or "physical".

    Raises:
        AssertionError: A law is broken.
        InputError: None of the laws has anything to test in this body.
    """
    seeded = settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
    )
    kinds, families = kinds or kinds_of(body), body.families()

    def try_law(law: Law) -> bool:
        sensors = list(body.named_sensors().values())
        if law is moves_away:  # a law of withdrawal, which is a node's family by default
            sensors = [own for own in sensors if own.family == Node.family in families]
        senses = {own.sense for own in sensors}
        if not (chosen := {sense: kind for sense, kind in kinds.items() if sense in senses}):
            return False

        @seeded
        @given(cases(body, chosen))
        def holds(case: Case) -> None:
            law(body, replace(case, dynamics=dynamics))

        holds()
        return True

    if not families:
        raise InputError("nothing was tested: the body has no effector")
    if laws == (moves_away,) and Node.family not in families:
        raise InputError(f"nothing was tested: moves_away needs the family {Node.family!r}")
    if not sum(map(try_law, laws or LAWS)):
        raise InputError(
            "nothing was tested: these laws have no stimulus for the body's sensors. "
            "Name one for each sense in `kinds`"
        )
