"""An instruction that is not yet tied to a co-simulator."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from cosim.core.mmu import MMU, Instruction


@dataclass(frozen=True, eq=False)
class PlanStep:
    """An entry of a plan. It becomes an `Instruction` for each batch that has its avatars.

    Attributes:
        make: Makes its MMU.
        avatar: An entry's id or one avatar's name; by default all.
    """

    make: Callable[[], MMU]
    _: KW_ONLY
    avatar: str | None = None
    priority: int | None = None
    start: float | str = 0.0
    end: float | str | None = None
    patience: float = 5.0
    on_interrupt: str = "resume"
    optional: bool = False

    def instruction(self, id: str, rows: Sequence[int] | None) -> Instruction:
        """Return it with a new MMU, for some rows of a batch."""
        shared = {key: value for key, value in vars(self).items() if key not in ("make", "avatar")}
        return Instruction(id, self.make(), rows=rows, **shared)
