"""Numbers that depend on nothing but a text, and so are the same in every process."""

import hashlib


def digest(text: str, size: int) -> int:
    """Return a number of `size` bytes."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:size])
