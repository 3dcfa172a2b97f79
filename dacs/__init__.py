"""Reflexes for virtual humans.

Names are imported when they are first used, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cosim.errors import InputError as InputError
    from cosim.errors import InputWarning as InputWarning
    from cosim.errors import RunError as RunError
    from cosim.plans.playerml import Reply as Reply
    from cosim.plans.story import Route as Route
    from cosim.plans.story import Story as Story
    from dacs.analyzers.brain import Brain as Brain
    from dacs.analyzers.limb import LimbAnalyzer as LimbAnalyzer
    from dacs.analyzers.segment import SegmentAnalyzer as SegmentAnalyzer
    from dacs.anatomy.entity import ControlEntity as ControlEntity
    from dacs.anatomy.standard import standard_body as standard_body
    from dacs.effectors.arm import ArmEffector as ArmEffector
    from dacs.effectors.balance import BalanceEffector as BalanceEffector
    from dacs.mmus.directives import HoldOn as HoldOn
    from dacs.mmus.reflex import Reflex as Reflex
    from dacs.mmus.served import serve as serve
    from dacs.nodes.nerve import Gate as Gate
    from dacs.nodes.nerve import Nerve as Nerve
    from dacs.nodes.node import Analyzer as Analyzer
    from dacs.nodes.node import Effector as Effector
    from dacs.nodes.node import Inputs as Inputs
    from dacs.nodes.node import PostureEffector as PostureEffector
    from dacs.nodes.node import Sensor as Sensor
    from dacs.nodes.touch import TouchSensor as TouchSensor
    from dacs.nodes.view import View as View
    from dacs.runs.compose import compose as compose
    from dacs.runs.convert import convert as convert
    from dacs.runs.inspect import inspect as inspect
    from dacs.runs.onto import onto as onto
    from dacs.runs.react import react as react
    from dacs.runs.react import react_each as react_each
    from dacs.runs.run import run as run
    from dacs.runs.throws import Throw as Throw
    from dacs.runtime.stimuli import Heat as Heat
    from dacs.runtime.stimuli import Hit as Hit
    from dacs.runtime.stimuli import Sound as Sound
    from dacs.runtime.stimuli import Touch as Touch
    from dacs.runtime.system import NervousSystem as NervousSystem
    from dacs.runtime.wiring import Latency as Latency
    from dacs.scenario.load import load_scenario as load_scenario
    from dacs.scenario.reactions import Reaction as Reaction
    from dacs.scenario.result import Result as Result
    from dacs.scenario.scenario import Avatar as Avatar
    from dacs.scenario.scenario import Scenario as Scenario
    from dacs.scenario.scenario import Step as Step
    from dacs.scenario.simulation import Contact as Contact
    from dacs.scenario.simulation import Simulation as Simulation
    from dacs.scenario.take import Take as Take
    from dacs.sensors.force import ForceSensor as ForceSensor
    from dacs.sensors.heat import HeatSensor as HeatSensor
    from dacs.studies.study import Study as Study
    from dacs.studies.sweep import Sweep as Sweep
    from dacs.studies.sweep import sweep as sweep
    from dacs.training.locomotion import train_locomotion as train_locomotion
    from dacs.training.swivel import train_swivel as train_swivel
    from dacs.validation.cosimulation import validate_cosim as validate_cosim
    from dacs.validation.locomotion import validate_locomotion as validate_locomotion
    from dacs.validation.reflexes import validate_reflexes as validate_reflexes
    from dacs.viewer.film import write_film as write_film

_EXPORTS = {
    "cosim.errors": ("InputError", "InputWarning", "RunError"),
    "cosim.plans.playerml": ("Reply",),
    "cosim.plans.story": ("Route", "Story"),
    "dacs.analyzers.brain": ("Brain",),
    "dacs.effectors.balance": ("BalanceEffector",),
    "dacs.mmus.directives": ("HoldOn",),
    "dacs.nodes.touch": ("TouchSensor",),
    "dacs.validation.reflexes": ("validate_reflexes",),
    "dacs.analyzers.limb": ("LimbAnalyzer",),
    "dacs.analyzers.segment": ("SegmentAnalyzer",),
    "dacs.anatomy.entity": ("ControlEntity",),
    "dacs.anatomy.standard": ("standard_body",),
    "dacs.effectors.arm": ("ArmEffector",),
    "dacs.mmus.reflex": ("Reflex",),
    "dacs.mmus.served": ("serve",),
    "dacs.nodes.nerve": ("Gate", "Nerve"),
    "dacs.nodes.node": ("Analyzer", "Effector", "Inputs", "PostureEffector", "Sensor"),
    "dacs.nodes.view": ("View",),
    "dacs.runs.inspect": ("inspect",),
    "dacs.runs.convert": ("convert",),
    "dacs.runs.onto": ("onto",),
    "dacs.runs.react": ("react", "react_each"),
    "dacs.runs.run": ("run",),
    "dacs.runtime.stimuli": ("Heat", "Hit", "Sound", "Touch"),
    "dacs.runtime.wiring": ("Latency",),
    "dacs.runs.throws": ("Throw",),
    "dacs.runtime.system": ("NervousSystem",),
    "dacs.scenario.load": ("load_scenario",),
    "dacs.scenario.reactions": ("Reaction",),
    "dacs.scenario.take": ("Take",),
    "dacs.scenario.result": ("Result",),
    "dacs.scenario.scenario": ("Avatar", "Scenario", "Step"),
    "dacs.scenario.simulation": ("Contact", "Simulation"),
    "dacs.sensors.force": ("ForceSensor",),
    "dacs.sensors.heat": ("HeatSensor",),
    "dacs.studies.study": ("Study",),
    "dacs.studies.sweep": ("Sweep", "sweep"),
    "dacs.training.locomotion": ("train_locomotion",),
    "dacs.validation.locomotion": ("validate_locomotion",),
    "dacs.runs.compose": ("compose",),
    "dacs.training.swivel": ("train_swivel",),
    "dacs.validation.cosimulation": ("validate_cosim",),
    "dacs.viewer.film": ("write_film",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'dacs' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
