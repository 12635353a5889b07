"""What the configurations of all engines have in common."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import ClassVar, Self

from thresyn.common.errors import InputError, require_int
from thresyn.model.commands import Command


@dataclass(frozen=True, kw_only=True)
class EngineConfig:
    """The generator parameters of one build of an engine.

    Every field is a boolean or a whole number below 2**16, since a board announces them so.
    """

    engine: ClassVar[str]

    @classmethod
    def announced(cls, values: Sequence[int]) -> Self:
        """From a board's identity. Fields that older gateware lacks take their defaults."""
        pairs = zip(fields(cls), values, strict=False)
        return cls(**{each.name: bool(n) if each.type is bool else n for each, n in pairs})

    def changed(self, **values: int) -> Self:
        """A copy with some fields changed."""
        present = asdict(self)
        for name, value in values.items():
            if name not in present:
                known = ", ".join(present)
                raise InputError(f"The {self.engine} engine has no {name!r}. It has: {known}.")
            if isinstance(present[name], bool):
                value = bool(require_int(name, int(value), 0, 1))
            present[name] = value
        return type(self)(**present)

    @property
    def commands(self) -> tuple[Command, ...]:
        """Those of the engine's commands that this build has."""
        raise NotImplementedError

    @property
    def longest_transfer(self) -> int:
        """Words in the longest command or reply that the driver cannot split."""
        raise NotImplementedError

    @property
    def memories(self) -> Sequence[tuple[int, ...]]:
        """The (width, depth) of each memory, followed by True if it has a single port."""
        raise NotImplementedError

    @property
    def multipliers(self) -> list[tuple[int, int]]:
        """The operand widths of each multiplier."""
        return []
