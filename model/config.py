"""What the configurations of all engines have in common."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class EngineConfig:
    """The generator parameters of one build of an engine.

    Every field is a boolean or a whole number below 2**16, since a board announces them so.
    """

    engine: ClassVar[str]

    @property
    def longest_transfer(self) -> int:
        """Words in the longest command or reply that the driver cannot split."""
        raise NotImplementedError

    @property
    def memories(self) -> list[tuple[int, int]]:
        """The (width, depth) of each memory that needs block RAM."""
        raise NotImplementedError

    @property
    def multipliers(self) -> list[tuple[int, int]]:
        """The operand widths of each multiplier."""
        return []
