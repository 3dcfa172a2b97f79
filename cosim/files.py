"""Reading users' text files, and writing files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cosim.errors import InputError


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    with _reading(path, limit):
        return path.read_bytes()


def read_text(path: Path, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes, with any line ends."""
    try:
        with _reading(path, limit):
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text; save it as UTF-8", path, line) from error


@contextmanager
def _reading(path: Path, limit: int) -> Iterator[None]:
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not a file", path)
        if (size := path.stat().st_size) > limit:
            raise InputError(f"the file has {size:,} bytes; the limit is {limit:,}", path)
        yield
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft file that takes the place of `path` only if the block succeeds."""
    draft = path.with_name(f".{path.stem}-{os.getpid()}{path.suffix}")
    try:
        if path.is_dir():
            raise InputError("cannot write it: it is a folder", path)
        draft.touch()
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", path) from error
