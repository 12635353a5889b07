"""Runs the firmware on the simulated system, and reads its console as a user would."""

import ctypes
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from thresyn import BackpropClassifier, Memory
from thresyn.letters import LETTERS

ROOT = Path(__file__).parents[2]
SHADES = "  ..::--++**##@@@"


def soc(*arguments):
    command = [sys.executable, "-m", "examples.soc", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def drawn(console, title, side):
    """The characters of all the pictures under each such title, a row for each picture."""
    found = re.findall(rf"{title}.*:\n((?:.*\n){{{side}}})", console)
    blocks = [np.array([list(line + " ") for line in block.splitlines()]) for block in found]
    pictures = [block.reshape(side, -1, side + 1)[..., :-1].swapaxes(0, 1) for block in blocks]
    return np.concatenate(pictures).reshape(-1, side * side)


def test_the_firmware_learns_recalls_and_classifies_as_python_does(tmp_path):
    done = soc("simulate", f"-o{tmp_path}", "--keys=rc")
    assert done.returncode == 0, done.stdout + done.stderr
    console, memory = done.stdout, Memory(100)

    report = memory.store(LETTERS)
    weights = np.rint((0.5 - memory.thresholds) * 254).astype(int)
    checksum = 0
    for weight in weights.T.ravel().tolist():
        checksum = (31 * checksum + weight) % 2**32
    assert f"Learned THRESYN in {report.passes} passes" in console
    assert f"checksum is {checksum % 10**6:,}." in console

    probes, states = (drawn(console, title, 10) == "#" for title in ("flipped", "Recalled"))
    assert (probes != np.tile(LETTERS.reshape(7, -1), (2, 1))).sum(axis=1).tolist() == [15] * 14
    assert states.tolist() == memory.recall(probes).states.tolist()

    unseen, classifier = load_digits().data[-48:], BackpropClassifier.load(tmp_path / "digits.npz")
    shown = np.array(list(SHADES))[unseen[:16].astype(int)]
    assert drawn(console, "Digits", 8).tolist() == shown.tolist()
    answers = " ".join(re.findall(r"^([ \d]+)\nClassified", console, re.MULTILINE))
    assert [*map(int, answers.split())] == classifier.predict(unseen[:16]).tolist()

    # The software that the engines are compared with is too slow to simulate here.
    source = ROOT / "examples/soc/firmware/in_software.c"
    library = tmp_path / "software.so"
    subprocess.run(
        ["cc", "-O1", "-shared", "-fPIC", f"-I{tmp_path}", source, "-o", library], check=True
    )
    jobs = (ctypes.c_void_p * 4).in_dll(ctypes.CDLL(library), "in_software")
    learn, _, recall, classify = (
        ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(job) for job in jobs
    )
    assert learn(None) == report.passes
    noise = np.random.default_rng(0).random((50, 100)) < 0.5
    for probe in np.vstack([probes, noise]):
        expected, pixels = memory.recall(probe), probe.astype(np.uint8)
        assert (recall(pixels.ctypes), pixels.tolist()) == (
            expected.settled,
            expected.states.tolist(),
        )
    in_software = [classify(pixels.ctypes) for pixels in unseen.astype(np.int32)]
    assert in_software == classifier.predict(unseen).tolist()


def test_a_key_that_the_firmware_lacks_is_refused(tmp_path):
    done = soc("simulate", f"-o{tmp_path}", "--keys=x")
    assert (done.returncode, done.stderr) == (
        1,
        "error: The firmware has no key 'x'. It has: r, c, s.\n",
    )
