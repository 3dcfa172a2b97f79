"""Parses untrusted XML, with a line number for each element.

Expat does the parsing. It opens nothing by itself, and a document may declare no entity, so there
is nothing to fetch and nothing to expand. A name in a namespace reads "{namespace}name".
"""

from os import PathLike
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cosim.errors import InputError
from cosim.files import read_bytes

MAX_BYTES, MAX_DEPTH, MAX_ELEMENTS = 4_000_000, 64, 50_000


class _Placed(Element):
    line: int | None = None
    at: int = 0


def read_xml(path: str | PathLike[str]) -> Element:
    """Return the root of a file in UTF-8, UTF-16 or a declared one-byte encoding."""
    return parse_xml(read_bytes(Path(path), MAX_BYTES), Path(path))


def parse_xml(text: str | bytes, name: str | PathLike[str] = "<text>", scale: int = 1) -> Element:
    """Return the root of a document. Errors call it by `name`. `scale` multiplies the limits."""
    if len(text) > scale * MAX_BYTES:
        raise InputError(f"an XML document may have at most {scale * MAX_BYTES:,} bytes", name)
    return _Reader(name, scale).read(text)


def line_of(element: Element) -> int | None:
    """Return the line on which an element begins, if it was read from a document."""
    return element.line if isinstance(element, _Placed) else None


def start_of(element: Element) -> int:
    """Return the byte at which an element begins in the document that it was read from."""
    return element.at if isinstance(element, _Placed) else 0


def name_of(element: Element) -> str:
    """Return an element's name without its namespace."""
    return element.tag.rpartition("}")[2]


class _Reader:
    def __init__(self, name: str | PathLike[str], scale: int) -> None:
        self.most = (scale * MAX_DEPTH, scale * MAX_ELEMENTS, scale * 2 * MAX_BYTES)
        self.name, self.depth, self.elements, self.size = name, 0, 0, 0
        self.tree = TreeBuilder(_Placed)
        self.parser = parser = expat.ParserCreate(namespace_separator="}")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.tree.data
        parser.EntityDeclHandler = lambda name, *_: self.refuse(
            f"it declares the entity {name[:40]!r}. Entities are refused: write the text in place"
        )
        parser.SkippedEntityHandler = lambda name, _: self.refuse(
            f"the entity {name[:40]!r} would come from another file, and none is read"
        )

    def read(self, text: str | bytes) -> Element:
        try:
            self.parser.Parse(text, True)
        except InputError:
            raise
        except expat.ExpatError as error:
            cause = f"{expat.ErrorString(error.code)} at column {error.offset + 1}"
            raise InputError(f"this is not valid XML: {cause}", self.name, error.lineno) from error
        except (LookupError, ValueError) as error:
            cause = f"cannot decode it ({error!s:.80}); save it as UTF-8"
            raise InputError(cause, self.name, 1) from error
        return self.tree.close()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth, self.elements = self.depth + 1, self.elements + 1
        # A DOCTYPE's default values and a long namespace are copied into every element.
        self.size += len(tag) + sum(len(key) + len(value) for key, value in attributes.items())
        if self.depth > self.most[0]:
            self.refuse(f"elements may nest at most {self.most[0]} deep")
        if self.elements > self.most[1]:
            self.refuse(f"a document may have at most {self.most[1]:,} elements")
        if self.size > self.most[2]:
            self.refuse(f"names and attributes come to more than {self.most[2]:,} characters")
        named = {_qualified(key): value for key, value in attributes.items()}
        element = self.tree.start(_qualified(tag), named)
        if isinstance(element, _Placed):
            element.line, element.at = self.parser.CurrentLineNumber, self.parser.CurrentByteIndex

    def end(self, tag: str) -> None:
        self.depth -= 1
        self.tree.end(_qualified(tag))

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(cause, self.name, self.parser.CurrentLineNumber)


def _qualified(name: str) -> str:
    return "{" + name if "}" in name else name
