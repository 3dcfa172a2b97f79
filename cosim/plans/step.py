"""An instruction that is not yet bound to a co-simulator."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from cosim.core.mmu import MMU, Instruction


@dataclass(frozen=True, eq=False)
class PlanStep:
    """An entry of a plan. It becomes an `Instruction` for each batch that has its avatars.

    Attributes:
        make: A factory for its MMU.
        avatar: The id of an avatar entry, or the name of one avatar; by default all.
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
        """Build an `Instruction` with a new MMU, for some rows of a batch."""
        shared = {key: value for key, value in vars(self).items() if key not in ("make", "avatar")}
        return Instruction(id, self.make(), rows=rows, **shared)
