"""How a graded memory turns sums into states."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from thresyn.common.errors import InputError, require_choice
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Activation
from thresyn.model.array.tables import PER_UNIT

SYNAPSES = ("balanced", "literal")
MIN_GAIN, MAX_GAIN = 1 / 32, 256


@dataclass(frozen=True)
class Sigmoid:
    """V - 0.5 = tanh(2 gain sum) / 2, for the sum of equation (1) less its centre."""

    gain: float = 4.0
    """Infinity is the hard threshold."""
    synapse: str = "balanced"

    def __post_init__(self) -> None:
        require_choice("synapse", self.synapse, SYNAPSES)
        real = isinstance(self.gain, Real) and not isinstance(self.gain, bool)
        if not real or not (MIN_GAIN <= self.gain <= MAX_GAIN or self.gain == math.inf):
            raise InputError(
                f"gain must be from {MIN_GAIN} to {MAX_GAIN}, or infinity for a hard threshold, "
                f"not {self.gain!r}."
            )

    def in_codes(self, config: ArrayConfig) -> Activation:
        scale = PER_UNIT * (config.max_code + 1) / config.max_code
        gain = 0 if self.gain == math.inf else round(self.gain * scale)
        return Activation(gain, self.synapse == "literal")


def sigmoid_for(graded: bool, gain: float | None, synapse: str | None) -> Sigmoid | None:
    """What `Memory`'s arguments ask for. None is binary states."""
    settings: dict[str, Any] = {"gain": gain, "synapse": synapse}
    settings = {name: value for name, value in settings.items() if value is not None}
    if settings and not graded:
        raise InputError(f"{' and '.join(settings)} can be set only with graded=True.")
    return Sigmoid(**settings) if graded else None
