"""Exports the two engines, and writes the data that the firmware works on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits

from thresyn import BackpropClassifier, Memory
from thresyn.export.package import export, export_contents
from thresyn.letters import LETTERS, NAMES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.layers.config import LayersConfig
from thresyn.preload import read_preload

HIDDEN = 16
UNSEEN = 48
"""The last digits of the table. They go into the firmware, and not into the training."""

MEMORY = ArrayConfig(neurons=LETTERS[0].size, lanes=20, patterns=8)
NETWORK = LayersConfig(
    inputs=64,
    neurons=HIDDEN,
    outputs=10,
    layers=2,
    lanes=4,
    sample_rows=64,
    threshold_synapses=False,
)


def export_engines(folder: Path) -> None:
    """The memory starts blank. The network is trained here, and the firmware loads it."""
    folder.mkdir(parents=True, exist_ok=True)
    Memory(MEMORY.neurons, shape=LETTERS[0].shape).save(folder / "blank.npz")
    blank = read_preload(folder / "blank.npz")
    export(MEMORY, folder, bus="wishbone", name="memory", preload=blank, bench="none")

    pixels, labels = load_digits(return_X_y=True)
    classifier = BackpropClassifier(HIDDEN, passes=10).fit(pixels[:-UNSEEN], labels[:-UNSEEN])
    classifier.save(folder / "digits.npz")
    files = export(NETWORK, folder, bus="wishbone", name="network", bench="none")
    trained = read_preload(folder / "digits.npz")
    export_contents(trained, files["description"], folder, name="digits")

    hidden_weights, output_weights = classifier.network_.layers
    tables = [
        f'static const char letter_names[] = "{NAMES}";',
        _table("unsigned char letters", LETTERS.reshape(len(LETTERS), -1)),
        _table("unsigned char digits", pixels[-UNSEEN:]),
        _table("unsigned char digit_labels", labels[-UNSEEN:]),
        _table("int16_t hidden_weights", hidden_weights),
        _table("int16_t output_weights", output_weights),
    ]
    (folder / "data.h").write_text("\n".join(["#include <stdint.h>", *tables, ""]))


def _table(declaration: str, values: NDArray) -> str:
    shape = "".join(f"[{length}]" for length in values.shape)
    braces = str(values.astype(np.int64).tolist()).replace("[", "{").replace("]", "}")
    return f"static const {declaration}{shape} = {braces};"
