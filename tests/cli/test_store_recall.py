from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from thresyn import Memory
from thresyn.drawing import as_grid, as_image
from thresyn.io.patterns import read_patterns
from thresyn.letters import LETTERS, NAMES
from thresyn.sheets import CHANGED, WRONG


@pytest.fixture
def cli(thresyn_cli):
    """In a folder with the letters as pictures, and T and H stored in m.npz."""
    Path("letters").mkdir()
    for name, letter in zip(NAMES, LETTERS, strict=True):
        as_image(letter).save(f"letters/{name}.png")
    assert thresyn_cli("store", "letters/T.png", "letters/H.png", "-o", "m.npz")[0] == 0
    return thresyn_cli


def test_a_second_store_adds_what_is_new(cli):
    _, data, _ = cli("store", "letters", "-o", "m.npz", "--json")
    assert (data["patterns"], data["neurons"], data["added"]) == (7, 100, 5)
    _, text, _ = cli("store", "letters", "-o", "m.npz")
    assert "Added 0 patterns to the 7" in text
    _, data, _ = cli("recall", "m.npz", "letters", "--noise", "10%", "--json")
    assert data["flips"] == 10
    assert [r["match"] for r in data["results"]] == [f"{name}.png" for name in sorted(NAMES)]
    _, text, _ = cli("store", "letters/Y.png", "-o", "m.npz", "--replace")
    assert "1 pattern " in text
    assert Memory.load("m.npz").names == ("Y.png",)


def test_recall_says_when_nothing_matches(cli):
    _, text, _ = cli("recall", "m.npz", "letters/T.png", "--invert")
    assert "matches no stored pattern, but is the inverse of T.png" in text
    assert "0 of 1 probe ended" in text


@pytest.mark.parametrize("output", ["t.png", "t.pbm", "t.txt", "t.npy", "folder"])
def test_results_read_back(cli, output):
    assert cli("recall", "m.npz", "letters/T.png", "--flips=12", "-o", output)[0] == 0
    np.testing.assert_array_equal(read_patterns([output]).bits, [LETTERS[0].ravel()])


def test_prototypes_keep_grey_and_grow(cli):
    greys = np.random.default_rng(0).random((5, 2, 2))
    np.save("a.npy", greys[:2])
    np.save("b.npy", greys[1:])
    assert cli("store", "a.npy", "-o", "p.npz", "--rule=prototype", "--graded")[0] == 0
    assert cli("store", "b.npy", "-o", "p.npz", "--json")[1]["patterns"] == 5
    _, data, _ = cli("recall", "p.npz", "b.npy", "-o", "out.npy", "--json")
    assert [r["match"] for r in data["results"]] == ["a.npy (2)", *(f"b.npy ({n})" for n in "234")]
    np.testing.assert_allclose(np.load("out.npy"), greys[1:], atol=1 / 500)


def test_a_graded_memory_fills_in_what_is_unknown(cli):
    assert cli("store", "letters", "-o", "g.npz", "--graded")[0] == 0
    rows = as_grid(LETTERS[2]).splitlines()
    Path("half.txt").write_text("\n".join(rows[:6] + ["?" * 10] * 4))
    assert "half.txt: matches R.png" in cli("recall", "g.npz", "half.txt", "--animation=a.gif")[1]


def test_sheet_and_animation(cli):
    options = ["--flips=6", "--order=sequential", "--sheet=s.png", "--animation=a.gif"]
    assert cli("recall", "m.npz", "letters/T.png", *options)[0] == 0
    with Image.open("a.gif") as animation, Image.open("s.png") as sheet:
        assert animation.n_frames == 1 + 6 + 1
        assert animation.size == sheet.size >= (1500, 600)
        pixels = np.asarray(sheet)[48:528]
    original, probe, result = (
        pixels[:, x : x + 480].reshape(10, 48, 10, 48) for x in (16, 512, 1008)
    )
    spoiled = (probe == WRONG).any(axis=(1, 3))
    assert spoiled.sum() == 6
    assert np.array_equal((result == CHANGED).any(axis=(1, 3)), spoiled)
    for picture in (original, result):
        assert np.array_equal(picture[:, 24, :, 24] == 0, LETTERS[0])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("store letters/T.png -o letters/T.png --replace", "it is one of the inputs"),
        ("store letters -o letters/T.png --replace", "it is one of the inputs"),
        ("store letters/H.png -o letters/T.png", "pass --replace"),
        ("store letters -o m.npz --size 8", "--size is 8x8, but the memory's patterns are 10x10"),
        ("store letters -o m.npz --rule hebb", "was made with --rule perceptron"),
        ("store many.npy -o m.npz --replace", "pass --no-strict"),
        ("store nothing.png -o m.npz", "nothing.png: No such file"),
        ("recall m.npz letters/T.png -o letters/T.png", "it is one of the inputs"),
        ("recall m.npz letters --sheet letters/T.png", "it is one of the inputs"),
        ("recall m.npz letters -o one.png", "Give --output a folder"),
        ("recall m.npz many.npy", "but the memory's patterns are 10x10"),
        ("recall letters/T.png letters", "is not a thresyn memory"),
    ],
)
def test_refusals_lose_nothing(cli, command, message):
    np.save("many.npy", np.eye(8, dtype=bool)[[0, 1, 2]] ^ np.arange(8) % 2)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    status, _, errors = cli(*command.split())
    assert (status, message in errors) == (1, True), errors
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


def test_an_interrupted_store_leaves_the_old_file(cli, interrupt_saving):
    before = Path("m.npz").read_bytes()
    interrupt_saving()
    assert cli("store", "letters", "-o", "m.npz")[0] == 130
    assert Path("m.npz").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["letters", "m.npz"]
