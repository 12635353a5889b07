"""Unknown pixels, the count of right recalls, forgetting, and a board's own memory."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from thresyn import Memory
from thresyn.cli.pairing import named_after
from thresyn.drawing import HIDDEN, as_grid, as_image
from thresyn.letters import LETTERS, NAMES

R = LETTERS[2]
BOTTOM = np.arange(100).reshape(10, 10) >= 50
KINDS = ["", "--graded", "--rule=prototype", "--rule=prototype --graded"]


@pytest.fixture
def cli(thresyn_cli):
    """In a folder with the letters as pictures, which m.npz holds."""
    Path("letters").mkdir()
    for name, letter in zip(NAMES, LETTERS, strict=True):
        as_image(letter).save(f"letters/{name}.png")
    assert thresyn_cli("store", "letters", "-o", "m.npz")[0] == 0
    return thresyn_cli


def recall(cli, *arguments):
    status, data, errors = cli("recall", *arguments, "--json")
    assert status == 0, errors
    return data


def hidden_in_sheet(cli, *arguments):
    """The pixels of the one probe that its sheet draws as hidden."""
    recall(cli, "m.npz", *arguments, "--sheet=s.png")
    with Image.open("s.png") as sheet:
        return (np.asarray(sheet.convert("RGB"))[72:528:48, -968:-512:48] == HIDDEN).all(axis=2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_question_mark_is_unknown_in_every_kind_of_memory(cli, kind):
    assert cli("store", "letters", "-o", "m.npz", "--replace", *kind.split())[0] == 0
    Path("half.txt").write_text("\n".join(as_grid(R).splitlines()[:5] + ["?" * 10] * 5))
    (result,) = recall(cli, "m.npz", "half.txt")["results"]
    assert (result["match"], result["distance"], result["hidden"]) == ("R.png", 0, 50)
    assert (result["expected"], result["right"]) == ("R.png", True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_stored_patterns_are_the_probes_when_no_file_is(cli, kind):
    assert cli("store", "letters", "-o", "m.npz", "--replace", *kind.split())[0] == 0
    data = recall(cli, "m.npz", "--hide", "bottom", "--noise", "4%")
    assert (data["paired"], data["right"], data["flips"]) == (7, 7, 2)
    assert len(recall(cli, "m.npz", "--first=2")["results"]) == 2


def test_mid_grey_is_unknown_in_a_graded_probe(cli):
    assert cli("store", "letters", "-o", "g.npz", "--graded")[0] == 0
    Image.fromarray(np.uint8(np.where(BOTTOM, 128, np.where(R, 0, 255)))).save("grey.png")
    (result,) = recall(cli, "g.npz", "grey.png", "--hold")["results"]
    assert (result["match"], result["hidden"]) == ("R.png", 50)


def test_each_part_hides_its_pixels(cli):
    box = np.zeros((10, 10), bool)
    box[1:4, 5:7] = True
    as_image(box).save("mask.png")
    Path("mask.txt").write_text(as_grid(box).replace("#", "?"))
    parts = {"bottom": BOTTOM, "Top": ~BOTTOM, "right": BOTTOM.T, "left": ~BOTTOM.T}
    for part, pixels in (parts | dict.fromkeys(["2x3+5+1", "mask.png", "mask.txt"], box)).items():
        assert (hidden_in_sheet(cli, "--hide", part, "letters/R.png") == pixels).all(), part
    both = hidden_in_sheet(cli, "letters/R.png", "--hide=bottom", "--hide=mask.png")
    assert (both == BOTTOM | box).all()
    first, second = (hidden_in_sheet(cli, "--first=1", "--hide=30%", f"--seed={n}") for n in (1, 2))
    assert first.sum() == second.sum() == 30 > (first & second).sum()


def test_transparent_pixels_and_a_mask_as_large_as_the_probe(cli):
    picture = as_image(R, scale=4)
    picture.putalpha(as_image(BOTTOM, scale=4))
    picture.save("torn.png")
    as_image(BOTTOM.T, scale=4).save("mask.png")
    assert (hidden_in_sheet(cli, "torn.png", "--hide=transparent") == BOTTOM).all()
    assert (hidden_in_sheet(cli, "torn.png", "--hide=mask.png") == BOTTOM.T).all()


def test_what_is_hidden_has_no_say_in_the_contrast(cli):
    Image.fromarray(np.uint8(np.where(BOTTOM, 0, np.where(R, 170, 255)))).save("blot.png")
    assert recall(cli, "m.npz", "blot.png", "--hide=bottom")["results"][0]["match"] == "R.png"


def test_holding_keeps_the_noise_in_the_known_pixels(cli):
    options = "m.npz", "letters/R.png", "--hide=bottom", "--flips=3"
    assert recall(cli, *options)["right"] == 1
    state = np.reshape(recall(cli, *options, "--hold")["results"][0]["state"], R.shape)
    assert (state != R)[~BOTTOM].sum() == 3


def test_hidden_pixels_are_drawn_in_the_terminal_and_the_animation(cli):
    text = cli("recall", "m.npz", "letters/R.png", "--hide=bottom", "--animation=a.gif")[1]
    assert "R.png with 50 pixels hidden: matches R.png" in text
    assert text.count("░" * 10) == 2
    with Image.open("a.gif") as animation:
        for frame, drawn in ((0, True), (animation.n_frames - 1, False)):
            animation.seek(frame)
            assert (np.asarray(animation.convert("RGB"))[500, 1200] == HIDDEN).all() == drawn


def test_a_wrong_pattern_is_no_success(cli):
    Path("noisy").mkdir()
    for name, letter in (("T", LETTERS[0]), ("H", R), ("unnamed", R)):
        Path(f"noisy/{name}.txt").write_text(as_grid(letter ^ np.diag(np.arange(10) < 3)))
    data = recall(cli, "m.npz", "noisy")
    assert (data["matched"], data["paired"], data["right"]) == (3, 2, 1)
    assert [result["right"] for result in data["results"]] == [False, True, None]
    text = cli("recall", "m.npz", "noisy")[1]
    assert "H.txt: ended in the wrong pattern, R.png, and not in H.png" in text
    assert "1 of 2 probes ended in the right pattern, and 1 in a wrong one." in text
    assert "1 of 1 other probe ended in a stored pattern." in text


def test_a_probe_whose_name_and_pixels_disagree_is_not_paired(cli):
    Path("T.txt").write_text("\n".join(as_grid(R).splitlines()[:5] + ["?" * 10] * 5))
    assert recall(cli, "m.npz", "T.txt")["paired"] == 0
    Path("T.txt").write_text(as_grid(R))
    assert recall(cli, "m.npz", "T.txt", "--hide=bottom")["results"][0]["expected"] == "R.png"


def test_a_name_is_paired_only_when_it_is_certain():
    stored = ["a.png", "a.txt", "b.png", "b.png (2)", "set.npy (1)", "set.npy (2)", "cat", "v1.2"]
    slots = {"a.txt": 1, "a.gif": -1, "A.png": -1, "b.png": -1, "set.txt (2)": 5, "set.npy": -1}
    slots |= {"cat.jpg": 6, "cat-dog.jpg": -1, "v1.3": -1}
    assert named_after(list(slots), stored).tolist() == list(slots.values())


def test_a_temperature_shakes_a_pattern_loose_and_annealing_does_not(cli):
    assert recall(cli, "m.npz", "--temperature=100", "--sweeps=3")["right"] == 0
    assert recall(cli, "m.npz", "--flips=5", "--temperature=0.4,0.1,0.01")["right"] == 7


@pytest.mark.parametrize("rule", ["perceptron", "hebb", "prototype", "pseudo-inverse", "storkey"])
def test_forget(cli, rule):
    assert cli("store", "letters", "-o", "m.npz", "--replace", "--rule", rule)[0] == 0
    _, data, _ = cli("forget", "m.npz", "E.png", "H.png", "N.png", "R.png", "--json")
    assert data["names"] == ["S.png", "T.png", "Y.png"]
    assert Memory.load("m.npz").rule == rule
    assert recall(cli, "m.npz", "--flips=3")["right"] == 3
    assert recall(cli, "m.npz", "letters/H.png")["results"][0]["match"] != "H.png"
    assert cli("store", "letters/H.png", "-o", "m.npz", "--json")[1]["patterns"] == 4


def test_an_interrupted_forget_leaves_the_old_file(cli, interrupt_saving):
    before = Path("m.npz").read_bytes()
    interrupt_saving()
    assert cli("forget", "m.npz", "T.png")[0] == 130
    assert Path("m.npz").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["letters", "m.npz"]


def test_recall_from_what_a_board_holds(thresyn_cli, virtual_board):
    port, _ = virtual_board()
    np.save("p.npy", np.random.default_rng(0).random((2, 4, 4)) < 0.5)
    assert thresyn_cli("store", "p.npy", "-o", "m.npz", "--on", port)[0] == 0
    for files in ([], ["p.npy"]):
        data = recall(thresyn_cli, *files, "--on", port, "--hide=1x2+0+0")
        assert [result["match"] for result in data["results"]] == ["p.npy (1)", "p.npy (2)"]
    Path("m.npz").unlink()
    assert recall(thresyn_cli, "--on", port, "p.npy")["right"] == 2
    assert not list(Path("state").rglob("backup-*"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("recall m.npz --hide top --hide bottom", "No pixel of E.png is known"),
        ("recall m.npz unknown.txt", "No pixel of unknown.txt is known"),
        ("recall m.npz --hide 8x8+3+0", "reaches outside the patterns, of 10x10"),
        ("recall m.npz --hide botom", "there is no such file. Give top, bottom"),
        ("recall m.npz --hide 0%", "it hides no pixel"),
        ("recall m.npz letters --hide transparent", "it hides no pixel"),
        ("recall m.npz letters --hide small.png", "is 8x8, but the memory's patterns are 10x10"),
        ("recall m.npz letters --hide large.png", "is 12x12, but the memory's patterns are 10x10"),
        ("recall m.npz letters/T.png --hide letters", "it holds 7 masks, for 1 probe"),
        ("recall m.npz --hide letters/T.png --sheet letters/T.png", "it is one of the inputs"),
        ("recall m.npz --hide top --flips 51", "from 0 to 50"),
        ("recall m.npz --hold", "Pass --hide"),
        ("recall m.npz --temperature=-1", "temperature"),
        ("recall m.npz --temperature 1 --animation a.gif", "has none"),
        ("recall m.npz --sweeps 3", "only at a temperature"),
        ("recall", "Name a saved memory"),
        ("store unknown.txt -o m.npz", "unknown.txt has ? in it"),
        ("store letters -o own.npz", "learned by a function"),
        ("forget own.npz T", "learned by a function"),
        ("forget m.npz T.png Z.png", "Z.png"),
        ("forget none.npz T.png", "Cannot read none.npz"),
    ],
)
def test_refusals_change_nothing(cli, command, message):
    Path("unknown.txt").write_text(("?" * 10 + "\n") * 10)
    own = Memory(100)
    own.store(LETTERS, lambda s: s.T @ s, names=list(NAMES))
    own.save("own.npz")
    as_image(np.eye(8)).save("small.png")
    as_image(np.eye(12)).save("large.png")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    status, _, errors = cli(*command.split())
    assert (status, message in errors) == (1, True), errors
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}
