"""Facial expressions as timed events, for a host application to render."""

from cosim.errors import InputError
from cosim.mmus.gesture import Sync, Timed, check_amount

_NATURAL = {"attack_peak": 0.3, "relax": 1.1, "end": 1.5}


class Face(Timed):
    """A facial expression: emits "face" with `lexeme` and `amount`, "attack_peak" and "relax".

    Args:
        lexeme: The expression's name, such as "RAISE_BROWS".
        amount: How strong it is, from 0 to 1.
        duration: From start to end [s], or infinity. By default it lasts until its end condition,
            or without one for 1.5 s.
        sync: The times of any sync points [s].
    """

    priority, holds = 30, True

    def __init__(
        self,
        lexeme: str,
        amount: float = 0.5,
        duration: float | None = None,
        *,
        sync: Sync | None = None,
    ) -> None:
        if not isinstance(lexeme, str) or not 0 < len(lexeme.strip()) <= 80:
            raise InputError("a lexeme is a name of 1 to 80 characters")
        super().__init__(_NATURAL, duration, sync)
        self.cue(0.0, "face", lexeme=lexeme, amount=check_amount(amount))
