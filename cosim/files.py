"""Reading users' files, from disk or from memory, and writing files atomically."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from charset_normalizer import from_bytes

from cosim.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_held: ContextVar[tuple[dict[str, bytes], bool] | None] = ContextVar("files", default=None)


@contextmanager
def reading_from(files: dict[str, bytes], growing: bool = False) -> Iterator[None]:
    """Serve reads from memory, by absolute path. With `growing`, files read from disk are added."""
    token = _held.set((files, growing))
    try:
        yield
    finally:
        _held.reset(token)


def is_file(path: Path) -> bool:
    """Say whether there is a file to read."""
    files, growing = _held.get() or ({}, True)
    return _key(path) in files or (growing and path.is_file())


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    files, growing = _held.get() or ({}, False)
    if (key := _key(path)) in files:
        return files[key]
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is not a file", path)
        if (size := path.stat().st_size) > limit:
            raise InputError(f"the file has {size:,} bytes; the limit is {limit:,}", path)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path) from error
    return files.setdefault(key, data) if growing else data


def read_text(path: Path, limit: int) -> str:
    """Read a file of at most `limit` bytes in UTF-8, UTF-16 or Windows-1252, with any line ends."""
    found = from_bytes(read_bytes(path, limit), threshold=1.0, cp_isolation=_ENCODINGS).best()
    if found is None:
        raise InputError("this is not text; save it as UTF-8", path)
    return io.StringIO(str(found), newline=None).read()


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def _key(path: Path) -> str:
    # It must be the same on a host that lacks the file, so links are not followed.
    return os.path.abspath(path)  # noqa: PTH100


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file that replaces `path` only if the block succeeds."""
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
