"""The unit for levels: the scanner and the readout, joined."""

import numpy as np
from amaranth.hdl import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import lane_request
from thresyn.hdl.array.lanes.searcher import findings
from thresyn.hdl.array.units.jobs import index_shape, job_layout
from thresyn.hdl.array.units.packer import packer_port
from thresyn.hdl.array.units.readout import Readout
from thresyn.hdl.array.units.scanner import Scanner
from thresyn.hdl.lib.connections import alike
from thresyn.hdl.lib.dispatcher import command_port
from thresyn.hdl.lib.pipeline import lookup
from thresyn.hdl.lib.streams import view
from thresyn.model.array.commands import GRADED_HEBB, GRADED_RECALL
from thresyn.model.array.config import WORKING_SLOTS, ArrayConfig
from thresyn.model.array.interface import Contents


def levels_port(config: ArrayConfig) -> wiring.Signature:
    """Hold `start` and `job` until `done`. `last` is the last input in use."""
    return wiring.Signature(
        {
            "start": Out(1),
            "job": Out(job_layout(config)),
            "done": In(1),
            "last": In(index_shape(config)),
            "changed": In(range(config.max_size + 1)),
            "findings": In(findings(config)),
        }
    )


class LevelUnit(wiring.Component):
    """Takes the form of the synapse from the command's header, and its gain or rate from the
    command's parameter. All commands that have them have them in the same bits.
    """

    def __init__(self, config: ArrayConfig, contents: Contents | None) -> None:
        self.config, self.init = config, []
        if contents is not None and contents.rule == "graded hebb":
            padding = [(WORKING_SLOTS, 0), (0, config.slot_levels - len(contents.weights))]
            codes = np.pad(contents.patterns, padding) % 2**config.threshold_bits
            self.init = codes.ravel().tolist()
        super().__init__(
            {
                "jobs": In(levels_port(config)),
                "port": Out(command_port(config)),
                "lanes": Out(lane_request(config)),
                "packer": Out(packer_port(config)),
                "findings": In(findings(config)),
                "idle": In(1),
                "free": In(config.neurons),
                "last": In(range(config.inputs)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, port = self.jobs, self.port
        m.submodules.scanner = scanner = Scanner(self.config, self.init)
        m.submodules.readout = readout = Readout(self.config)
        wiring.connect(m, scanner.lanes, wiring.flipped(self.lanes))
        wiring.connect(m, scanner.packer, wiring.flipped(self.packer))
        wiring.connect(m, wiring.flipped(self.findings), readout.findings)
        wiring.connect(m, wiring.flipped(self.findings), wiring.flipped(jobs.findings))
        literal = view(GRADED_RECALL.header, port.header).literal
        gain = view(GRADED_RECALL.parameters[0], port.parameter).gain
        m.d.comb += [
            scanner.start.eq(jobs.start),
            scanner.asked.eq(jobs.job),
            scanner.idle.eq(self.idle),
            scanner.literal.eq(literal),
            scanner.rate.eq(view(GRADED_HEBB.parameters[0], port.parameter).rate),
            scanner.read_out.eq(readout.finished | self.findings.found),
            *alike(scanner, readout, "look", "put", "put_index", "put_level"),
            *alike(readout, scanner, "job", "begun", "level"),
            readout.literal.eq(literal),
            readout.factor.eq(Mux(scanner.job.whole, self.config.max_code + 1, gain)),
            readout.last_neuron.eq(self.last),
            jobs.done.eq(scanner.done),
            jobs.last.eq(self.last),
            jobs.changed.eq(readout.changed),
        ]
        if not self.config.prototypes_only:
            m.d.comb += readout.free.eq(lookup(m, self.free, readout.look, "free"))
        return m
