"""What `--load` decides. Builds go as far as elaboration."""

from pathlib import Path

import numpy as np
import pytest

from thresyn import Memory, PerceptronClassifier, PrototypeClassifier
from thresyn.boards.build import Build, prepare
from thresyn.boards.catalog import BOARDS
from thresyn.boards.timing import Domain

PATTERNS = np.eye(2, 8, dtype=bool)
PRESETS = BOARDS["icebreaker"].presets


def save_memory(rule="hebb", **options):
    memory = Memory(8, **options)
    memory.store(PATTERNS, rule)
    memory.save("saved.npz")


SAVES = {
    "binary": (save_memory, "default"),
    "graded": (lambda: save_memory(graded=True), "graded"),
    "prototypes": (lambda: save_memory("prototype"), "graded"),
    "perceptron": (
        lambda: PerceptronClassifier().fit(PATTERNS, [0, 1]).save("saved.npz"),
        "layers",
    ),
    "nearest": (lambda: PrototypeClassifier().fit(PATTERNS, [0, 1]).save("saved.npz"), "graded"),
}


@pytest.fixture
def designs(monkeypatch):
    """Those that were to be built, in place of building them."""
    asked = []

    def build(design, *, seed, may_slow):
        asked.append(design)
        (bitstream := Path("cached.bin")).touch()
        return Build(
            design=design,
            bitstream=bitstream,
            build_id=0,
            seed=seed,
            domains=[Domain("engine", 1, 0)],
            resources={},
        )

    monkeypatch.setattr("thresyn.cli.build.build", build)
    return asked


@pytest.mark.parametrize("kind", SAVES)
def test_the_file_chooses_the_preset(thresyn_cli, designs, kind):
    save, name = SAVES[kind]
    save()
    status, report, _ = thresyn_cli("build", "--board=icebreaker", "--load=saved.npz", "--json")
    (design,) = designs
    assert (status, design.config) == (0, PRESETS[name].config)
    assert design.clock_mhz == PRESETS[name].clock_mhz
    assert design.contents is not None
    assert Path(report["bitstream"]).stem == f"icebreaker-{name}".removesuffix("-default")


def test_a_graded_memory_is_in_the_elaborated_design(thresyn_cli, designs):
    save_memory(graded=True)
    for options in ("--load=saved.npz", "--preset=graded"):
        thresyn_cli("build", "--board=icebreaker", "--neurons=8", "--lanes=2", options)
    loaded, blank = (prepare(design)[0].files["thresyn.il"] for design in designs)
    assert designs[0].config == designs[1].config
    assert loaded != blank


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--board=icebreaker", "--preset=default"], "only binary states"),
        (["--board=icebreaker", "--engine=layers"], "Pass --engine array"),
        (["--board=icesugar"], "only binary states"),
    ],
)
def test_a_build_that_cannot_hold_the_file_is_refused(thresyn_cli, designs, options, message):
    save_memory(graded=True)
    status, _, error = thresyn_cli("build", "--load=saved.npz", *options)
    assert (status, designs) == (1, [])
    assert message in error
