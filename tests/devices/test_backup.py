"""Backup files, with models in place of boards."""

from pathlib import Path

import numpy as np
import pytest

from thresyn import InputError, Memory
from thresyn.devices import backup, hil
from thresyn.devices.array import blank_memory
from thresyn.model.array.config import ArrayConfig
from thresyn.model.engines import model_for
from thresyn.model.layers.config import LayersConfig

RELEASED = Path(__file__).parent.parent / "data/released"
"""Saved by version 0.1.0, from builds unlike those below."""


@pytest.fixture(autouse=True)
def state_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(backup, "_made", {})


def restored(name, config):
    device = model_for(config)
    assert hil.restore(device, *backup.read_backup(RELEASED / f"backup-{name}.npz")).failure is None
    return device.snapshot()


@pytest.mark.parametrize("name", ["perceptron", "prototypes"])
def test_a_released_backup_of_an_array_restores_onto_another_build(name):
    held = restored(name, ArrayConfig(neurons=12, patterns=2, graded=True))
    saved = np.load(RELEASED / f"memory-{name}.npz")
    assert np.array_equal(held.weights, saved["weights"])
    assert np.array_equal(held.patterns, saved["patterns"])
    assert held.rule == Memory.load(RELEASED / f"memory-{name}.npz").rule


def test_a_released_backup_of_a_network_restores_onto_another_build():
    held = restored("layers", LayersConfig(inputs=3, neurons=2, lanes=2))
    assert held.sizes.tolist() == [3, 2, 1]
    assert held.weights.tolist() == [*range(-36, 36, 9), 5, -70, 300]
    assert held.activation == "sigmoid"


def test_a_backup_of_version_2_names_its_activation():
    held, _ = backup.read_backup(RELEASED.parent / "version-2/backup-layers.npz")
    assert (held.activation, held.weights.tolist()) == ("relu", [1, 2, 3, -4])


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("perceptron", ArrayConfig(neurons=11), "holds 11"),
        ("perceptron", ArrayConfig(neurons=12, threshold_bits=9), "8-bit"),
        ("perceptron", LayersConfig(), "not for the layers engine"),
        ("prototypes", ArrayConfig(neurons=12), "only binary"),
        ("layers", LayersConfig(inputs=2), "3 inputs"),
        ("layers", LayersConfig(weight_fraction=10), "this build has"),
    ],
)
def test_a_build_that_cannot_hold_it_is_refused(name, config, message):
    with pytest.raises(InputError, match=message):
        restored(name, config)


@pytest.mark.parametrize("name", ["perceptron", "prototypes", "layers"])
@pytest.mark.parametrize("change", [lambda w: w[:-1], lambda w: w * 10**4, lambda w: w / 2])
def test_a_damaged_backup_is_refused(name, change, tmp_path):
    arrays = dict(np.load(RELEASED / f"backup-{name}.npz"))
    np.savez(tmp_path / "bad.npz", **arrays | {"weights": change(arrays["weights"])})
    with pytest.raises(InputError, match="is damaged"):
        backup.read_backup(tmp_path / "bad.npz")


def test_backups_are_bounded_and_a_loop_spares_the_older_ones(monkeypatch):
    def add(board):
        return backup.add_backup(board, ArrayConfig(neurons=2), blank_memory(2, 8))

    monkeypatch.setattr(backup, "MOST_BACKUPS", 12)
    older, loop = add("one"), [add("other") for _ in range(30)]
    assert backup.oldest_first("backups") == [older, loop[0], *loop[-9:]]
    later = [add(str(number)) for number in range(12)]
    assert backup.oldest_first("backups") == later
