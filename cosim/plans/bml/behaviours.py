"""Maps each BML behaviour to the MMU that performs it."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from xml.etree.ElementTree import Element

from cosim.core.context import Context
from cosim.core.mmu import MMU
from cosim.errors import InputError, unknown
from cosim.mmus.crouch import Crouch
from cosim.mmus.face import Face
from cosim.mmus.gaze import Gaze
from cosim.mmus.gesture import POINTS, Sync, Timed
from cosim.mmus.nod import Nod, Shake
from cosim.mmus.point import Point
from cosim.mmus.say import RESERVED, Say
from cosim.mmus.swing import ARCS, MOST_HASTE, Swing
from cosim.mmus.targets import check_target
from cosim.mmus.walk import Walk
from cosim.plans.bml import block as bml
from cosim.plans.bml.block import Fault
from cosim.xml import line_of, name_of

_STROKES = dict(
    zip(("ready", "strokeStart", "stroke", "strokeEnd", "relax", "end"), POINTS, strict=True)
)
_HOLDS = {name: name for name in ("ready", "relax", "end")}
_MODES = {"LEFT_HAND": "left", "RIGHT_HAND": "right", "BOTH_HANDS": "both"}
_INFLUENCES = dict.fromkeys(("EYES", "HEAD", "NECK"), "head")
_INFLUENCES |= dict.fromkeys(("SHOULDER", "WAIST", "WHOLE"), "waist")
# In eighths of a turn, from the left toward up.
_DIRECTIONS = ("LEFT", "UPLEFT", "UP", "UPRIGHT", "RIGHT", "DOWNRIGHT", "DOWN", "DOWNLEFT")
_SPEEDS = {"WALK": None, "STROLL": 0.9, "RUN": 3.0}  # [m/s]
_CROUCHING = 0.8  # the time to go down or to come up [s]


@dataclass(eq=False)
class Behaviour:
    """The scheduler's description of a behaviour.

    Attributes:
        points: Its sync points after the start, in order: the event for each name.
        make: Makes its MMU, for the times of some of those events and a hand.
        uses: The body part that it needs exclusively, or "hand".
        hand: Which hand, or "" for whichever is free.
        least: For some points, the minimum fraction of the natural time since the previous one.
        beside: Makes a companion MMU that starts with it, given the main MMU's times.
        shifts: Whether the companion persists until the next shift of the same body part.
    """

    points: dict[str, str]
    make: Callable[[Sync, str], MMU]
    uses: str = ""
    _: KW_ONLY
    hand: str = ""
    least: dict[str, float] = field(default_factory=dict)
    beside: Callable[[Sync], MMU] | None = None
    shifts: bool = False


class Reader:
    """Reads one behaviour's element.

    Attributes:
        remarks: Warnings about ignored parts of a behaviour that still runs.
    """

    def __init__(self, element: Element, context: Context) -> None:
        self.element, self.context, self.kind = element, context, name_of(element)
        self.remarks: list[Fault] = []
        self._read = {"id", "start"}

    def behaviour(self) -> Behaviour:
        """Return the behaviour, or raise a Fault or an InputError."""
        if not bml.is_standard(self.element):
            raise self.fault(bml.CUSTOM_BEHAVIOUR, f"<{self.element.tag[:120]}> is not supported")
        if self.kind not in _KINDS:
            raise self.fault(bml.UNSUPPORTED, f"<{self.kind[:40]}> is not supported")
        behaviour = _KINDS[self.kind](self)
        if others := sorted(self.element.attrib.keys() - self._read - behaviour.points.keys()):
            cause = f"<{self.kind}> ignores {', '.join(others):.200}"
            self.remarks.append(self.fault(bml.CUSTOM_ATTRIBUTE, cause))
        return behaviour

    def fault(self, kind: str, cause: str) -> Fault:
        """Return a fault at the element's line."""
        return Fault(kind, cause, line_of(self.element))

    def text(self, key: str, default: str | None = None) -> str:
        """Return an attribute."""
        self._read.add(key)
        if (value := self.element.get(key, default)) is None:
            raise self.fault(bml.PARSING, f"<{self.kind}> needs the attribute {key}")
        return value.strip()

    def choice(self, key: str, known: Iterable[str], default: str | None = None) -> str:
        """Return an attribute that is one of some names, whatever its case."""
        if (value := self.text(key, default).upper()) not in known and value != default:
            raise self.fault(bml.CANNOT_CREATE, f"<{self.kind}> has {unknown(key, value, known)}")
        return value

    def number(self, key: str, default: float) -> float:
        """Return an attribute that is a number."""
        text = self.text(key, str(default))
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise self.fault(bml.PARSING, f"{key} must be a number, not {text[:40]!r}")

    def target(self) -> str:
        """Return the name of something in the scene."""
        try:
            check_target(target := self.text("target"), self.context)
        except InputError as error:
            raise self.fault(bml.NO_TARGET, error.cause) from error
        return target

    def children(self, name: str) -> list[Element]:
        """Return the child elements with a given name."""
        return [child for child in self.element if name_of(child) == name]


def _gaze(read: Reader) -> Behaviour:
    target, influence = read.target(), read.choice("influence", _INFLUENCES, "HEAD")
    if influence == "EYES":
        cause = "influence EYES is not supported, so the head turns"
        read.remarks.append(read.fault(bml.CUSTOM_ATTRIBUTE, cause))
    angle = math.radians(read.number("offsetAngle", 0.0))
    way = _DIRECTIONS.index(read.choice("offsetDirection", _DIRECTIONS, "RIGHT")) * math.pi / 4

    def make(sync: Sync, hand: str = "") -> Gaze:
        offset = (angle * math.cos(way), angle * math.sin(way))
        return Gaze(target, offset=offset, influence=_INFLUENCES[influence], sync=sync)

    if read.kind == "gaze":
        return Behaviour(_HOLDS, make, "gaze")

    def stay(times: Sync) -> MMU:
        gaze = make({"ready": times["end"], "end": math.inf})
        gaze.priority -= 1  # a temporary gaze overrides it
        return gaze

    return _shift(make({}).times["ready"], "gaze", stay)


