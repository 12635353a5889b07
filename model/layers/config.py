"""The generator parameters of the layer engine, and every width that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

from thresyn.common.errors import InputError, option, require_int
from thresyn.model.commands import WORD_BITS, Command, words_for
from thresyn.model.config import EngineConfig
from thresyn.model.layers.commands import COMMANDS
from thresyn.model.layers.formats import DEFAULT_FORMATS, Formats
from thresyn.model.layers.tables import THRESHOLD_GAIN

MAX_INPUTS = 4096
MAX_NEURONS = 1024
MAX_LAYERS = 7
MAX_LANES = 256
MAX_ROWS = 2**16 - 1
MAX_SAMPLE_ROWS = 2**15
EXACT_BITS = 53
"""The model computes in doubles, which hold whole numbers of this many bits exactly."""
BANK_BITS = 16
"""Two lanes share a memory of values if they fit this width, which is that of an iCE40 RAM."""


@dataclass(frozen=True, kw_only=True)
class LayersConfig(EngineConfig):
    """One build of the layer engine. Results depend only on its number formats."""

    engine: ClassVar[str] = "layers"

    inputs: int = 16
    neurons: int = 16
    """The most in one layer."""
    outputs: int = 0
    """The most in the last layer. 0 means `neurons`."""
    layers: int = 3
    """Layers of neurons, the output layer included."""
    lanes: int = 4
    """Multipliers. Input j of a layer is served by lane j mod `lanes`, and the bias is input 0."""
    weight_rows: int = 0
    """Rows of `lanes` weights. 0 means enough for the largest network that the sizes allow."""
    sample_rows: int = 256
    """Rows of `lanes` values for samples: a power of two."""
    samples: int = 0
    """The most samples held, however short they are. 0 means as many as have rows."""
    weight_bits: int = DEFAULT_FORMATS.weight.bits
    weight_fraction: int = DEFAULT_FORMATS.weight.fraction
    value_bits: int = DEFAULT_FORMATS.value.bits
    value_fraction: int = DEFAULT_FORMATS.value.fraction
    delta_bits: int = DEFAULT_FORMATS.delta.bits
    delta_fraction: int = DEFAULT_FORMATS.delta.fraction
    table_bits: int = DEFAULT_FORMATS.table_bits
    threshold_synapses: bool = True
    """Include the balanced threshold synapse beside the multiplying one."""
    read_latency: int = 1
    """Cycles from an address to its row. Each one above 1 is a register after the RAM."""
    broadcast_latency: int = 0
    """Registers on what is sent to all lanes, for builds whose lanes lie far apart."""
    multiplier_registers: int = 0
    """Further registers on each side of a multiplier, which may lie far from its lane."""
    single_port: bool = False
    """Keep the samples in iCE40 SPRAM."""
    single_port_weights: bool = False
    """Keep the weights there. They cannot be preloaded, and an update takes two cycles a row."""

    def __post_init__(self) -> None:
        self._settle("inputs", 1, MAX_INPUTS)
        self._settle("neurons", 1, MAX_NEURONS)
        self._settle("outputs", 1, self.neurons, self._implied("outputs"))
        self._settle("layers", 1, MAX_LAYERS)
        self._settle("lanes", 2, MAX_LANES)
        self._settle("weight_rows", 1, MAX_ROWS, self._implied("weight_rows"))
        self._settle("sample_rows", 2 * self.rows_a_sample(self.inputs), MAX_SAMPLE_ROWS)
        if self.sample_rows.bit_count() != 1:
            raise InputError(f"sample_rows must be a power of two, not {self.sample_rows}.")
        self._settle("samples", 1, self.sample_rows - 1, self._implied("samples"))
        self._settle("value_bits", 3, 16)
        self._settle("weight_bits", 3, 24)
        self._settle("delta_bits", 3, 24)
        self._settle("read_latency", 1, 3)
        self._settle("broadcast_latency", 0, 2)
        self._settle("multiplier_registers", 0, 1)
        formats = self.formats
        if self.output_bits > WORD_BITS or max(self.sum_bits, self.back_bits) > EXACT_BITS:
            raise InputError(
                f"Sums of {self.fan_in:,} inputs would be too wide with {formats}. "
                "Use narrower formats or smaller layers."
            )

    def _settle(self, name: str, low: int, high: int, for_zero: int = 0) -> None:
        value = require_int(name, getattr(self, name) or for_zero, low, high)
        object.__setattr__(self, name, value)

    def _implied(self, name: str) -> int:
        """What 0 stands for in the field `name`."""
        if name == "weight_rows":
            return min(self.rows_for(self.largest), MAX_ROWS)
        return self.neurons if name == "outputs" else self.sample_rows - 1

    def changed(self, **values: int) -> Self:
        """Fields that had the value implied by the others go on following them."""
        names = ("outputs", "weight_rows", "samples")
        following = {name: 0 for name in names if getattr(self, name) == self._implied(name)}
        outputs = min(self.outputs, values.get("neurons", self.neurons))
        return super().changed(**{"outputs": outputs} | following | values)

    @property
    def commands(self) -> tuple[Command, ...]:
        return COMMANDS

    @property
    def largest(self) -> list[int]:
        """The sizes of the largest network, given enough rows for its weights."""
        return [self.inputs, *[self.neurons] * (self.layers - 1), self.outputs]

    @property
    def formats(self) -> Formats:
        return Formats.from_fields(vars(self))

    @property
    def fan_in(self) -> int:
        """The most inputs of any neuron, without the bias."""
        return max(self.inputs, self.neurons if self.layers > 1 else 0)

    @property
    def term_bits(self) -> int:
        """The width of one synapse's term in a sum."""
        gain = self.value_fraction + THRESHOLD_GAIN.bit_length()
        return self.weight_bits + max(self.value_bits, gain) - 1

    @property
    def sum_bits(self) -> int:
        return self.term_bits + self.fan_in.bit_length()

    @property
    def output_bits(self) -> int:
        """The width of a sum that is cut to the fraction bits of a weight."""
        return self.sum_bits - self.value_fraction

    @property
    def back_bits(self) -> int:
        """The width of a sum of delta * weight over one layer."""
        return self.weight_bits + self.delta_bits - 1 + self.neurons.bit_length()

    @property
    def target_bits(self) -> int:
        """A bit for each output, or one number in the format of a weight."""
        return max(self.outputs, self.weight_bits)

    def folds(self, inputs: int) -> int:
        """Rows that hold the bias and `inputs` more."""
        return inputs // self.lanes + 1

    def rows_for(self, sizes: Sequence[int]) -> int:
        return sum(self.folds(inputs) * neurons for inputs, neurons in pairwise(sizes))

    def fold_bits(self, inputs: int) -> int:
        return (self.folds(inputs) - 1).bit_length()

    def rows_a_sample(self, inputs: int) -> int:
        return 1 << self.fold_bits(inputs)

    def capacity(self, inputs: int) -> int:
        """Samples of `inputs` values that stay on chip. One more slot is kept for predictions."""
        return min(self.samples, self.sample_rows // self.rows_a_sample(inputs) - 1)

    def require_room(self, sizes: Sequence[int], synapse: str) -> None:
        """Refuse a network of `sizes`, inputs first, that this build cannot hold."""
        for what, needed, field in (
            ("inputs", sizes[0], "inputs"),
            ("layers", len(sizes) - 1, "layers"),
            ("outputs", sizes[-1], "outputs"),
            ("neurons in a layer", max(sizes[1:]), "neurons"),
            (f"rows of {self.lanes} weights", self.rows_for(sizes), "weight_rows"),
        ):
            if needed > getattr(self, field):
                raise InputError(
                    f"A {'-'.join(map(str, sizes))} network needs {needed:,} {what}, but this "
                    f"build has room for {getattr(self, field):,}. Use a smaller network, or a "
                    f"build with {option(field, needed)}."
                )
        if synapse == "threshold" and not self.threshold_synapses:
            raise InputError(
                "This build has no threshold synapses. Use one with "
                f"{option('threshold_synapses', True)}."
            )

    @property
    def banks(self) -> list[range]:
        """The lanes that share each memory of values."""
        size = min(2, BANK_BITS // self.value_bits)
        return [range(at, min(at + size, self.lanes)) for at in range(0, self.lanes, size)]

    @property
    def hidden_rows(self) -> int:
        """Rows of values for the outputs of hidden layers."""
        return max(1, self.layers - 1) * self.rows_a_sample(self.neurons)

    @property
    def neuron_slots(self) -> int:
        """Entries in a memory that is addressed by layer and neuron."""
        return self.layers << (self.neurons - 1).bit_length()

    @property
    def longest_transfer(self) -> int:
        sample = words_for(self.outputs, 1) + words_for(self.inputs, self.value_bits)
        return 1 + max(self.lanes, self.outputs, sample, 4)

    @property
    def memories(self) -> list[tuple[int, ...]]:
        widths = [len(bank) * self.value_bits for bank in self.banks]
        return [
            *[(self.weight_bits, self.weight_rows, self.single_port_weights)] * self.lanes,
            *[(width, self.sample_rows, self.single_port) for width in widths],
            *[(width, self.hidden_rows) for width in widths],
            *[(self.delta_bits, self.neuron_slots)] * 2,
            (self.target_bits, self.samples + 1),
            (self.output_bits, self.neurons),
            (self.value_bits, 2**self.table_bits),
            (self.delta_bits, 4 * 2**self.table_bits),
        ]

    @property
    def multipliers(self) -> list[tuple[int, int]]:
        lane = (max(self.weight_bits, self.value_bits), max(self.delta_bits, self.value_bits))
        return [lane] * self.lanes + [(self.delta_bits, self.delta_bits)]
