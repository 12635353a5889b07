"""The search for the smallest sum, on trees deeper than the whole array's tests can afford."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from thresyn.hdl.array.lanes.searcher import LEAD, Searcher
from thresyn.hdl.lib.picker import radices
from thresyn.model.array.config import ArrayConfig


@pytest.mark.parametrize(
    ("neurons", "lanes", "cycles"), [(3, 1, 8), (12, 12, 17), (40, 14, 32), (110, 110, 25)]
)
def test_the_first_of_the_least_wins_among_the_committed(neurons, lanes, cycles):
    config = ArrayConfig(neurons=neurons, inputs=2, lanes=lanes, prototypes_only=True)
    searcher, hold, rng = Searcher(config), radices(lanes)[0], np.random.default_rng(lanes)

    async def search(context, sums, last):
        for cycle in range(100):
            fold, phase = divmod(cycle, hold)
            row = {"valid": phase == 0 and fold < config.folds, "graded": {"search": 1}}
            if row["valid"]:
                row |= {"fold": fold, "banks": [{"own_lane": last - fold * lanes}]}
            context.set(searcher.row, row)
            fold, phase = divmod(cycle - LEAD, hold)
            if phase == 0 and 0 <= fold < config.folds:
                for port, value in zip(searcher.sums, sums[fold].tolist(), strict=True):
                    context.set(port, value)
            if context.get(searcher.findings.found):
                return (
                    context.get(searcher.findings.winner),
                    context.get(searcher.findings.sum),
                    cycle,
                )
            await context.tick()

    async def bench(context):
        for last in [0, neurons - 1, *rng.integers(neurons, size=12).tolist()]:
            sums = rng.integers(1, rng.choice([3, 500]), config.folds * lanes)
            sums[last + 1 :] = 0
            held = sums[: last + 1]
            found = await search(context, sums.reshape(-1, lanes), last)
            assert found == (held.argmin(), held.min(), cycles)
            await context.tick()

    simulator = Simulator(searcher)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
