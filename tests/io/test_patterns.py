import gzip
import re
import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from thresyn import InputError, Memory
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
        *(typed(mark, ".") for mark in "*Xo@+1\N{FULL BLOCK}"),
        typed("X", ".", " "),
        typed("X", " "),
        typed("#", " "),
        "5 6\n" + typed("*", "."),
        "6x5\n\n" + typed("1", "0", " "),
        "X\n" + typed("X", "."),
        "seven\n" + typed("#", "."),
        "ooooo:\n" + typed("#", "."),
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
        ("#.#\n##\n", "line 2 has 2 cells, but line 1 has 3"),
        ("ooooo\n#...#\n", "line 1: 'ooooo' is not a row"),
        ("oooo\n#...#\n#####\n", "line 1: 'oooo' is not a row"),
        ("oxxxo\n#...#\n#####\n", "line 1: 'oxxxo' is not a row"),
        ("lO0Ol\n10001\n11111\n", "line 1: 'lO0Ol' is not a row"),
        ("XXoXX\nX...X\n", "line 1: 'XXoXX' is not a row"),
        ("3 3\n*..\n.*.\n", "does not have the sizes"),
        ("1,,1\n0,,1\n", "line 1: '1,,1' is not a row"),
        ("1 0\n1 -1\n", "has -1 at index"),
        ("##\n..\n##\n\n.#\n#.\n", "a blank line starts a new pattern"),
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


def test_spaces_separate_cells_in_a_file_with_dots(tmp_path):
    (path := tmp_path / "f.txt").write_text("# #\n# #\n\n# .\n. #\n")
    assert_reads(path, [np.ones((2, 2)), np.eye(2)])


def test_rows_on_spaces_need_no_spaces_at_their_ends(tmp_path):
    (path := tmp_path / "f.txt").write_text("F\n****\n*\n***\n*\n*\n\nI\n *\n *\n *\n *\n *\n")
    assert_reads(path, [F[:5, :4], [[0, 1, 0, 0]] * 5])
    path.write_text("* * \n * \n   \n")
    assert_reads(path, [[[1, 0, 1], [0, 1, 0]]])
    path.write_text("5 5\n####\n#\n###\n#\n#\n")
    assert_reads(path, [F[:5]])


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("width", [1, 5, 30, -1])
@pytest.mark.parametrize("suffix", ["txt", "npy"])
def test_values_are_as_many_pictures_as_they_fill(tmp_path, count, width, suffix):
    expected = np.stack([F, ~F])[:count]
    values = expected.reshape((1, -1) if width < 0 else (-1, width)) * 1
    path = tmp_path / f"values.{suffix}"
    np.save(path, values) if suffix == "npy" else np.savetxt(path, values, "%d")
    assert_reads(path, expected, size=(6, 5))
    if width == 1:
        with pytest.raises(InputError, match="no whole number of 7x7 pictures"):
            read_patterns([path], size=(7, 7))


def idx(array):
    return struct.pack(f">3xB{array.ndim}I", array.ndim, *array.shape).replace(
        bytes(3), b"\0\0\x08", 1
    ) + bytes(array.astype(np.uint8))


def test_idx_and_npz_files_without_their_labels(tmp_path):
    stack, labels = np.stack([F, ~F, F]) * 255, np.array([7, 2, 1])
    (tmp_path / "a-images-idx3-ubyte").write_bytes(idx(stack))
    (tmp_path / "b-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(stack)))
    (tmp_path / "b-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(labels)))
    np.savez_compressed(tmp_path / "c.npz", x=np.asfortranarray(stack), y=labels)
    np.savez(tmp_path / "d.npz", cat=F, dog=~F)
    Memory(4).save(tmp_path / "memory.npz")
    patterns = assert_reads(tmp_path, [F, ~F] * 4, first=2)
    assert patterns.names[-3:] == ["c.npz (x 2)", "d.npz (cat)", "d.npz (dog)"]
    assert "b-labels-idx1-ubyte.gz, memory.npz" in patterns.notes[0]


@pytest.mark.parametrize("name", ["a.mat", "a.txt", "a.gz", "a.jpg", "a.npz", "doubles.tif"])
def test_other_kinds_of_file_are_unsupported(tmp_path, name):
    path, junk = tmp_path / name, np.random.default_rng(0).bytes(500)
    path.write_bytes(gzip.compress(junk) if name == "a.gz" else junk)
    if name == "a.npz":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("a.txt", junk)
    if name == "doubles.tif":  # A valid TIFF of 2x2 64-bit floats.
        tags = {256: 2, 257: 2, 258: 64, 259: 1, 262: 1, 273: 8, 278: 2, 279: 32, 339: 3}
        entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
        path.write_bytes(b"II*\0\x28\0\0\0" + bytes(32) + b"\x09\0" + entries + bytes(4))
    with pytest.raises(InputError, match="is an unsupported kind"):
        read_patterns([path])


def test_unknown_cells_are_marked_and_are_never_paper(tmp_path):
    (path := tmp_path / "f.txt").write_text("#.??\n.#??\n")
    for size, known in ((None, [1, 1, 0, 0] * 2), ((1, 2), [1, 0])):
        patterns = read_patterns([path], size=size, invert=True)
        assert patterns.known.tolist() == [known] and not patterns.transparent.any()
        assert (patterns.graded(None)[~patterns.known] == 0.5).all()
        assert not patterns.ink[~patterns.known].any()
        with pytest.raises(InputError, match=r"f\.txt has \? in it"):
            _ = patterns.bits


@pytest.mark.parametrize("name", ["black on nothing.png", "palette.gif", "plain.png"])
def test_transparent_pixels_are_marked(tmp_path, name):
    PICTURES[name][0].save(tmp_path / name, **PICTURES[name][1])
    patterns = read_patterns([tmp_path / name])
    assert patterns.known.all()
    assert (patterns.transparent == ~F.ravel() & (name != "plain.png")).all()


@pytest.mark.parametrize(
    ("shades", "levels"),
    [
        ([255, 128], [0, 0.5]),
        ([0, 127], [1, 0.5]),
        ([30, 128, 255], [0.88, 0.5, 0]),
        ([90, 10], [0, 1]),
    ],
)
def test_stretching_leaves_mid_grey_alone(tmp_path, shades, levels):
    Image.fromarray(np.array([shades] * 2, np.uint8)).save(path := tmp_path / "grey.png")
    graded = read_patterns([path]).graded("hebb")[0]
    assert graded == pytest.approx(levels * 2, abs=0.01)
    assert (graded == 0.5).tolist() == [level == 0.5 for level in levels * 2]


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
        (np.zeros((100, 100)), "`size=32x32`"),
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
    with pytest.raises(InputError, match=r"b.png is 10x12, but a.png is 5x6. Pass `size=5x6"):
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
