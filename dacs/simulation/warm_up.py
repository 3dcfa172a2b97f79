"""Compiles the physical body's kernels ahead of time, which a body otherwise does as it wakes."""

from cosim import Box, Character, Faint, SceneObject, hanim
from dacs.simulation.scenario import Avatar, PlanStep, Scenario
from dacs.simulation.simulation import Simulation
from dacs.stimuli import Hit


def warm_up(scenario: Scenario) -> None:
    """Fell two bodies against a wall, if a scenario has physical ones."""
    if not any(avatar.is_physical for avatar in scenario.avatars.values()):
        return
    pair = Avatar(Character.of(hanim()), count=2, dynamics="physical")
    wall = SceneObject(Box(2.0, 2.0, 0.2), (0.0, 1.0, -0.2))
    push = Hit("chest", 2000.0, start=0.0)
    scene = {"wall": wall, "spill": SceneObject(Box(2.0, 0.002, 2.0), friction=0.1)}
    plan = {"faint": PlanStep(Faint, start=0.04)}
    trial = Scenario(avatars={"a": pair}, scene=scene, stimuli=[push], plan=plan, duration=1.0)
    with Simulation(trial) as simulation:
        for _ in range(8):
            simulation.step()
