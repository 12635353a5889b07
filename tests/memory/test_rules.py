"""The API offers what the command set has, and nothing else."""

import numpy as np
import pytest

from thresyn import InputError, Memory
from thresyn.memory.rules import RULES
from thresyn.model.array import commands

PATTERNS = np.random.default_rng(0).random((3, 32)) < 0.5


def test_the_table_has_each_of_the_command_sets_rules():
    held_as = {name for rule in RULES.values() for name in (rule.on_bits, rule.on_levels) if name}
    assert {"none", *held_as} == set(commands.RULES)


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_is_saved_and_recalls_in_every_order(rule, graded, tmp_path):
    memory = Memory(32, graded=graded)
    memory.store(PATTERNS, rule)
    memory.save(tmp_path / "m.npz")
    memory = Memory.load(tmp_path / "m.npz")
    assert memory.rule == rule
    for order in commands.ORDERS:
        assert np.array_equal(memory.recall(PATTERNS, order=order).states > 0.5, PATTERNS)
    with pytest.raises(InputError, match=f"one of {', '.join(commands.ORDERS)}, not"):
        memory.recall(PATTERNS, order="random")


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_a_pattern_that_is_held_is_skipped(rule, graded):
    once, twice = Memory(32, graded=graded), Memory(32, graded=graded)
    once.store(PATTERNS[:2], rule)
    once.store(PATTERNS[2], rule)
    assert twice.store(PATTERNS[[0, 0, 1]], rule).skipped == ("pattern 0",)
    report = twice.store(2 * PATTERNS[[1, 2]] - 1, rule, names=["again", "new"])
    assert (report.patterns, str(report).splitlines()[-1]) == (3, "Stored already: again.")
    assert twice.store(PATTERNS, rule).passes == 0
    assert twice.names == ("pattern 0", "pattern 1", "new")
    assert np.array_equal(twice.thresholds, once.thresholds)
