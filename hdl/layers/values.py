"""Storage for the values that layers take in: the samples, and the outputs of hidden layers."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.rows import fold_shape, row_layout
from thresyn.hdl.layers.stages import RowStages
from thresyn.hdl.lib.connections import alike, joined
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.layers.config import LayersConfig


def sample_row(config: LayersConfig, slot: Value, fold: Value) -> Value:
    """Slots count up from the low bits and folds down from the high bits.

    So short samples get more slots than long ones, with neither a multiplier nor a shifter.
    """
    width = (config.sample_rows - 1).bit_length()
    return slot | Cat(fold, Const(0, width))[:width][::-1]


def slot_exists(m: Module, config: LayersConfig, network: data.View, slot: Value) -> Value:
    """Whether `slot` is from 1 to the capacity for the samples that `network` takes."""
    bits = range(config.fold_bits(config.inputs))
    folds = register(m, Cat(network.sizes[0] >= config.lanes << bit for bit in bits), "folds")
    return (slot != 0) & (slot <= config.samples) & ~(slot & sample_row(config, 0, folds)).any()


def hidden_row(config: LayersConfig, layer: Value, fold: Value) -> Value:
    """Where the outputs of hidden layer `layer` are."""
    return Cat(fold[: config.fold_bits(config.neurons)], layer)


class RowBuilder(wiring.Component):
    """Gathers a vector into rows: the bias, then each `value`, then zeros.

    `start` begins a vector. `write` follows each `start` and `valid` by two cycles.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        value = signed(config.value_bits)
        super().__init__(
            {
                "start": In(1),
                "valid": In(1),
                "value": In(value),
                "row": Out(value).array(config.lanes),
                "fold": Out(fold_shape(config)),
                "write": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        start, valid = register(m, self.start, "starting"), register(m, self.valid, "taking")
        value = register(m, self.value, "taken")
        cells = [Signal.like(value, name="cell", reset_less=True) for _ in self.row]
        turn = Signal(self.config.lanes, reset_less=True)
        with m.If(valid):
            m.d.sync += [turn.eq(turn.rotate_left(1)), self.fold.eq(self.fold + turn[0])]
        with m.If(start):
            m.d.sync += [turn.eq(0b10), self.fold.eq(0)]
        for lane, cell in enumerate(cells):
            with m.If(valid & turn[lane]):
                m.d.sync += cell.eq(value)
            with m.If(start | valid & turn[0] if lane else start):
                m.d.sync += cell.eq(0 if lane else self.config.formats.value.one)
            m.d.comb += self.row[lane].eq(cell)
        m.d.sync += self.write.eq(start | valid)
        return m


class ValueRows(wiring.Component):
    """Rows of values, in banks. `read_row` follows `read_address` by `read_latency`."""

    def __init__(self, config: LayersConfig, *, depth: int, single_port: bool = False) -> None:
        self.config, self.depth, self.single_port = config, depth, single_port
        value = signed(config.value_bits)
        super().__init__(
            {
                "write": In(1),
                "write_address": In(range(depth)),
                "write_row": In(value).array(config.lanes),
                "read_address": In(range(depth)),
                "read_row": Out(value).array(config.lanes),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        for bank in config.banks:
            m.submodules[f"bank_{bank.start}"] = ram = Ram(
                width=len(bank) * config.value_bits, depth=self.depth, single_port=self.single_port
            )
            word = delayed(m, ram.read_data, config.read_latency - 1, "word")[-1]
            m.d.comb += [
                *alike(ram, self, "write", "write_address", "read_address"),
                ram.write_data.eq(Cat(self.write_row[lane] for lane in bank)),
                Cat(self.read_row[lane] for lane in bank).eq(word),
            ]
        return m


class ValueStore(wiring.Component):
    """Gives each row's `values` at its operands stage.

    `start` begins the vector that layer `level` takes in, which at level 0 is the sample in `slot`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        value = signed(config.value_bits)
        super().__init__(
            {
                "row": In(row_layout(config)),
                "values": Out(value).array(config.lanes),
                "slot": In(range(config.samples + 1)),
                "start": In(1),
                "level": In(range(config.layers)),
                "valid": In(1),
                "value": In(value),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        m.submodules.samples = samples = ValueRows(
            config, depth=config.sample_rows, single_port=config.single_port
        )
        m.submodules.hidden = hidden = ValueRows(config, depth=config.hidden_rows)
        self._write(m, samples, hidden)
        self._read(m, samples, hidden)
        return m

    def _write(self, m: Module, samples: ValueRows, hidden: ValueRows) -> None:
        m.submodules.builder = builder = RowBuilder(self.config)
        level = Signal.like(self.level)
        with m.If(self.start):
            m.d.sync += level.eq(self.level)
        to_samples = register(m, level == 0, "to_samples")
        hidden_layer = register(m, level - 1, "hidden_layer")
        m.d.comb += [
            *alike(builder, self, "start", "valid", "value"),
            samples.write.eq(builder.write & to_samples),
            samples.write_address.eq(sample_row(self.config, self.slot, builder.fold)),
            hidden.write.eq(builder.write & ~to_samples),
            hidden.write_address.eq(hidden_row(self.config, hidden_layer, builder.fold)),
            *joined(samples.write_row, builder.row),
            *joined(hidden.write_row, builder.row),
        ]

    def _read(self, m: Module, samples: ValueRows, hidden: ValueRows) -> None:
        config, stages = self.config, RowStages(self.config)
        fold, layer = self.row.fold, self.row.place.layer
        for rows, address in (
            (samples, sample_row(config, self.slot, fold)),
            (hidden, hidden_row(config, layer - 1, fold)),
        ):
            m.d.comb += rows.read_address.eq(delayed(m, address, stages.read, "address")[-1])
        first_layer = delayed(m, layer == 0, stages.operands - 1, "first_layer")[-1]
        for bank in config.banks:
            from_samples = register(m, first_layer, "from_samples", keep=True)
            for lane in bank:
                value = Mux(from_samples, samples.read_row[lane], hidden.read_row[lane])
                m.d.comb += self.values[lane].eq(value)
