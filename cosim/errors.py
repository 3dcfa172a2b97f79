"""The errors that cosim and dacs raise on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class CosimError(Exception):
    """The root of every deliberate error."""


class InputError(CosimError, ValueError):
    """An invalid file, option or argument, with the file and line where known."""

    def __init__(
        self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    def __str__(self) -> str:
        if self.file is None:
            return self.cause
        line = "" if self.line is None else f", line {self.line}"
        return f"{self.file}{line}: {self.cause}"


class RunError(CosimError, RuntimeError):
    """A failure that ends the whole run. Any other exception ends one instruction."""


class InputWarning(UserWarning):
    """Input that can be used, but may not mean what its author thinks."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that there is no such `kind`, and name the nearest choice or all of them."""
    choices = list(known)
    missing = f"no {kind} {str(name)[:80]!r}."
    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(str(name)[:80].lower(), by_lower, n=1):
        return f"{missing} Did you mean {by_lower[close[0]]!r}?"
    if not choices:
        return f"{missing} There are none."
    more = ", ..." if len(choices) > 30 else "."
    return f"{missing} Choose from: {', '.join(choices[:30])}{more}"
