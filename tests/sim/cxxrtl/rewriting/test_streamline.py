"""The rewritten C++ against Amaranth's own simulator, on designs made to be awkward."""

import numpy as np
import pytest
from amaranth.hdl import Assert, Cat, ClockDomain, ClockSignal, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from thresyn import DeviceError
from thresyn.common.tools import run_yosys
from thresyn.drivers.engines import driver_for
from thresyn.hdl.engines import core_for
from thresyn.hdl.netlist import to_rtlil
from thresyn.model.array.config import ArrayConfig
from thresyn.model.engines import model_for
from thresyn.model.layers.config import LayersConfig
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands
from thresyn.sim.cxxrtl.compile import SCRIPT
from thresyn.sim.cxxrtl.compiled import CompiledCore
from thresyn.sim.cxxrtl.rewriting.streamline import streamline

BITS = 37
"""So that lanes' values cross words, each at a different place."""
COMMANDS = np.random.default_rng(0).integers(2**32, size=300, dtype=np.uint32)


class Lane(wiring.Component):
    taken: In(BITS)
    choice: In(1)
    held: Out(BITS)

    def __init__(self, number):
        self.number = number
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        contents = [self.number % 2 * (2**BITS - 1 - row) for row in range(3)]
        m.submodules.memory = memory = Memory(shape=BITS, depth=3, init=contents)
        reader, writer = memory.read_port(), memory.write_port()
        total, mixed = Signal(BITS, init=self.number, reset_less=True), Signal(BITS)
        m.d.comb += [
            reader.addr.eq(self.taken[:2] % 3),
            writer.addr.eq(self.taken[5:7] % 3),
            writer.data.eq(total),
            writer.en.eq(self.taken[9]),
            mixed[:20].eq(Mux(self.choice, total[17:], ~total[:20])),
            mixed[20:].eq(total[3:] - self.taken[20:]),
            self.held.eq(total),
        ]
        m.d.sync += total.eq(mixed + reader.data + self.taken)
        return m


class Scrambler(wiring.Component):
    """Gives a word for each word, in which a mistake in any bit of any lane soon shows.

    `twist` adds what cannot be rewritten: a word that depends on its own other bits ("ripple"), a
    second "clock", or an "assert" that fails when a command is zero.
    """

    command: In(stream.Signature(32))
    result: Out(stream.Signature(33))

    def __init__(self, lanes, twist=None):
        self.lanes, self.twist = lanes, twist
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        lanes = [Lane(number) for number in range(self.lanes)]
        wide, signs = Signal(BITS * self.lanes), Signal(self.lanes)
        for number, lane in enumerate(lanes):
            m.submodules[f"lane_{number}"] = lane
            m.d.comb += [
                lane.taken.eq(wide.word_select(number, BITS)),
                lane.choice.eq(signs[number]),
            ]
        m.d.sync += [
            wide.eq(Cat(self.command.payload, *(lane.held for lane in lanes))),
            signs.eq(Cat(lane.held[-1] for lane in reversed(lanes))),
        ]
        word = Signal(32)
        m.d.comb += word.eq(lanes[-1].held[:32] ^ lanes[-1].held[32:] ^ signs)
        if self.twist == "ripple":
            word, before = Signal(32), word
            m.d.comb += word.eq(before ^ Cat(0, word[:-1]))
        elif self.twist == "clock":
            m.domains.falling = falling = ClockDomain(clk_edge="neg", reset_less=True, local=True)
            m.d.comb += falling.clk.eq(ClockSignal())
            late = Signal(32)
            m.d.falling += late.eq(wide[:32])
            m.d.sync += wide[32:64].eq(late)
        elif self.twist == "assert":
            m.d.sync += Assert(self.command.payload != 0, "A command is zero.")
        m.d.comb += [
            self.command.ready.eq(1),
            self.result.valid.eq(1),
            self.result.payload.eq(word),
        ]
        return m


def under_amaranth(design):
    words = []

    async def bench(context):
        for command in COMMANDS.tolist():
            context.set(design.command.payload, command)
            words.append(context.get(design.result.payload))
            await context.tick()

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return words


def streamlined(design, folder):
    (folder / "design.il").write_text(to_rtlil(design))
    run_yosys(SCRIPT, folder)
    return streamline((folder / "design.cc").read_text())


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """Builds a `Scrambler` from its arguments, in a cache that no edit to this file can outlive."""
    monkeypatch.setenv("THRESYN_CACHE", str(tmp_path))
    monkeypatch.setattr("thresyn.sim.cxxrtl.compiled.core_for", lambda size, _: Scrambler(*size))
    return lambda *size: CompiledCore(size)


def test_two_designs_in_one_process_each_agree_with_amaranth(compiled):
    for lanes, core in {lanes: compiled(lanes) for lanes in (5, 35)}.items():
        words = core.exchange(COMMANDS, 1, once=True, patience=1).ravel().tolist()
        assert words == under_amaranth(Scrambler(lanes))
        assert len(set(words)) > 250


@pytest.mark.parametrize("twist", ["ripple", "clock", "assert"])
def test_what_cannot_be_rewritten_takes_the_plain_path_and_agrees_too(compiled, tmp_path, twist):
    assert "ONE_PASS" not in streamlined(Scrambler(2, twist), tmp_path)
    core = compiled(2, twist)
    words = core.exchange(COMMANDS, 1, once=True, patience=1).ravel().tolist()
    assert words == under_amaranth(Scrambler(2, twist))
    if twist == "assert":
        with pytest.raises(DeviceError, match=r"assertion.*A command is zero"):
            core.exchange(COMMANDS * 0, 1, once=True, patience=1)


@pytest.mark.parametrize(
    "config",
    [ArrayConfig(neurons=6, lanes=3, trials=True), LayersConfig(inputs=4, neurons=4, lanes=3)],
    ids=["array", "layers"],
)
def test_each_engine_is_rewritten_and_matches_the_plain_path(config, tmp_path, monkeypatch):
    assert "ONE_PASS" in streamlined(core_for(config), tmp_path)
    monkeypatch.delenv("THRESYN_PLAIN_CXXRTL", raising=False)
    rewritten = CompiledCore(config)
    monkeypatch.setenv("THRESYN_PLAIN_CXXRTL", "1")
    monkeypatch.delattr("thresyn.sim.cxxrtl.compile.streamline")
    plain, exchange = CompiledCore(config), rewritten.exchange
    assert plain._library._name != rewritten._library._name

    def on_both(*arguments, **options):
        replies = exchange(*arguments, **options)
        assert (replies == plain.exchange(*arguments, **options)).all()  # Cycle counts too.
        return replies

    rewritten.exchange = on_both
    scoreboard = Scoreboard(driver_for(config, rewritten), model_for(config))
    random_commands(scoreboard, np.random.default_rng(0), 60)
    assert scoreboard.values > 100


def test_more_lanes_add_no_logic_to_compile(tmp_path):
    few, many = (streamlined(Scrambler(lanes), tmp_path).count("add_uu") for lanes in (4, 40))
    assert few == many > 0
