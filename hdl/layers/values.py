"""Storage for the values that layers take in: the samples, and the outputs of hidden layers."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.connections import joined
from thresyn.hdl.layers.beats import beat_layout, fold_shape
from thresyn.hdl.layers.dual_ram import DualRam
from thresyn.hdl.layers.stages import Stages
from thresyn.hdl.pipeline import delayed, register
from thresyn.hdl.ram import Ram
from thresyn.model.layers.config import LayersConfig


def sample_row(config: LayersConfig, slot: Value, fold: Value) -> Value:
    """Slots count up from the low bits and folds down from the high bits.

    So short samples get more slots than long ones, with neither a multiplier nor a shifter.
    """
    width = (config.sample_rows - 1).bit_length()
    return slot | Cat(fold, Const(0, width))[:width][::-1]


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


class Rows(wiring.Component):
    """Rows of values, in banks. Each reader's `row` follows its `address` by `read_latency`.

    There is a second reader only with `overlap`.
    """

    def __init__(self, config: LayersConfig, *, depth: int, single_port: bool = False) -> None:
        self.config, self.depth, self.single_port = config, depth, single_port
        value = signed(config.value_bits)
        reader = {"address": In(range(depth)), "row": Out(value).array(config.lanes)}
        super().__init__(
            {
                "write": In(1),
                "address": In(range(depth)),
                "row": In(value).array(config.lanes),
                "readers": Out(wiring.Signature(reader)).array(1 + config.overlap),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        for bank in config.banks:
            width = len(bank) * config.value_bits
            ram: Ram | DualRam
            if config.overlap:
                ram = DualRam(width=width, depth=self.depth)
                self._read(m, self.readers[1], bank, ram.other_address, ram.other_data)
            else:
                ram = Ram(width=width, depth=self.depth, single_port=self.single_port)
            self._read(m, self.readers[0], bank, ram.read_address, ram.read_data)
            m.submodules[f"bank_{bank.start}"] = ram
            m.d.comb += [
                ram.write_address.eq(self.address),
                ram.write_data.eq(Cat(self.row[lane] for lane in bank)),
                ram.write.eq(self.write),
            ]
        return m

    def _read(self, m: Module, reader: Any, bank: range, address: Signal, word: Value) -> None:
        late = delayed(m, word, self.config.read_latency - 1, "word")[-1]
        m.d.comb += [address.eq(reader.address), Cat(reader.row[lane] for lane in bank).eq(late)]


class ValueStore(wiring.Component):
    """Gives each beat's `values` at its operands stage, and `forward_values` the forward lag later.

    `start` begins the vector that layer `level` takes in, which at level 0 is the sample in `slot`.
    With `overlap`, updates use the sample that was in `slot` at the last pulse of `learning`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        value = signed(config.value_bits)
        super().__init__(
            {
                "beat": In(beat_layout(config)),
                "values": Out(value).array(config.lanes),
                "forward_values": Out(value).array(config.lanes),
                "slot": In(range(config.samples + 1)),
                "learning": In(1),
                "start": In(1),
                "level": In(range(config.layers)),
                "valid": In(1),
                "value": In(value),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        m.submodules.samples = samples = Rows(
            config, depth=config.sample_rows, single_port=config.single_port
        )
        m.submodules.hidden = hidden = Rows(config, depth=config.hidden_rows)
        self._write(m, samples, hidden)

        if config.overlap:
            learned = Signal.like(self.slot, reset_less=True)
            with m.If(self.learning):
                m.d.sync += learned.eq(self.slot)
            lag = Stages(config).forward_lag
            values = self._read(m, samples.readers[0], hidden.readers[0], learned)
            forward = self._read(m, samples.readers[1], hidden.readers[1], self.slot, lag)
        else:
            values = forward = self._read(m, samples.readers[0], hidden.readers[0], self.slot)
        m.d.comb += [*joined(self.values, values), *joined(self.forward_values, forward)]
        return m

    def _write(self, m: Module, samples: Rows, hidden: Rows) -> None:
        m.submodules.builder = builder = RowBuilder(self.config)
        level = Signal.like(self.level)
        with m.If(self.start):
            m.d.sync += level.eq(self.level)
        to_samples = register(m, level == 0, "to_samples")
        hidden_layer = register(m, level - 1, "hidden_layer")
        m.d.comb += [
            builder.start.eq(self.start),
            builder.valid.eq(self.valid),
            builder.value.eq(self.value),
            samples.write.eq(builder.write & to_samples),
            samples.address.eq(sample_row(self.config, self.slot, builder.fold)),
            hidden.write.eq(builder.write & ~to_samples),
            hidden.address.eq(hidden_row(self.config, hidden_layer, builder.fold)),
            *joined(samples.row, builder.row),
            *joined(hidden.row, builder.row),
        ]

    def _read(self, m: Module, samples: Any, hidden: Any, slot: Value, lag: int = 0) -> list[Value]:
        config, stages = self.config, Stages(self.config)
        fold, layer = self.beat.fold, self.beat.place.layer
        for reader, row in (
            (samples, sample_row(config, slot, fold)),
            (hidden, hidden_row(config, layer - 1, fold)),
        ):
            m.d.comb += reader.address.eq(delayed(m, row, stages.read + lag, "row")[-1])
        first_layer = delayed(m, layer == 0, stages.operands + lag - 1, "first_layer")[-1]
        values = []
        for bank in config.banks:
            from_samples = register(m, first_layer, "from_samples", keep=True)
            values += [Mux(from_samples, samples.row[lane], hidden.row[lane]) for lane in bank]
        return values
