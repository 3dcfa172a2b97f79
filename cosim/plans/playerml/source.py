"""Reads and validates a script's attributes, and warns of any that go unused."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element

from cosim.core.mmu import ID
from cosim.errors import InputError, unknown
from cosim.xml import line_of, name_of

MOST_WARNINGS = 20
_LARGEST = 1e9
_ELSEWHERE = re.compile(r"\s*([a-z][a-z0-9+.-]+:|//|\\\\)", re.IGNORECASE)
_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}"


class Source:
    """A document that is being read.

    Attributes:
        name: The name used in error messages.
        folder: What its paths are relative to.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        self._read: dict[Element, set[str]] = {}
        self._warnings: dict[str, Element] = {}

    def error(self, element: Element, cause: str) -> InputError:
        """Return an error that names an element and its line."""
        return InputError(f"<{name_of(element)[:40]}>: {cause}", self.name, line_of(element))

    @contextmanager
    def blame(self, element: Element) -> Iterator[None]:
        """Add an element's name and line to the input errors raised in this context."""
        try:
            yield
        except InputError as error:
            if error.file == self.name:
                raise
            raise self.error(element, str(error)) from error

    def warn(self, element: Element, cause: str) -> None:
        """Keep a warning, once for all elements of the same name."""
        self._warnings.setdefault(f"<{name_of(element)[:40]}>: {cause}", element)

    def warnings(self, element: Element) -> list[str]:
        """Return the warnings so far, plus one for each unread part of an element."""
        self._leftovers(element)
        found = sorted(self._warnings.items(), key=lambda item: line_of(item[1]) or 0)
        lines = [str(InputError(cause, self.name, line_of(own))) for cause, own in found]
        if (more := len(lines) - MOST_WARNINGS) > 0:
            lines[MOST_WARNINGS:] = [f"{self.name}: {more:,} more warnings"]
        self._warnings = {}
        return lines

    def children(self, element: Element, *names: str) -> list[Element]:
        """Return the child elements with any of the given names."""
        found = [child for child in element if name_of(child) in names]
        for own in (element, *found):
            self._read.setdefault(own, set())
        return found

    def child(self, element: Element, name: str) -> Element | None:
        """Return the child element with a given name, if any. A second one is an error."""
        found = self.children(element, name)
        if len(found) > 1:
            raise self.error(found[1], f"<{name_of(element)}> takes only one")
        return found[0] if found else None

    def accept(self, element: Element) -> None:
        """Count an element as read, with everything in it."""
        self._read |= {own: set(own.attrib) for own in element.iter()}

    def get(self, element: Element, key: str) -> str | None:
        """Return an attribute, if it is there."""
        self._read.setdefault(element, set()).add(key)
        return element.get(key)

    def text(self, element: Element, key: str) -> str:
        """Return an attribute that must be there."""
        if (value := self.get(element, key)) is None:
            raise self.error(element, f"the attribute {key} is missing")
        return value.strip()

    def id(self, element: Element, key: str = "id") -> str:
        """Return an attribute that can serve as an id."""
        if not ID.fullmatch(value := self.text(element, key)):
            cause = "must have up to 64 letters, digits, _ and -, and begin with a letter"
            raise self.error(element, f"{key}={value[:80]!r} {cause}")
        return value

    def choice(self, element: Element, key: str, kind: str, known: Collection[str]) -> str:
        """Return an attribute that must be one of some names."""
        if (value := self.text(element, key)) not in known:
            raise self.error(element, unknown(kind, value, known))
        return value

    def numbers(self, element: Element, key: str, count: int, unit: str) -> list[float]:
        """Return an attribute's numbers, which are separated by spaces."""
        text = self.text(element, key)
        try:
            values = [float(word) for word in re.split(r",\s+|\s+", text, maxsplit=count)]
        except ValueError:
            values = []
        if len(values) != count or not all(abs(value) <= _LARGEST for value in values):
            what = "a number" if count == 1 else f"{count} numbers, separated by spaces,"
            raise self.error(element, f"{key} must be {what} in {unit}, got {text[:40]!r}")
        return values

    def number(
        self, element: Element, key: str, unit: str, least: float = -math.inf
    ) -> float | None:
        """Return an attribute's one number, if it is there."""
        if self.get(element, key) is None:
            return None
        if (value := self.numbers(element, key, 1, unit)[0]) < least:
            raise self.error(element, f"{key} must be {least:g} {unit} or more, got {value:g}")
        return value

    def path(self, element: Element, key: str) -> Path:
        """Return the file that an attribute names."""
        if _ELSEWHERE.match(text := self.text(element, key)):
            raise self.error(
                element, f"{text[:80]!r} is a URL, and nothing is fetched: name a file"
            )
        return self.folder / text.replace("\\", "/")

    def _leftovers(self, element: Element) -> None:
        if element not in self._read:
            self.warn(element, "this element is not supported here, and is left out")
            return
        for key in element.attrib:
            if key not in self._read[element] and key != "id" and not key.startswith(_SCHEMA):
                self.warn(element, f"the attribute {key[:40]} is not supported, and is left out")
        for child in element:
            self._leftovers(child)
