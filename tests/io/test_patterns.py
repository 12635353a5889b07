import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from thresyn import InputError
from thresyn.io.patterns import read_patterns

# An F, which no turn or mirror leaves the same.
F = np.array(
    [[c == "#" for c in row] for row in ["####.", "#....", "###..", "#....", "#....", "....."]]
)
GREY = Image.fromarray(np.where(F, 0, 255).astype(np.uint8))


def painted(ink, paper, dtype=np.uint8):
    return Image.fromarray(np.array([paper, ink], dtype)[F.astype(int)])


def indexed():
    image = Image.fromarray(F.astype(np.uint8)).convert("P")
    image.putpalette([0, 0, 0, 20, 20, 90])
    return image


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return GREY.transpose(Image.Transpose.ROTATE_90), {"exif": exif, "quality": 100}


PICTURES = {
    **{f"plain.{end}": (GREY, {}) for end in ("png", "PNG", "bmp", "gif", "pgm", "tif", "jpg")},
    "bits.pbm": (GREY.convert("1"), {}),
    "lossless.webp": (GREY, {"lossless": True}),
    "cmyk.jpg": (GREY.convert("CMYK"), {"quality": 100}),
    "yellow.png": (painted([255, 220, 0], [255, 255, 255]), {}),
    "dim.png": (painted(10, 90), {}),
    "black on nothing.png": (painted([0, 0, 0, 255], [0, 0, 0, 0]), {}),
    "white on nothing.png": (painted([255, 255, 255, 255], [0, 0, 0, 0]), {}),
    "palette.png": (indexed(), {"transparency": 0}),
    "palette.gif": (indexed(), {"transparency": 0}),
    "deep.png": (painted(9000, 60000, np.uint16), {}),
    "deep.pgm": (painted(9000, 60000, np.uint16), {}),
    "deep on nothing.png": (painted(9000, 0, np.uint16), {"transparency": 0}),
    "float.tif": (painted(0.1, 0.9, np.float32), {}),
    "turned.jpg": turned(),
    "turned.png": turned(),
    "turned.tif": (turned()[0], {"exif": turned()[1]["exif"]}),
}


def assert_reads(path, expected, **options):
    patterns = read_patterns([path], **options)
    np.testing.assert_array_equal(patterns.bits.reshape(-1, *patterns.shape), expected)
    return patterns


def typed(ink, paper, between="", end="\n"):
    return "".join(between.join(row) + end for row in np.where(F, ink, paper))


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_reads_as_a_viewer_shows_it(tmp_path, name):
    image, options = PICTURES[name]
    image.save(tmp_path / name, **options)
    assert_reads(tmp_path / name, [F])


def test_light_on_dark_stays_so_unless_inverted(tmp_path):
    painted(255, 0).save(path := tmp_path / "chalk.png")
    assert_reads(path, [~F])
    assert_reads(path, [F], invert=True)


def test_each_frame_is_a_pattern(tmp_path):
    GREY.save(path := tmp_path / "two.gif", save_all=True, append_images=[painted(255, 0)])
    assert assert_reads(path, [F, ~F]).names == ["two.gif (1)", "two.gif (2)"]


def test_thin_lines_survive_shrinking(tmp_path):
    large = np.full((60, 50), 255, np.uint8)
    large[::10] = np.repeat(np.asarray(GREY), 10, axis=1)
    Image.fromarray(large).save(path := tmp_path / "thin.png")
    assert_reads(path, [F], size=(6, 5))
    assert "Shrunk" in assert_reads(path, [F], like=(6, 5)).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        typed("#", "."),
        typed("#", ".", " ", " \r\n"),
        typed("1", "0", end="\r"),
        typed("1", "0", ",", ",\n") + ",,,,\n",
        typed("1.000000e+00", "0.000000e+00", "\t"),
        typed("+1", "-1", ";"),
        typed("1", "\N{MINUS SIGN}1", " "),
        typed("+", "-"),
        "\ufeff# The letter F\n\n" + typed("#", ".") + "\n\n",
    ],
)
def test_grids(tmp_path, text):
    (path := tmp_path / "f.txt").write_bytes(text.encode())
    assert assert_reads(path, [F]).names == ["f.txt"]


