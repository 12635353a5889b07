import numpy as np
import pytest

from thresyn import Memory


@pytest.mark.parametrize("seed", range(4))
def test_the_weakest_pattern_is_named(seed):
    """Two patterns a few bits apart share a basin, which the mean over all of them hides."""
    patterns = np.random.default_rng(seed).random((24, 100)) < 0.5
    patterns[7] = patterns[3] ^ (np.arange(100) < 3)
    memory = Memory(100)
    report = memory.store(patterns)
    shares = memory.trials(report.survives, 200, seed=9).recalled / 200
    named = shares[memory.names.index(report.weakest)]
    assert named <= shares.min() + 0.15 < report.recall[report.survives]
    assert report.weakest_recall == pytest.approx(named, abs=0.2)
    assert f"The weakest is {report.weakest}, at {report.weakest_recall:.0%}." in str(report)
