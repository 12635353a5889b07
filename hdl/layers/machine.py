"""The parts of the layer engine, joined, and the registers that its commands share."""

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream

from thresyn.hdl.layers.beats import beat_layout
from thresyn.hdl.layers.deltas import Deltas
from thresyn.hdl.layers.lanes import Lanes
from thresyn.hdl.layers.neurons import Neurons
from thresyn.hdl.layers.schedule import Schedule
from thresyn.hdl.layers.stages import Stages
from thresyn.hdl.layers.sweeper import Sweeper
from thresyn.hdl.layers.tally import Tally
from thresyn.hdl.layers.values import ValueStore
from thresyn.hdl.layers.walk import size_shape
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.pipeline import delayed
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.states import Steps
from thresyn.hdl.lib.streams import view
from thresyn.model.commands import WORD_BITS, Command
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network

PARTS = ("schedule", "sweeper", "values", "lanes", "neurons", "deltas", "tally", "targets", "sums")


class Machine:
    def __init__(
        self,
        m: Module,
        config: LayersConfig,
        network: Network,
        command: stream.Interface,
        result: stream.Interface,
    ) -> None:
        self.m, self.config, self.command, self.result = m, config, command, result
        self.steps = Steps(m, "IDLE")

        # The shape outlasts a reset, as the weights do.
        sizes = network.sizes.tolist()
        self.sizes = [
            Signal(size_shape(config), name=f"size_{level}", init=size, reset_less=True)
            for level, size in enumerate(sizes + [1] * (config.layers + 1 - len(sizes)))
        ]
        self.layers = Signal(range(config.layers + 1), init=len(sizes) - 1, reset_less=True)
        self.synapse = Signal(init=c.SYNAPSES.index(network.synapse), reset_less=True)

        self.header = Signal(WORD_BITS, reset_less=True)
        self.running = {
            known: Signal(name=f"running_{known.name.lower()}", reset_less=True)
            for known in c.COMMANDS
        }
        self.flag, self.refused = Signal(), Signal()
        self.index = Signal(range(max(config.fan_in, config.neurons, config.lanes) + 1))
        """Counts the items of a command's data or of its reply, from zero."""
        self.slot = Signal(range(config.samples + 1), reset_less=True)
        self.passes = Signal(range(c.MAX_PASSES + 1))
        self.new_sample, self.input_valid = Signal(), Signal()
        self.input = Signal(signed(config.value_bits))
        self.fetch_row, self.store_row = Signal(), Signal()
        """Move a row of weights into the lanes' transfer registers, or out of them."""

        self.schedule, self.sweeper = Schedule(config), Sweeper(config)
        self.values, self.lanes = ValueStore(config), Lanes(config, network)
        self.neurons, self.deltas, self.tally = Neurons(config), Deltas(config), Tally(config)
        self.targets = Ram(width=config.outputs, depth=config.samples + 1)
        self.sums = Ram(width=config.output_bits, depth=config.neurons)
        for name in PARTS:
            m.submodules[name] = getattr(self, name)
        self._connect_control()
        self._connect_beats()
        self._connect_forward(self._turn_layers())
        self._connect_backward()

    def arguments(self, command: Command) -> data.View:
        return view(command.header, self.header)

    def send(self, word: Value, *, last: bool = False) -> Value:
        """Put `word` in the result register. Returns when it has gone in."""
        free = ~self.result.valid | self.result.ready
        with self.m.If(free):
            payload = self.result.payload
            self.m.d.sync += [self.result.valid.eq(1), payload.data.eq(word), payload.last.eq(last)]
        return free

    def _connect_control(self) -> None:
        m, schedule, sweeper = self.m, self.schedule, self.sweeper
        with m.If(self.result.ready):
            m.d.sync += self.result.valid.eq(0)
        m.d.sync += schedule.last_layer.eq(self.layers - 1)
        m.d.comb += [
            schedule.sweeper_idle.eq(sweeper.idle),
            schedule.answered.eq(self.neurons.response.output & self.neurons.response.end),
            schedule.writing.eq(self.lanes.writing),
            sweeper.request.eq(schedule.request),
            sweeper.layer.eq(schedule.layer),
            sweeper.known.eq(self.deltas.known),
            sweeper.any_known.eq(self.deltas.any_known),
            *joined(sweeper.sizes, self.sizes),
        ]

    def _connect_beats(self) -> None:
        m, beat = self.m, Signal(beat_layout(self.config))
        m.d.comb += beat.eq(self.sweeper.beat)
        with m.If(self.running[c.READ_ROW] | self.running[c.WRITE_ROW]):
            m.d.comb += beat.row.eq(self.arguments(c.READ_ROW).row)
        m.d.comb += [
            beat.fetch.eq(self.fetch_row),
            beat.store.eq(self.store_row),
            *(part.beat.eq(beat) for part in (self.lanes, self.values, self.deltas)),
        ]

    def _turn_layers(self) -> Value:
        """A layer's sweep may begin before the last one's outputs are stored, by the cycles that
        it takes to read its values. Returns when its own turn at the neurons starts.
        """
        m, stages, beat = self.m, Stages(self.config), self.sweeper.beat
        lead = stages.read
        ending = delayed(m, beat.does.forward & beat.end, stages.response - lead, "ending")[-1]
        m.d.comb += self.schedule.layer_ready.eq(ending)
        return delayed(m, self.schedule.request.forward, lead, "starting")[-1]

    def _connect_forward(self, starting: Value) -> None:
        m, schedule, values, neurons = self.m, self.schedule, self.values, self.neurons
        response = neurons.response
        targets = delayed(m, self.targets.read_data, self.config.read_latency - 1, "targets")[-1]
        m.d.comb += [
            values.slot.eq(self.slot),
            values.start.eq(self.new_sample | starting & ~schedule.is_output),
            values.level.eq(Mux(starting, schedule.layer + 1, 0)),
            values.valid.eq(self.input_valid | response.hidden),
            values.value.eq(Mux(response.hidden, neurons.activation, self.input)),
            *joined(self.lanes.values, values.values),
            self.lanes.threshold.eq(self.synapse),
            self.targets.read_address.eq(self.slot),
            self.targets.write_address.eq(self.slot),
            neurons.start.eq(starting),
            neurons.layer.eq(schedule.layer),
            neurons.is_output.eq(schedule.is_output),
            neurons.targets.eq(targets),
            neurons.total.eq(self.lanes.total),
            self.sums.write.eq(response.output),
            self.sums.write_address.eq(response.place.neuron),
            self.sums.write_data.eq(response.sum),
            self.sums.read_address.eq(self.index),
        ]

    def _connect_backward(self) -> None:
        lanes, deltas, tally = self.lanes, self.deltas, self.tally
        self.m.d.comb += [
            deltas.forget.eq(self.schedule.request.forward),
            deltas.response.eq(self.neurons.response),
            deltas.gradient.eq(self.neurons.gradient),
            deltas.pop.eq(self.sweeper.pop),
            deltas.back.eq(lanes.back),
            lanes.pop.eq(self.sweeper.pop),
            lanes.delta.eq(deltas.delta),
            tally.counting.eq(self.running[c.TRAIN]),
            tally.response.eq(self.neurons.response),
            tally.saturated.eq(lanes.saturated),
        ]