@pytest.mark.parametrize(("width", "height"), [(2**17 + 1, 1), (2, 2**17 + 1), (1024, 1025)])
def test_oversized_grids(tmp_path, width, height):
    (path := tmp_path / "f.txt").write_text(("#" * width + "\n") * height)
    with pytest.raises(InputError, match=r"has more than (131,072 lines|1,048,576 cells)"):
        read_patterns([path], size=(8, 8))


def test_one_file_of_titled_grids(tmp_path):
    (path := tmp_path / "f.txt").write_text(f"F\n{typed('#', '.')}\n{typed('.', '#')}")
    assert assert_reads(path, [F, ~F]).names == ["f.txt (F)", "f.txt (2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#o#\n###\n", "line 1: '#o#' is not a row"),
        ("###\n##\n", "line 2 has 2 cells, but line 1 has 3"),
        ("1,,1\n0,,1\n", "line 1: '1,,1' is not a row"),
        ("1 0\n1 -1\n", "mixes 0 and -1"),
        ("##\n..\n##\n\n.#\n#.\n", "A blank line starts a new pattern"),
        ("", "holds no grid"),
    ],
)
def test_bad_grids(tmp_path, text, message):
    (path := tmp_path / "bad.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_patterns([path])


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (F, [F]),
        (np.where(F, 1, -1), [F]),
        (F.astype(np.uint8) * 255, [F]),
        (F.ravel() * 1.0, [F.ravel()]),
        (np.stack([F, ~F]), [F, ~F]),
        (np.stack([F, ~F]).reshape(2, -1), [F.ravel(), ~F.ravel()]),
    ],
)
def test_arrays(tmp_path, array, expected):
    np.save(path := tmp_path / "a.npy", array)
    assert_reads(path, expected)


def test_a_doubtful_layout_is_asked_for(tmp_path):
    np.save(path := tmp_path / "a.npy", F.T)
    with pytest.raises(InputError, match="one 6x5 picture, or 5 patterns of 6 pixels"):
        read_patterns([path])
    assert_reads(path, [F.T], layout="picture")
    assert_reads(path, F.T, layout="rows")
    assert_reads(path, F.T, like=(6,))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([0, 1, 2]), "has 2 at index [2]"),
        (np.array([0, np.nan]), "has nan at index [1]"),
        (np.array([{}, 1]), "not an array of numbers"),
        (np.zeros((16, 16, 3)), "save colour pictures as PNG"),
        (np.zeros((100, 100)), "Pass --size"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(path := tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=re.escape(message)):
        read_patterns([path])


def test_a_folder_is_read_in_order_and_says_what_it_passes_over(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("10.png", "2.png", ".hidden.png", "more/2.png"):
        GREY.save(tmp_path / name)
    (tmp_path / "README.txt").write_text("Letters for the class.\n")
    (tmp_path / "photo.heic").touch()
    patterns = assert_reads(tmp_path, [F] * 3)
    assert patterns.names == ["2.png", "10.png", "more/2.png"]
    assert patterns.notes == ["Passed over, as not patterns: photo.heic, README.txt."]


def test_different_sizes_are_offered_a_size(tmp_path):
    GREY.save(tmp_path / "a.png")
    GREY.resize((10, 12), Image.Resampling.NEAREST).save(tmp_path / "b.png")
    with pytest.raises(InputError, match=r"b.png is 10x12, but .*a.png is 5x6. Pass --size 5x6"):
        read_patterns([tmp_path])
    assert_reads(tmp_path, [F, F], size=(6, 5))


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side):
    GREY.save(path := tmp_path / "huge.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(InputError, match="more than 120,000,000 pixels"):
        read_patterns([path], size=(8, 8))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["png", "jpg", "gif", "bmp", "pgm", "tif", "npy"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, suffix):
    path, rng, refused = tmp_path / f"f.{suffix}", np.random.default_rng(0), 0
    np.save(path, F) if suffix == "npy" else GREY.save(path)
    whole = path.read_bytes()
    for turn in range(120):
        data = bytearray(whole if turn % 3 else whole[: rng.integers(1, len(whole))])
        data[rng.integers(min(len(data), 130))] = rng.integers(256)
        path.write_bytes(data)
        try:
            read_patterns([path])
        except InputError as error:
            refused += path.name in str(error)
    assert refused > 20
