"""Storage for the values that layers take in: the samples, and the outputs of hidden layers."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.beats import beat_layout, fold_shape
from thresyn.hdl.layers.lanes import operands_stage
from thresyn.hdl.pipeline import delayed, register
from thresyn.hdl.ram import Ram
from thresyn.model.layers.config import LayersConfig


def sample_row(config: LayersConfig, slot: Value, fold: Value) -> Value:
    """Slots count up from the low bits and folds down from the high bits.

    So short samples get more slots than long ones, with neither a multiplier nor a shifter.
    """
    width = (config.sample_rows - 1).bit_length()
    return slot | Cat(fold, Const(0, width))[:width][::-1]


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


class ValueStore(wiring.Component):
    """Gives the `values` of each beat at its operands stage.

    `start` begins the vector that layer `level` takes in, which at level 0 is the sample in `slot`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "beat": In(beat_layout(config)),
                "values": Out(signed(config.value_bits)).array(config.lanes),
                "slot": In(range(config.samples + 1)),
                "start": In(1),
                "level": In(range(config.layers)),
                "valid": In(1),
                "value": In(signed(config.value_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat = self.config, self.beat
        m.submodules.builder = builder = RowBuilder(config)
        m.d.comb += [
            builder.start.eq(self.start),
            builder.valid.eq(self.valid),
            builder.value.eq(self.value),
        ]
        level = Signal.like(self.level)
        with m.If(self.start):
            m.d.sync += level.eq(self.level)
        to_samples = register(m, level == 0, "to_samples")
        from_samples = delayed(m, beat.place.layer == 0, operands_stage(config), "from_samples")[-1]

        samples = self._rows(
            m,
            builder,
            "samples",
            read=sample_row(config, self.slot, beat.fold),
            write=sample_row(config, self.slot, builder.fold),
            enable=to_samples,
        )
        fold_bits = config.rows_a_sample(config.neurons).bit_length() - 1
        hidden = self._rows(
            m,
            builder,
            "hidden",
            read=Cat(beat.fold[:fold_bits], beat.place.layer - 1),
            write=Cat(builder.fold[:fold_bits], register(m, level - 1, "hidden_layer")),
            enable=~to_samples,
        )
        for value, sample, output in zip(self.values, samples, hidden, strict=True):
            m.d.comb += value.eq(Mux(from_samples, sample, output))
        return m

    def _rows(
        self, m: Module, builder: RowBuilder, name: str, *, read: Value, write: Value, enable: Value
    ) -> list[Value]:
        config, values = self.config, []
        read = delayed(m, read, config.broadcast_latency, f"{name}_row")[-1]
        for bank in config.banks:
            m.submodules[f"{name}_{bank.start}"] = ram = Ram(
                width=len(bank) * config.value_bits,
                depth=config.sample_rows if name == "samples" else config.hidden_rows,
                single_port=config.single_port and name == "samples",
            )
            m.d.comb += [
                ram.read_address.eq(read),
                ram.write_address.eq(write),
                ram.write_data.eq(Cat(builder.row[lane] for lane in bank)),
                ram.write.eq(builder.write & enable),
            ]
            word = delayed(m, ram.read_data, config.read_latency - 1, name)[-1]
            values += [word.word_select(index, config.value_bits) for index in range(len(bank))]
        return values
