"""Speech as timed events. There is no sound, and the words' times are estimates."""

import re
from collections.abc import Mapping

import numpy as np

from cosim.errors import InputError
from cosim.mmus.gesture import Sync, Timed

MOST_CHARACTERS, MOST_MARKS = 10_000, 200
RESERVED = (
    *("start", "end", "done", "abort", "error", "retry", "interrupted"),
    *("stuck", "warning", "unreachable", "overridden", "say"),
)
"""Reserved event names, which cannot name a mark."""
_WORD, _LETTER, _SIGN = 0.1, 0.055, 0.2  # [s]; a sign of Chinese, Japanese or Korean is a syllable
_PAUSES = dict.fromkeys(",;:，、", 0.15) | dict.fromkeys(".!?…。！？", 0.3)


class Say(Timed):
    """Speech: emits "say" with `text`, `duration`, and each word's start time [s] in `words`.

    Args:
        text: What is said.
        duration: How long that takes [s]; by default about 150 words a minute.
        marks: Sync points by name, each with the number of words before it. Each emits an event.
        sync: The times of any marks [s]. The words between them are fitted in.
    """

    priority = 30

    def __init__(
        self,
        text: str,
        duration: float | None = None,
        *,
        marks: Mapping[str, int] | None = None,
        sync: Sync | None = None,
    ) -> None:
        if not isinstance(text, str) or not text.strip() or len(text) > MOST_CHARACTERS:
            raise InputError(f"speech needs a text of 1 to {MOST_CHARACTERS:,} characters")
        words, marks = text.split(), marks or {}
        if len(marks) > MOST_MARKS:
            raise InputError(f"speech may have at most {MOST_MARKS} marks")
        for name, place in marks.items():
            if not re.fullmatch(r"\w{1,64}", name):
                raise InputError(f"a mark's name has letters, digits and _, unlike {name[:80]!r}")
            if name in RESERVED:
                raise InputError(f"{name!r} is an event already; give the mark another name")
            if place not in range(len(words) + 1):
                raise InputError(f"the mark {name!r} must come after 0 to {len(words)} words")
        begins = np.cumsum([0.0, *map(_length, words)]).tolist()
        natural = {name: begins[int(marks[name])] for name in sorted(marks, key=marks.__getitem__)}
        super().__init__(natural | {"end": begins[-1]}, duration, sync)
        self.text, times = " ".join(words), [round(t, 3) for t in self.fitted(begins[:-1])]
        self.cue(0.0, "say", text=self.text, duration=round(self.times["end"], 6), words=times)


def _length(word: str) -> float:
    letters = sum(_SIGN if c >= "\u2e80" else _LETTER for c in word if c.isalnum())
    return _WORD + letters + _PAUSES.get(word.rstrip("\"')”’")[-1:], 0.0)
