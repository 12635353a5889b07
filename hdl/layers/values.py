"""Storage for the values that layers take in: the samples, and the outputs of hidden layers."""

from functools import partial

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.rows import fold_shape, row_layout
from thresyn.hdl.layers.stages import RowStages, broadcast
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


def write_layout(config: LayersConfig) -> data.StructLayout:
    """One value on its way to a lane. That for lane 0 opens a row, and clears the rest of it."""
    return data.StructLayout(
        {
            "to_samples": 1,
            "to_hidden": 1,
            "sample_row": range(config.sample_rows),
            "hidden_row": range(config.hidden_rows),
            "lane": range(config.lanes),
            "opens": 1,
            "value": signed(config.value_bits),
        }
    )


class ValueStore(wiring.Component):
    """Gives each row's `values` at its operands stage.

    `start` begins the vector that layer `level` takes in, which at level 0 is the sample in `slot`.
    The bias goes in first. Each `value` comes two cycles after `start` or later, and can be among
    the `values` three cycles after that, or for a sample `read_latency` + 2.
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
        config, stages = self.config, RowStages(self.config)
        fold, layer = self.row.fold, self.row.place.layer
        slot = register(m, self.slot, "slot")
        writes = broadcast(m, config, self._write(m, slot), 1, "write")
        sample_rows = broadcast(m, config, sample_row(config, slot, fold), stages.read, "sample")
        # Hidden outputs are few, and every sample waits for them. So they are read in one cycle.
        hidden_at = hidden_row(config, layer - 1, fold)[: len(writes[0].hidden_row)]
        hidden_rows = broadcast(m, config, hidden_at, stages.operands - 1, "hidden")
        first_layer = broadcast(m, config, layer == 0, stages.operands, "first_layer")

        for bank in config.banks:
            at, write = bank.start, writes[bank.start]
            banked = partial(Ram, width=len(bank) * config.value_bits, enables=len(bank))
            samples = banked(depth=config.sample_rows, single_port=config.single_port)
            hidden = banked(depth=config.hidden_rows)
            m.submodules[f"samples_{at}"], m.submodules[f"hidden_{at}"] = samples, hidden
            word = Cat(Mux(write.opens, 0, write.value) if lane else write.value for lane in bank)
            chosen = Cat(write.opens | (write.lane == lane) for lane in bank)
            for ram, wanted, address, read_address in (
                (samples, write.to_samples, write.sample_row, sample_rows[at]),
                (hidden, write.to_hidden, write.hidden_row, hidden_rows[at]),
            ):
                m.d.comb += [
                    ram.write.eq(Mux(wanted, chosen, 0)),
                    ram.write_address.eq(address),
                    ram.write_data.eq(word),
                    ram.read_address.eq(read_address),
                ]
            sample = delayed(m, samples.read_data, config.read_latency - 1, "word")[-1]
            read = Mux(first_layer[at], sample, hidden.read_data)
            m.d.comb += Cat(self.values[lane] for lane in bank).eq(read)
        return m

    def _write(self, m: Module, slot: Value) -> data.View:
        config, write = self.config, Signal(write_layout(self.config), name="write")
        lane, opens = (
            Signal.like(write.lane, reset_less=True),
            Signal(reset_less=True, name="opens"),
        )
        fold = Signal(fold_shape(config), reset_less=True)
        layer, of_sample = (
            Signal.like(self.level, reset_less=True),
            Signal(reset_less=True, name="of_sample"),
        )
        bias = register(m, self.start, "bias")
        valid, last_lane = self.valid | bias, lane == config.lanes - 1
        with m.If(self.start):
            m.d.sync += [lane.eq(0), opens.eq(1), fold.eq(0)]
            m.d.sync += [layer.eq(self.level - 1), of_sample.eq(self.level == 0)]
        with m.Elif(valid):
            m.d.sync += [lane.eq(Mux(last_lane, 0, lane + 1)), opens.eq(last_lane)]
            m.d.sync += fold.eq(fold + last_lane)
        m.d.comb += [
            write.to_samples.eq(valid & of_sample),
            write.to_hidden.eq(valid & ~of_sample),
            write.sample_row.eq(sample_row(config, slot, fold)),
            write.hidden_row.eq(hidden_row(config, layer, fold)),
            write.lane.eq(lane),
            write.opens.eq(opens),
            write.value.eq(Mux(bias, config.formats.value.one, self.value)),
        ]
        return write
