"""Adding a few patterns to many."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from thresyn import Memory, StoreError
from thresyn.model.array.graded_device import GradedModel


def bits(count, size, seed=0):
    return np.random.default_rng(seed).random((count, size)) < 0.5


def test_adding_a_prototype_matches_as_often_however_many_are_held(monkeypatch):
    patterns, probes, match = bits(401, 256), {}, GradedModel.match
    monkeypatch.setattr(GradedModel, "read_prototypes", None)
    for held in (40, 400):
        memory, counts = Memory(401, inputs=256), probes.setdefault(held, [])
        memory.store(patterns[:held], "prototype")

        def counting(device, rows, free, counts=counts):
            counts.append(len(rows))
            return match(device, rows, free)

        with monkeypatch.context() as patch:
            patch.setattr(GradedModel, "match", counting)
            report = memory.store(patterns[held], "prototype")
        assert (report.stable, report.sampled, set(report.probes.values())) == (held + 1, 32, {32})
        assert "from 32 of the patterns" in str(report)
    assert probes[40] == probes[400]


def test_the_perceptron_rule_resumes_alike_after_loading(tmp_path):
    digits, memory = load_digits().data[:16] > 7, Memory(64)
    memory.store(digits[:15])
    memory.save(tmp_path / "m.npz")
    loaded = Memory.load(tmp_path / "m.npz")
    report = memory.store(digits[15])
    assert loaded.store(digits[15]) == report
    assert report.passes < Memory(64).store(digits).passes


def test_strict_still_tries_every_earlier_pattern():
    patterns, memory = bits(60, 64), Memory(64)
    memory.store(patterns[:32])
    with pytest.raises(StoreError, match="`rule=prototype`"):
        for pattern in patterns[32:]:
            report = memory.store(pattern)
            assert report.probes[1] % report.patterns == 0
    assert memory.trials(1, 20, seed=1).recalled.mean() / 20 > 0.85