def _shift(time: float, uses: str, stay: Callable[[Sync], MMU] | None) -> Behaviour:
    def make(sync: Sync, hand: str) -> MMU:
        return Timed({"end": time}, sync=sync)

    return Behaviour({"end": "end"}, make, uses, beside=stay, shifts=True)


def _pointing(read: Reader) -> Behaviour:
    target, hand = read.target(), _MODES.get(read.choice("mode", _MODES, ""), "")
    return Behaviour(
        _STROKES, lambda sync, hand: Point(target, hand or "nearest", sync=sync), "hand", hand=hand
    )


def _gesture(read: Reader) -> Behaviour:
    arc = read.choice("lexeme", [arc.upper() for arc in ARCS]).lower()
    hand = _MODES.get(read.choice("mode", _MODES, ""), "")
    least = dict.fromkeys(("stroke", "strokeEnd"), 1 / MOST_HASTE)

    def make(sync: Sync, hand: str) -> MMU:
        return Swing(arc, hand or "right", sync=sync)

    return Behaviour(_STROKES, make, "hand", hand=hand, least=least)


def _head(read: Reader) -> Behaviour:
    kind = Nod if read.choice("lexeme", ("NOD", "SHAKE")) == "NOD" else Shake
    count, amount = round(read.number("repetition", 1)), read.number("amount", 1.0)
    return Behaviour(_STROKES, lambda sync, _: kind(count, amount, sync=sync), "head")


def _face(read: Reader) -> Behaviour:
    lexeme, amount = read.text("lexeme"), read.number("amount", 0.5)
    points = {"attackPeak": "attack_peak", "relax": "relax", "end": "end"}
    return Behaviour(points, lambda sync, _: Face(lexeme, amount, sync=sync))


def _speech(read: Reader) -> Behaviour:
    if len(texts := read.children("text")) != 1:
        raise read.fault(bml.PARSING, "<speech> needs one <text>")
    parts = [texts[0].text or ""]
    points: dict[str, str] = {}
    marks: dict[str, int] = {}
    count = len(parts[0].split())
    for child in texts[0]:
        if name_of(child) == "sync":
            if (id := child.get("id", "")) in ("", "start", "end", *points):
                raise read.fault(bml.PARSING, "each <sync> needs an id of its own")
            event = re.sub(r"\W", "_", id)[:60]
            while event in (*RESERVED, *marks):
                event += "_"
            points[id], marks[event] = event, count
        more = "".join(child.itertext()) + (child.tail or "")
        count += len(more.split()) - bool(parts[-1][-1:].strip() and more[:1].strip())
        parts += [more] if more else []
    text = "".join(parts)
    return Behaviour(
        points | {"end": "end"}, lambda sync, _: Say(text, marks=marks, sync=sync), "speech"
    )


def _posture(read: Reader) -> Behaviour:
    for pose in read.children("pose"):
        cause = f"the pose {pose.get('lexeme')!r:.40} of {pose.get('part')!r:.40} is not supported"
        read.remarks.append(Fault(bml.CANNOT_CREATE, cause, line_of(pose)))
    stances = [own.get("type", "").upper() for own in read.children("stance")]
    shifts = read.kind == "postureShift"
    if stances != ["CROUCHING"] and not (shifts and stances == ["STANDING"]):
        named = f"the stance {' and '.join(stances):.60}" if stances else "no stance"
        cause = f"<{read.kind}> with {named} is not supported: only CROUCHING, and a shift back"
        raise read.fault(bml.CANNOT_CREATE, cause)
    if stances == ["STANDING"]:
        return _shift(_CROUCHING, "posture", None)
    if shifts:
        return _shift(_CROUCHING, "posture", lambda own: _crouch(own["end"], math.inf))
    natural = {"ready": _CROUCHING, "relax": 2.5 - _CROUCHING, "end": 2.5}
    return Behaviour(
        _HOLDS,
        lambda sync, _: _Held(natural, sync=sync),
        "posture",
        beside=lambda own: _crouch(own["ready"], own["end"]),
    )


def _crouch(ease: float, duration: float) -> MMU:
    return Crouch(duration=duration, ease=max(ease, _CROUCHING / 2))


class _Held(Timed):
    holds = True


def _locomotion(read: Reader) -> Behaviour:
    target, speed = read.target(), _SPEEDS[read.choice("manner", _SPEEDS, "WALK")]
    points = {"ready": "start", "relax": "end", "end": "end"}
    return Behaviour(points, lambda *_: Walk(target, speed=speed), "locomotion")


def _wait(read: Reader) -> Behaviour:
    if (time := read.number("duration", read.number("max-wait", 0.0))) < 0 or time > bml.LATEST:
        raise read.fault(bml.PARSING, f"a wait lasts from 0 to {bml.LATEST:,.0f} s")
    return Behaviour({"end": "end"}, lambda sync, _: Timed({"end": time}, sync=sync))


_KINDS = {
    **dict.fromkeys(("gaze", "gazeShift", "headDirectionShift"), _gaze),
    **dict.fromkeys(("posture", "postureShift"), _posture),
    **{"pointing": _pointing, "gesture": _gesture, "head": _head, "faceLexeme": _face},
    **{"speech": _speech, "locomotion": _locomotion, "wait": _wait},
}
