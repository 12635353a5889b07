import re

import numpy as np
import pytest
from openpyxl import Workbook

from thresyn import InputError
from thresyn.io import sheets
from thresyn.io.samples import samples_to_classify, samples_to_learn
from thresyn.io.tables import read_table

FEATURES = [[1.5, 1200], [-2.25, 987], [0.125, 3400], [4.0, 56], [5.5, 7800], [6.75, 90]]
LABELS = ["bark", "leaf"] * 3
BODY = "".join(f"{a},{b},{label}\n" for (a, b), label in zip(FEATURES, LABELS, strict=True))
CLEAN = "length,area,kind\n" + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def with_first_column(title, cells, text=CLEAN):
    return "".join(f"{a},{b}\n" for a, b in zip([title, *cells], text.splitlines(), strict=True))


@pytest.fixture
def table(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return read_table(tmp_path / "t.csv", **options)

    return read


def assert_clean(samples):
    assert (samples.features.tolist(), samples.labels.tolist()) == (FEATURES, LABELS)


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.split("\n", 1)[1],
    "thousands points": re.sub(r"(\d)(\d00)", r"\1.\2", GERMAN),
    "thousands commas": re.sub(r"(\d)(\d00)", r'"\1,\2"', CLEAN),
    "title and gaps": "sep=,\nTrash, by shape\n# Exported: today\n,,\n" + CLEAN + "\n,,\n",
    "title, no header": "Trash\n\n" + BODY,
    "numpy's header": "# " + CLEAN,
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "row numbers": with_first_column("n", "123456"),
    "a column called No": with_first_column("No", "123456"),
    "shuffled IDs": with_first_column("Sample ID", [40, 7, 900, 12, 3, 88]),
    "pandas' index": with_first_column("", [5, 0, 31, 2, 14, 8]),
    "R's row names": with_first_column("", "uvwxyz")[1:],
    "row names and a total": with_first_column("bag", "uvwxyz") + "Total,15.6,13533,\n",
    "remarks last": CLEAN.replace("\n", ",ok\n").replace("kind,ok", "kind,remarks"),
    "labels first": re.sub(r"(.*),(.*),(.*)", r"\3,\1,\2,0.\2", CLEAN).replace("0.area", "x"),
}


@pytest.mark.parametrize("name", SAME)
def test_tables_as_people_save_them(table, name):
    samples = samples_to_learn(table(SAME[name]))
    assert (samples.features[:, :2].tolist(), samples.labels.tolist()) == (FEATURES, LABELS)
    assert samples.features.shape[1] == 2 + (name == "labels first")


def test_what_is_left_out_is_named_and_can_be_kept(table):
    source = table(SAME["row numbers"])
    assert samples_to_learn(source).left_out == {"n": "it numbers the rows"}
    assert samples_to_learn(source, keep=["N"], ignore=["3"]).names == ["n", "length"]


