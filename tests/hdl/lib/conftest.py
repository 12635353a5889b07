import pytest
from amaranth.hdl import Fragment
from amaranth.sim import Simulator

from thresyn.sim.faults import StrictPlatform

STRICT = StrictPlatform(checks_states=True)


@pytest.fixture
def trace():
    """Sets `inputs` to one of `rows` in each cycle. Gives the value of `output` in each."""

    def run(design, inputs, rows, output, platform=STRICT):
        seen = []

        async def bench(ctx):
            for row in rows:
                for signal, value in zip(inputs, row, strict=True):
                    ctx.set(signal, value)
                seen.append(ctx.get(output))
                await ctx.tick()

        simulator = Simulator(Fragment.get(design, platform))
        simulator.add_clock(1e-6)
        simulator.add_testbench(bench)
        simulator.run()
        return seen

    return run
