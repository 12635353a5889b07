"""Everything that holds or works on weights and samples, joined."""

from amaranth.hdl import Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from thresyn.hdl.layers import ports
from thresyn.hdl.layers.deltas import Deltas
from thresyn.hdl.layers.lanes import Lanes
from thresyn.hdl.layers.neurons import Neurons
from thresyn.hdl.layers.schedule import Schedule
from thresyn.hdl.layers.stages import RowStages
from thresyn.hdl.layers.sweeper import RowSweeper
from thresyn.hdl.layers.values import ValueStore
from thresyn.hdl.lib.connections import alike, joined
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network


class LayersDatapath(wiring.Component):
    """The schedule asks the sweeper for each sweep of a run. The sweeper's rows pass through the
    lanes, the lanes' sums through the neurons, and the neurons' errors come back as deltas.
    """

    def __init__(self, config: LayersConfig, contents: Network) -> None:
        self.config = config
        self._schedule, self._sweeper = Schedule(config), RowSweeper(config)
        self._values, self._lanes = ValueStore(config), Lanes(config, contents)
        self._neurons, self._deltas = Neurons(config), Deltas(config)
        super().__init__(
            {
                "network": In(ports.network_layout(config)),
                "transfer": In(ports.transfer_port(config)),
                "run": In(ports.run_port(config)),
                "sample": In(ports.sample_port(config)),
                "learning": In(ports.learning_port(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name in ("schedule", "sweeper", "values", "lanes", "neurons", "deltas"):
            m.submodules[name] = getattr(self, f"_{name}")
        starting = self._sequence(m)
        self._rows(m)
        self._forward(m, starting)
        self._outputs(m)
        self._backward(m)
        return m

    def _sequence(self, m: Module) -> Value:
        """A layer's sweep may begin before the last one's outputs are stored, by the cycles that
        it takes to read its values. Returns when its own turn at the neurons starts.
        """
        schedule, sweeper, stages = self._schedule, self._sweeper, RowStages(self.config)
        ending = sweeper.row.does.forward & sweeper.row.end
        ready = delayed(m, ending, stages.response - stages.operands, "end")[-1]
        m.d.sync += schedule.last_layer.eq(self.network.layers - 1)
        m.d.comb += [
            *alike(schedule, self.run, "start", "another"),
            schedule.learn.eq(self.learning.learn),
            schedule.sweeper_idle.eq(sweeper.idle),
            schedule.layer_ready.eq(ready),
            *alike(schedule, self._deltas, "answered", "needless"),
            sweeper.cancel.eq(self._deltas.needless),
            self.run.done.eq(schedule.done),
            *alike(sweeper, schedule, "request", "layer"),
            *alike(sweeper, self._deltas, "known", "any_known"),
            *joined(sweeper.sizes, self.network.sizes),
        ]
        return delayed(m, schedule.request.forward, stages.operands - 1, "starting")[-1]

    def _rows(self, m: Module) -> None:
        transfer, sweeper = self.transfer, self._sweeper
        m.d.comb += [
            *alike(sweeper, transfer, "fetch", "store", "address"),
            *(part.row.eq(sweeper.row) for part in (self._lanes, self._values, self._deltas)),
            *alike(self._lanes, transfer, "shift", "shift_in"),
            *alike(transfer, self._lanes, "shift_out", "busy"),
        ]

    def _forward(self, m: Module, starting: Value) -> None:
        schedule, values, lanes, neurons = self._schedule, self._values, self._lanes, self._neurons
        valid, value = (
            register(m, self.sample.valid, "taking"),
            register(m, self.sample.value, "taken"),
        )
        m.d.comb += [
            values.slot.eq(self.run.slot),
            values.start.eq(self.sample.start | starting & ~schedule.is_output),
            values.level.eq(Mux(starting, schedule.layer + 1, 0)),
            values.valid.eq(valid | neurons.response.hidden),
            values.value.eq(Mux(neurons.response.hidden, neurons.activation, value)),
            *joined(lanes.values, values.values),
            lanes.threshold.eq(self.network.synapse),
            *alike(neurons, schedule, "layer", "is_output"),
            neurons.start.eq(starting),
            neurons.loss.eq(self.learning.loss),
            neurons.relu.eq(self.network.activation),
            neurons.total.eq(lanes.total),
        ]

    def _outputs(self, m: Module) -> None:
        """Keep the targets of every sample, and the output sums of the last run."""
        config, sample, response = self.config, self.sample, self._neurons.response
        m.submodules.targets = targets = Ram(width=config.target_bits, depth=config.samples + 1)
        m.submodules.sums = sums = Ram(width=config.output_bits, depth=config.neurons)
        late = config.read_latency - 1
        m.d.comb += [
            targets.write.eq(sample.write_targets),
            targets.write_address.eq(self.run.slot),
            targets.write_data.eq(sample.targets),
            targets.read_address.eq(self.run.slot),
            self._neurons.targets.eq(delayed(m, targets.read_data, late, "targets")[-1]),
            sums.write.eq(response.output),
            sums.write_address.eq(response.place.neuron),
            sums.write_data.eq(response.sum),
            sums.read_address.eq(sample.output),
            sample.sum.eq(delayed(m, sums.read_data, late, "sum")[-1]),
        ]

    def _backward(self, m: Module) -> None:
        lanes, deltas = self._lanes, self._deltas
        m.d.comb += [
            *alike(deltas, self._neurons, "coming", "response", "gradient"),
            *(part.pop.eq(self._sweeper.pop) for part in (lanes, deltas)),
            deltas.forget.eq(self._schedule.request.forward),
            deltas.rate.eq(self.learning.rate),
            deltas.back.eq(lanes.back),
            lanes.delta.eq(deltas.delta),
            self.learning.response.eq(self._neurons.response),
            self.learning.saturated.eq(lanes.saturated),
        ]