def test_numeric_labels_and_pandas_header(table):
    rows = [f"{n / 4},{n % 3},{n * n},{n % 2}{'.0' * (n > 3)}\n" for n in range(8)]
    samples = samples_to_learn(table("0,1,2,3\n" + "".join(rows)))
    assert (samples.names, samples.labels.tolist()) == (["0", "1", "2"], ["0", "1"] * 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("987", ""), "row 3, column 2 ('area'): the cell is empty. Correct it, or"),
        ("\n" + CLEAN.replace("987", "inf"), "row 4, column 2 ('area'): 'inf' is not a number"),
        (CLEAN.replace("987", "9_87"), "'9_87' is not a number"),
        (BODY.replace("1.5", "x"), "row 1, column 1: 'x' is not a number"),
        (CLEAN.replace("56,leaf", "56,N/A"), "row 5, column 3 ('kind'): 'N/A' is not a label"),
        (CLEAN.replace("5.5", "5,5"), "row 6 has more cells than the table has columns"),
    ],
)
def test_a_bad_row_is_reported_or_dropped(table, text, message):
    with pytest.raises(InputError, match=f"{re.escape(message)}.*--drop-bad-rows"):
        samples_to_learn(table(text))
    kept = samples_to_learn(table(text), drop_bad_rows=True)
    assert kept.features.tolist() == np.array(FEATURES)[kept.kept].tolist()
    assert len(kept.features) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1.200;x\n987;y\n3;x\n", "'1.200' could be 1.2 or 1200. Pass --decimal"),
        ('a,b\n"1,200",x\n987,y\n3,x\n', "'1,200' could be 1200 or 1.2. Pass --decimal"),
        (CLEAN.replace(".", ","), "Numbers with decimal commas need quotes"),
        (re.sub(r"(\.\d+)", r"\1 mm", CLEAN), "'1.5 mm' is not a number, nor is most"),
        (CLEAN.replace("90,leaf", "90,Leaf"), "row 7 has 'Leaf', and row 3 has 'leaf'"),
        (CLEAN.replace("area", "length"), "are both named 'length'"),
        (re.sub(r"(.*),(.*),.*", r"\2,\1", CLEAN), "does not look like classes"),
        ("400,410,kind\n" + BODY * 3, "row 1 could be a header or a sample"),
        (CLEAN.replace("987,", '987,"'), "row 3: unexpected end of data"),
        ("length,area,kind\n", "has no rows of data"),
        ("\n", "is empty"),
    ],
)
def test_what_is_ambiguous_or_unusable_is_named(table, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        samples_to_learn(table(text))


def test_options_settle_what_is_ambiguous(table):
    for decimal, value in (("point", 1.2), ("comma", 1200)):
        source = table("a;b\n1.200;x\n987;y\n3;x\n", decimal=decimal)
        assert samples_to_learn(source).features[0, 0] == value
    source = table(CLEAN.replace("90,leaf", "90,Leaf"))
    assert_clean(samples_to_learn(source, similar_labels="merge"))
    assert samples_to_learn(source, similar_labels="keep").labels[-1] == "Leaf"
    assert_clean(samples_to_learn(table("400,410,kind\n" + BODY, header=True)))
    assert_clean(samples_to_learn(table(CLEAN.replace("length", "Länge"), encoding="cp1252")))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (re.sub(r"(.*),(.*),(.*)", r"\3,\2,\1", CLEAN), ["Length", "AREA"]),
        ("400,410,kind\n" + BODY, ["400", "410"]),
        (BODY, ["length", "area"]),
        (SAME["row numbers"], ["column 1", "column 2"]),
        (SAME["row numbers"].split("\n", 1)[1], []),
    ],
)
def test_columns_are_matched_by_name_or_else_in_order(table, text, names):
    assert_clean(samples_to_classify(table(text, expected=names), names, 2, ["bark", "leaf"]))


def test_a_missing_feature_is_named(table):
    with pytest.raises(InputError, match="lacks 'width'"):
        samples_to_classify(table(CLEAN), ["length", "width"], 2, [])


@pytest.fixture
def book():
    book = Workbook()
    book.active.append(["Collected on Monday"])
    sheet = book.create_sheet("Trash")
    for row in ([], [None, "length", "area", "kind"]):
        sheet.append(row)
    for features, label in zip(FEATURES, LABELS, strict=True):
        sheet.append([None, *features, label])
    return book


def test_workbooks(book, tmp_path):
    book.save(path := tmp_path / "t.xlsx")
    assert_clean(samples_to_learn(read_table(path)))
    book.copy_worksheet(book["Trash"])["C4"] = "many"
    book.save(path)
    with pytest.raises(InputError, match=r"'Trash', 'Trash Copy'\. Choose with --sheet"):
        read_table(path)
    with pytest.raises(InputError, match=re.escape("row 4, column 3 ('area'): 'many'")):
        samples_to_learn(read_table(path, sheet="Trash Copy"))


def test_a_stray_cell_cannot_exhaust_memory(book, tmp_path):
    book["Trash"]["XFD1048576"] = "stray"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="reaches row 1,048,576 and column 16,384"):
        read_table(path)


def test_size_limits(table, tmp_path):
    with pytest.raises(InputError, match="more than 2,000,000 rows"):
        table("1,a\n" * (sheets.MAX_ROWS + 1))
    with pytest.raises(InputError, match="more than 4,100 columns"):
        table("1," * 100_000)
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 128 MB"):
        read_table(path)
