"""Compiles a PlayerML script to steps."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from cosim.core.conditions import Condition
from cosim.core.mmu import ID
from cosim.errors import InputWarning, unknown
from cosim.files import read_bytes
from cosim.plans.playerml.actions import Action
from cosim.plans.playerml.replies import Credit
from cosim.plans.playerml.scene_actions import Span
from cosim.plans.playerml.setting import Definer, Setting
from cosim.plans.playerml.source import Source
from cosim.plans.playerml.timing import CONTAINERS, Slot, When, lay_out
from cosim.plans.step import PlanStep
from cosim.xml import MAX_BYTES, name_of, parse_xml

MAX_ACTS = 1_000
_SUBJECTS = {"characterAct": "character", "sceneAct": "object"}


@dataclass(eq=False)
class Performance:
    """A compiled script.

    Attributes:
        steps: By id. The first spans the whole script, and has its id.
        credits: The script and action that each step came from.
    """

    steps: dict[str, PlanStep] = field(default_factory=dict)
    credits: dict[str, Credit] = field(default_factory=dict)


class Script:
    """A PlayerML document. `define` comes before `compile`, which warns of what was left out.

    Args:
        text: The XML.
        name: The name used in error messages.
        folder: What its paths are relative to.

    Attributes:
        id: The script's `id` attribute, or "script".
    """

    def __init__(self, text: str | bytes, name: str, folder: Path) -> None:
        self._root, self._source = root, source = parse_xml(text, name), Source(name, folder)
        if name_of(root) != "playerML":
            raise source.error(root, "a PlayerML script begins with <playerML>")
        self.id = "script" if root.get("id") is None else source.id(root)

    @classmethod
    def read(cls, path: Path) -> "Script":
        """Read a file."""
        return cls(read_script(path), str(path), path.parent)

    @property
    def has_actions(self) -> bool:
        """Whether it has actions or queries, and not only definitions."""
        return any(name_of(own) in ("actions", "worldQuery") for own in self._root)

    def define(self, setting: Setting, fixed: bool = True) -> None:
        """Add its scene definitions to a setting; if that is `fixed`, only animations."""
        definer = Definer(self._source, setting, fixed)
        for definition in self._source.children(self._root, "sceneDefinition"):
            definer.define(definition)

    def compile(
        self, setting: Setting, id: str, start: float | str = 0.0, now: float = 0.0
    ) -> Performance:
        """Return its steps, with ids like "id-action", starting at a time [s] or a condition.

        A time before `now` means now, so that no act is skipped.
        """
        condition = Condition.parse(start)
        timed = not any(condition.events()) and not condition.parts
        start = max(condition.delay, now) if timed else start
        origin = When({"": 1000 * float(start)} if timed else {f"{id}:start": 0.0})
        compiler = _Compiler(self._source, setting, id)
        end = origin
        for element in self._source.children(self._root, "actions", "worldQuery"):
            end |= compiler.play(element, Slot(origin))
        with self._source.blame(self._root):
            Condition.parse(end.condition())
        whole = PlanStep(Span, avatar=compiler.default_avatar, start=start, end=end.condition())
        for warning in self._source.warnings(self._root):
            warnings.warn(warning, InputWarning, stacklevel=2)
        found = compiler.found
        return Performance({id: whole} | found.steps, {id: Credit(id)} | found.credits)


def read_script(path: Path) -> bytes:
    """Return a file's bytes."""
    return read_bytes(path, MAX_BYTES)


class _Compiler:
    def __init__(self, source: Source, setting: Setting, id: str) -> None:
        self.source, self.setting, self.id, self.found = source, setting, id, Performance()
        # Every instruction needs an avatar, so the first one runs the scene actions.
        self.default_avatar = next(iter(setting.actors))
        self._count = 0

    def play(self, element: Element, slot: Slot, group: Element | None = None) -> When:
        """Schedule an action or a group of actions, and return its natural end."""
        self._count += 1
        if self._count > MAX_ACTS:
            raise self.source.error(element, f"a script may play at most {MAX_ACTS:,} acts")
        kind = name_of(element)
        if (group is None and kind == "actions") or (kind in _SUBJECTS and _is_top(group)):
            return self._group(element, Slot(slot.start, None, slot.end))
        return self._action(element, slot, group)

    def _group(self, group: Element, slot: Slot) -> When:
        source, others = self.source, ("temporalOrder", _SUBJECTS.get(name_of(group)))
        members = [own for own in group if name_of(own) not in others]
        source.children(group, *map(name_of, members))
        by_id: dict[str, Element] = {}
        for own in (own for own in members if "id" in own.attrib):
            if by_id.setdefault(id := source.id(own), own) is not own:
                raise source.error(own, f"another action already has the id {id!r}")
        end, played = slot.start, set()

        def act(reference: Element, slot: Slot) -> When:
            if (id := source.text(reference, "refId")) not in by_id:
                raise source.error(reference, unknown("action", id, by_id))
            played.add(by_id[id])
            return self.play(by_id[id], slot, group)

        if (order := source.child(group, "temporalOrder")) is None:
            for own in members:
                end |= self.play(own, slot, group)
            return end
        for own in source.children(order, "act", *CONTAINERS):
            end |= lay_out(source, own, slot, act)
        for own in (own for own in members if own not in played):
            source.warn(own, f"no <act> plays {own.get('id', 'it')!r}, so it is left out")
            source.accept(own)
        return end

    def _action(self, element: Element, slot: Slot, group: Element | None) -> When:
        source, setting = self.source, self.setting
        subjects: dict[str, str] = {}
        if group is not None and (kind := _SUBJECTS.get(name_of(group))):
            known = setting.actors if kind == "character" else setting.objects
            if (named := source.child(group, kind)) is not None:
                subjects[kind] = source.choice(named, "refName", kind, known)
            elif kind == "character":
                raise source.error(group, 'say who acts, as in <character refName="guide"/>')
        seconds = None if slot.length is None else slot.length / 1000
        action = Action(source, setting, element, seconds, *map(subjects.get, _SUBJECTS.values()))
        name = source.id(element) if "id" in element.attrib else name_of(element)
        id, end = self._free_id(element, name), slot.end
        with source.blame(element):
            make, avatar = action.maker()
            start, stop = slot.start.condition(), None if end is None else end.condition()
            step = PlanStep(make, avatar=avatar or self.default_avatar, start=start, end=stop)
            step.instruction(id, None)  # validate now, so that errors carry the line number
            Condition.parse(step.start)
        self.found.steps[id] = step
        self.found.credits[id] = Credit(self.id, name, avatar is not None)
        return When({f"{id}:end": 0.0})

    def _free_id(self, element: Element, name: str) -> str:
        """Return a unique id, numbering an action that is played again."""
        id, number = f"{self.id}-{name}", 1
        while id in self.found.steps:
            id = f"{self.id}-{name}-{(number := number + 1)}"
        if not ID.fullmatch(id):
            cause = "but an id has up to 64 letters, digits, _ and -"
            raise self.source.error(element, f"its name in events is {id[:130]!r}, {cause}")
        return id


def _is_top(group: Element | None) -> bool:
    return group is not None and name_of(group) == "actions"
