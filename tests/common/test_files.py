import io
import json
import zipfile

import numpy as np
import pytest

from thresyn import BackpropClassifier, InputError, Memory, load_classifier


def test_an_array_of_an_impossible_shape_is_damage(tmp_path):
    header = io.BytesIO()
    layout = {"descr": "<i4", "fortran_order": False, "shape": (10**20,)}
    np.lib.format.write_array_header_1_0(header, layout)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("weights.npy", header.getvalue())
    with pytest.raises(InputError, match="damaged"):
        Memory.load(tmp_path / "huge.npz")


def test_an_infinite_count_is_damage(tmp_path):
    path = tmp_path / "network.npz"
    BackpropClassifier(passes=1).fit([[0], [1]], [0, 1]).save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    facts = json.loads(arrays["header"].tobytes()) | {"passes": float("inf")}
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(facts).encode(), np.uint8)})
    with pytest.raises(InputError, match="damaged"):
        load_classifier(path)
