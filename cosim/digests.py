"""Stable hashes of strings, which are the same in every process."""

import hashlib


def digest(text: str, size: int) -> int:
    """Return the first `size` bytes of a text's SHA-256 as an integer."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:size])
