"""A YAML file as plain data, with line numbers for error messages."""

import copy
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from cosim.errors import InputError, InputWarning, unknown
from cosim.files import read_text

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 2**20, 20, 100_000

Place: TypeAlias = tuple[str | int, ...]
"""The keys and indices that lead to a value."""


class Document:
    """A file's values, with overrides.

    Attributes:
        path: The file.
        data: Maps, lists and scalars. Keys are text.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Place, int] = {(): 1}
        self._overridden: dict[Place, str] = {}
        try:
            self.data = _plain(_load(read_text(path, MAX_BYTES)), (), self._lines)
        except InputError as error:
            raise InputError(error.cause, path, error.line) from error
        if not isinstance(self.data, dict):
            raise InputError("it must be a map of keys, beginning with 'version: 1'", path, 1)

    def changed(self, overrides: Mapping[str, Any]) -> "Document":
        """Return a copy with more overrides."""
        twin = copy.copy(self)
        twin.data, twin._overridden = copy.deepcopy(self.data), dict(self._overridden)
        for dotted, value in overrides.items():
            twin._set(dotted, _plain(value, (), {}))
        return twin

    def warn(self, place: Place, cause: str) -> None:
        """Warn of a value, by its place."""
        warnings.warn(str(self.error(place, cause)), InputWarning, stacklevel=2)

    def error(self, place: Place, cause: str) -> InputError:
        """Return an error that names the line, or the override, that a value came from."""
        cause = f"{'.'.join(map(str, place))}: {cause}" if place else cause
        for size in range(len(place), 0, -1):
            if dotted := self._overridden.get(place[:size]):
                return InputError(f"{cause} (from --set {dotted})", self.path, self._line(place))
        return InputError(cause, self.path, self._line(place))

    @contextmanager
    def blame(self, *place: str | int) -> Iterator[None]:
        """Give a place to the input errors of a block."""
        try:
            yield
        except InputError as error:
            if error.file == self.path:
                raise
            raise self.error(place, str(error)) from error

    def _line(self, place: Place) -> int:
        return self._lines.get(place) or self._line(place[:-1])

    def _set(self, dotted: str, value: Any) -> None:
        keys, holder = dotted.split("."), self.data
        place: list[str | int] = []
        for depth, text in enumerate(keys, start=1):
            key = self._key(holder, text, tuple(place), dotted)
            place.append(key)
            if depth == len(keys):
                holder[key] = value
            elif isinstance(holder, dict) and holder.get(key) is None:
                # A misspelt id would otherwise make a new, incomplete entry.
                if depth == 2 and key not in holder:
                    cause = f"--set {dotted}: {unknown('entry', key, holder)}"
                    raise InputError(cause, self.path, self._line(tuple(place)))
                holder[key] = {}
                self._overridden[tuple(place)] = dotted
            holder = holder[key]
        self._overridden[tuple(place)] = dotted

    def _key(self, holder: Any, text: str, place: Place, dotted: str) -> Any:
        if isinstance(holder, dict):
            return text
        if isinstance(holder, list) and text in map(str, range(len(holder))):
            return int(text)
        has = (
            f"has the items 0 to {len(holder) - 1}" if isinstance(holder, list) else "has no parts"
        )
        raise self.error(place, f"--set {dotted}: this value {has}")


def parse_overrides(settings: Sequence[str]) -> dict[str, Any]:
    """Read settings of the form PATH=VALUE, where the value is YAML."""
    overrides = {}
    for setting in settings:
        dotted, equals, text = setting.partition("=")
        try:
            if not (equals and dotted.strip()):
                raise InputError("write PATH=VALUE, as in scene.burner.temperature=60")
            overrides[dotted.strip()] = _plain(_load(text), (), {})
        except InputError as error:
            raise InputError(f"--set {setting[:80]}: {error.cause}") from error
    return overrides


def _load(text: str) -> Any:
    _refuse_large(text)
    try:
        return YAML().load(text)
    except MarkedYAMLError as error:
        cause = ", ".join(str(part) for part in (error.context, error.problem) if part)
        cause += "; indent with spaces" if "'\\t'" in cause else ""
        mark = error.problem_mark or error.context_mark
        raise InputError(f"not valid YAML: {cause[:200]}", line=mark and mark.line + 1) from error
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"not valid YAML: {error.reason}", line=line) from error
    except RecursionError as error:
        cause = f"values are nested more than {MAX_DEPTH} deep, the limit"
        raise InputError(cause) from error
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise InputError(f"not valid YAML: {str(error)[:200]}") from error


def _refuse_large(text: str) -> None:
    """Count values with libyaml, which is far quicker than the loader. That reports bad syntax."""
    count, halves = 0.0, [False]  # in a map, every other node is a key
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.NodeEvent):
                count += 0.5 if halves[-1] else 1.0
                _check_size(len(halves) - 1, int(count), getattr(event.start_mark, "line", 0) + 1)
            if isinstance(event, yaml.CollectionStartEvent):
                halves.append(isinstance(event, yaml.MappingStartEvent))
            elif isinstance(event, yaml.CollectionEndEvent):
                halves.pop()
    except (yaml.YAMLError, UnicodeError) as error:
        # It looks ahead, and may meet its own limit on nesting before it reports any level.
        if "depth" in str(error) and (mark := getattr(error, "problem_mark", None)):
            _check_size(MAX_DEPTH + 1, 0, mark.line + 1)


def _plain(value: Any, place: Place, lines: dict[Place, int], line: int = 1) -> Any:
    """Copy a loaded value, so that aliases share nothing, and note the line of every part."""
    lines[place] = line
    _check_size(len(place), len(lines), line)
    marks = getattr(getattr(value, "lc", None), "data", None) or {}

    def part(key: Any, name: str | int) -> Any:
        own = marks[key][0] + 1 if key in marks else line
        return _plain(value[key], (*place, name), lines, own)

    if isinstance(value, Mapping):
        return {str(key): part(key, str(key)) for key in value}
    if isinstance(value, list | tuple):
        return [part(index, index) for index in range(len(value))]
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return kind(value)
    return None if value is None else str(value)


def _check_size(depth: int, count: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"values are nested more than {MAX_DEPTH} deep, the limit", line=line)
    if count > MAX_VALUES:
        raise InputError(f"more than {MAX_VALUES:,} values, which is the limit", line=line)
