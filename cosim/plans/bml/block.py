"""Parses a BML block: its behaviours, and the timing constraints on their sync points."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from cosim.errors import InputError, unknown
from cosim.xml import line_of, name_of

NAMESPACE = "http://www.bml-initiative.org/bml/bml-1.0"
COMPOSITIONS = ("MERGE", "APPEND", "REPLACE")
MOST_BEHAVIOURS, MOST_CONSTRAINTS, LATEST = 200, 2000, 10_000.0  # the last in seconds

PARSING, NO_TARGET, IMPOSSIBLE = "PARSING_FAILURE", "NO_SUCH_TARGET", "IMPOSSIBLE_TO_SCHEDULE"
UNSUPPORTED, CANNOT_CREATE = "BEHAVIOR_TYPE_NOT_SUPPORTED", "CANNOT_CREATE_BEHAVIOR"
CUSTOM_BEHAVIOUR = "CUSTOM_BEHAVIOUR_NOT_SUPPORTED"
CUSTOM_ATTRIBUTE = "CUSTOM_ATTRIBUTE_NOT_SUPPORTED"

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_REFERENCE = re.compile(rf"(?:([^:\s]+):)?([^:\s]+):([^:\s]+?)\s*(?:([-+])\s*({_NUMBER}))?")


class Fault(Exception):  # noqa: N818
    """An error in a block, reported as BML warning feedback.

    Attributes:
        kind: One of the standard's warning types.
        cause: What is wrong, in words.
        line: The line number, if known.
    """

    def __init__(self, kind: str, cause: str, line: int | None = None) -> None:
        super().__init__(kind, cause, line)
        self.kind, self.cause, self.line = kind, cause, line


class Reference(NamedTuple):
    """A sync point and an offset [s]. With no behaviour, it counts from the block's start."""

    block: str
    behaviour: str = ""
    point: str = "start"
    offset: float = 0.0

    def __str__(self) -> str:
        name = ":".join(part for part in self[:3] if part)
        return name + (f"{self.offset:+g}" if self.offset else "")


@dataclass(frozen=True, eq=False)
class SyncConstraint:
    """A timing constraint: two sync points coincide, or the first is not after the second."""

    first: Reference
    second: Reference
    together: bool
    required: bool
    line: int | None


class Written(NamedTuple):
    """A behaviour's element, and whether the block fails without it."""

    element: Element
    required: bool


@dataclass(eq=False)
class Block:
    """One `<bml>` element.

    Attributes:
        behaviours: By id, in the order in which they are written.
        constraints: The timing constraints from its `<constraint>` elements.
        faults: The parse errors, each with whether its element is required.
    """

    id: str
    composition: str
    behaviours: dict[str, Written] = field(default_factory=dict)
    constraints: list[SyncConstraint] = field(default_factory=list)
    faults: list[tuple[Fault, bool]] = field(default_factory=list)


def blocks_of(root: Element, file: str) -> list[Element]:
    """Return a document's one `<bml>` element, or those that its root holds."""
    found = [root] if name_of(root) == "bml" else list(root)
    if not found or any(name_of(element) != "bml" for element in found):
        cause = f"expected <bml>, or an element that holds only those, not <{name_of(root)[:40]}>"
        raise InputError(cause, file, line_of(root))
    return found


def is_standard(element: Element) -> bool:
    """Say whether an element is in BML's namespace, or in none."""
    return element.tag in (name_of(element), f"{{{NAMESPACE}}}{name_of(element)}")


def read_block(root: Element) -> Block:
    """Read a block, or raise a Fault if none of it can be used."""
    line, composition = line_of(root), root.get("composition", "MERGE").upper()
    if not is_standard(root):
        raise Fault(PARSING, f"BML 1.0 has the namespace {NAMESPACE}", line)
    if composition not in COMPOSITIONS:
        raise Fault(PARSING, unknown("composition", composition, COMPOSITIONS), line)
    block = Block(_id(root), composition)
    for element, required in _parts(root, False):
        try:
            if name_of(element) == "constraint" and is_standard(element):
                block.constraints += list(_constraints(element, block.id, required))
            elif (id := _id(element)) in block.behaviours:
                raise Fault(PARSING, f"two behaviours have the id {id!r}", line_of(element))
            else:
                block.behaviours[id] = Written(element, required)
        except Fault as fault:
            block.faults.append((fault, required))
    if len(block.behaviours) + len(block.faults) > MOST_BEHAVIOURS:
        raise Fault(PARSING, f"a block may have at most {MOST_BEHAVIOURS} behaviours", line)
    if len(block.constraints) > MOST_CONSTRAINTS:
        cause = f"a block's constraints may name at most {MOST_CONSTRAINTS:,} points"
        raise Fault(PARSING, cause, line)
    return block


def reference(text: str, block: str, line: int | None) -> Reference:
    """Read seconds from the start of a block, or `[block:]behaviour:point[±seconds]`."""
    text = text.strip()[:300]
    if re.fullmatch(rf"\+?{_NUMBER}", text):
        found = Reference(block, offset=float(text))
    elif match := _REFERENCE.fullmatch(text):
        offset = float(match[4] + match[5]) if match[4] else 0.0
        found = Reference(match[1] or block, match[2], match[3], offset)
    else:
        raise Fault(PARSING, f"{text[:60]!r} is neither seconds nor behaviour:point+seconds", line)
    if abs(found.offset) > LATEST:
        raise Fault(PARSING, f"the time in {text[:60]!r} is beyond {LATEST:,.0f} s", line)
    return found


def _id(element: Element) -> str:
    if not re.fullmatch(r"[^:\s]{1,80}", id := element.get("id", "")):
        cause = f"<{name_of(element)[:40]}> needs an id of up to 80 characters, without : or spaces"
        raise Fault(PARSING, cause, line_of(element))
    return id


def _parts(parent: Element, required: bool) -> Iterator[tuple[Element, bool]]:
    for element in parent:
        if name_of(element) == "required" and is_standard(element):
            yield from _parts(element, True)
        else:
            yield element, required


def _constraints(constraint: Element, block: str, required: bool) -> Iterator[SyncConstraint]:
    for rule in constraint:
        kind, line = name_of(rule), line_of(rule)
        if kind not in (kinds := ("synchronize", "before", "after")):
            raise Fault(PARSING, unknown("constraint", kind, kinds), line)
        named = list(rule) if kind == "synchronize" else [rule, *rule]
        points = [reference(own.get("ref", ""), block, line_of(own)) for own in named]
        if len(points) < 2:
            raise Fault(PARSING, f"<{kind}> needs at least two sync points", line)
        for point in points[1:]:
            pair = (points[0], point) if kind == "after" else (point, points[0])
            yield SyncConstraint(*pair, kind == "synchronize", required, line)
