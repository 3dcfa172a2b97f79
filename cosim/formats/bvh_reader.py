"""Parses BVH text."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import numpy as np

from cosim.arrays import Floats
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError, unknown
from cosim.files import read_text
from cosim.formats.bvh import POSITIONS, ROTATIONS, Bvh

MAX_BYTES = 512 * 2**20
MAX_JOINTS = 2000
MAX_DEPTH = 200
MAX_FRAMES = 1_000_000
MAX_JOINT_FRAMES = 50_000_000
MAX_VALUE = 1e9

_WORD = re.compile(r"\s*([{}:]|[^\s{}:]{1,400}|$)")
_NAME = re.compile(r"[^\n{]*")
_CHANNELS = {name.lower(): name for name in POSITIONS + ROTATIONS}


def read_bvh(path: Path) -> Bvh:
    """Read a BVH file, or raise InputError with the line at fault."""
    return _Parser(read_text(path, MAX_BYTES), path).parse()


class _Parser:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path, self.at = text, path, 0
        self.names: list[str] = []
        self.parents: list[int] = []
        self.offsets: list[Floats] = []
        self.channels: list[tuple[str, ...]] = []
        self.ends: list[list[Floats]] = []

    def parse(self) -> Bvh:
        self.expect("HIERARCHY")
        self.expect("ROOT")
        self.joint(parent=-1, depth=1)
        if self.expect("MOTION", "ROOT") == "ROOT":
            self.fail("a second ROOT; a file must hold one skeleton")
        self.expect("Frames")
        self.expect(":")
        count = self.whole("frames", min(MAX_FRAMES, MAX_JOINT_FRAMES // len(self.names)))
        for word in ("Frame", "Time", ":"):
            self.expect(word)
        if not 1e-4 <= (frame_time := self.number()) <= 10:
            self.fail(f"the frame time must be between 0.0001 and 10 s, got {frame_time:g}")
        tips = np.array([ends[0] if ends else np.zeros(3) for ends in self.ends])
        skeleton = Skeleton(tuple(self.names), np.array(self.parents), np.array(self.offsets), tips)
        ends = tuple(map(tuple, self.ends))
        return Bvh(skeleton, tuple(self.channels), ends, self.frames(count), frame_time)

    def joint(self, parent: int, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.fail(f"joints are nested more than {MAX_DEPTH} deep, which is the limit")
        if len(self.names) == MAX_JOINTS:
            self.fail(f"more than {MAX_JOINTS:,} joints, which is the limit")
        index = len(self.names)
        self.names.append(self.name())
        self.parents.append(parent)
        self.ends.append([])
        self.offsets.append(self.offset())
        self.channels.append(())
        while (word := self.expect("CHANNELS", "JOINT", "End", "}")) != "}":
            if word == "CHANNELS":
                self.channels[index] = self.channel_names()
            elif word == "JOINT":
                self.joint(index, depth + 1)
            else:
                self.name()
                self.ends[index].append(self.offset())
                self.expect("}")

    def name(self) -> str:
        """Read a name: the rest of the line, since it may contain spaces."""
        match = _NAME.match(self.text, self.at)
        assert match is not None
        self.at = match.end()
        return match[0].strip()

    def offset(self) -> Floats:
        self.expect("{")
        self.expect("OFFSET")
        return np.array([self.number() for _ in range(3)])

    def channel_names(self) -> tuple[str, ...]:
        words = [self.word() for _ in range(self.whole("channels", 6))]
        for word in words:
            if word.lower() not in _CHANNELS:
                self.fail(unknown("channel", word, _CHANNELS.values()))
        names = tuple(_CHANNELS[word.lower()] for word in words)
        if len(set(names)) < len(names):
            self.fail("a channel is listed twice")
        return names

    def frames(self, count: int) -> Floats:
        width = sum(map(len, self.channels))
        lines = enumerate(self.text[self.at :].split("\n"), start=self.line())
        rows = [(number, line) for number, line in lines if line and not line.isspace()]
        if len(rows) != count:
            cause = "it is cut off" if len(rows) < count else "correct the Frames line"
            place = rows[min(count, len(rows) - 1)][0] if rows else self.line()
            message = f"the file declares {count:,} frames but has {len(rows):,}; {cause}"
            raise InputError(message, self.path, place)
        with suppress(ValueError):
            if count and width:
                values = np.loadtxt([line for _, line in rows], comments=None, ndmin=2)
                if values.shape[1] == width and np.abs(values).max() < MAX_VALUE:
                    return values
        # Parsing word by word is slow, but locates the error.
        values = np.empty((count, width))
        for frame, (number, line) in enumerate(rows):
            words = line.split()
            if len(words) != width:
                cut = "; the file is cut off" if frame == count - 1 and len(words) < width else ""
                message = f"frame {frame} has {len(words)} values for {width} channels{cut}"
                raise InputError(message, self.path, number)
            values[frame] = [_number(word) for word in words]
            if not (good := np.abs(values[frame]) < MAX_VALUE).all():
                message = f"frame {frame}: {_not_a_number(words[int(np.argmin(good))])}"
                raise InputError(message, self.path, number)
        return values

    def word(self) -> str:
        match = _WORD.match(self.text, self.at)
        assert match is not None
        if not match[1]:
            self.fail("the file ends before its motion; it is cut off or empty")
        self.at = match.end()
        return match[1]

    def expect(self, *choices: str) -> str:
        word = self.word()
        for choice in choices:
            if word.lower() == choice.lower():
                return choice
        self.fail(f"expected {' or '.join(map(repr, choices))}, found {word[:40]!r}")

    def number(self) -> float:
        word = self.word()
        if not abs(value := _number(word)) < MAX_VALUE:
            self.fail(_not_a_number(word))
        return value

    def whole(self, what: str, limit: int) -> int:
        word = self.word()
        if not (word.isascii() and word.isdigit()):
            self.fail(f"expected the number of {what}, found {word[:40]!r}")
        if int(word) > limit:
            self.fail(f"{word[:40]} {what}; the limit is {limit:,}")
        return int(word)

    def line(self) -> int:
        return self.text.count("\n", 0, self.at) + 1

    def fail(self, cause: str) -> NoReturn:
        raise InputError(cause, self.path, self.line())


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _not_a_number(word: str) -> str:
    hint = "; write decimals with a point" if "," in word else ""
    return f"{word[:40]!r} is not a finite number below {MAX_VALUE:g}{hint}"
