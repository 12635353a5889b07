import re

import numpy as np
import pytest
from openpyxl import Workbook

from thresyn import InputError
from thresyn.io import samples as reading
from thresyn.io import sheets
from thresyn.io.schema import Feature, Schema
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


def samples_to_learn(source, **choices):
    return reading.samples_to_learn(source, reading.Choices(**choices))


def samples_to_classify(source, names, classes):
    schema = Schema([Feature(x, int(x[-1]) if x.startswith("column") else 0) for x in names])
    return reading.samples_to_classify(source, schema, classes, reading.Choices())


def names(samples):
    return [feature.name for feature in samples.schema.features]


def lines(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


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
    assert names(samples_to_learn(source, keep=["N"], ignore=["3"])) == ["n", "length"]


def test_numeric_labels_and_pandas_header(table):
    rows = [f"{n / 4},{n % 3},{n * n},{n % 2}{'.0' * (n > 3)}\n" for n in range(8)]
    samples = samples_to_learn(table("0,1,2,3\n" + "".join(rows)))
    assert (names(samples), samples.labels.tolist()) == (["0", "1", "2"], ["0", "1"] * 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("987", ""), "row 3, column 2 ('area'): The cell is empty"),
        ("\n" + CLEAN.replace("987", "inf"), "row 4, column 2 ('area'): 'inf' is not a number"),
        (CLEAN.replace("987", "9_87"), "'9_87' is not a number"),
        (BODY.replace("1.5", "x"), "row 1, column 1: 'x' is not a number"),
        (CLEAN.replace("56,leaf", "56,N/A"), "row 5, column 3 ('kind'): 'N/A' is not a label"),
        (CLEAN.replace("5.5", "5,5"), "row 6: It has more cells than the table has columns"),
    ],
)
def test_a_bad_row_is_reported_or_dropped(table, text, message):
    with pytest.raises(InputError, match=f"(?s){re.escape(message)}.*drop_bad_rows"):
        samples_to_learn(table(text))
    kept = samples_to_learn(table(text), drop_bad_rows=True)
    assert kept.features.tolist() == np.array(FEATURES)[kept.kept].tolist()
    assert len(kept.features) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1.200;x\n987;y\n3;x\n", "'1.200' could be 1.2 or 1200. Pass `decimal="),
        ('a,b\n"1,200",x\n987,y\n3,x\n', "'1,200' could be 1200 or 1.2. Pass `decimal="),
        (CLEAN.replace(".", ","), "Numbers with decimal commas need quotes"),
        (re.sub(r"(\.\d+)", r"\1 mm", CLEAN), "'1.5 mm' is not a number, nor are most"),
        (CLEAN.replace("90,leaf", "90,Leaf"), "row 7, column 3 ('kind'): 'Leaf' is like 'leaf'"),
        (CLEAN.replace("area", "length"), "are both named 'length'"),
        (re.sub(r"(.*),(.*),.*", r"\2,\1", CLEAN), "does not look like classes"),
        ("400,410,kind\n" + BODY * 3, "Row 1 could be a header"),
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
        (SAME["row numbers"].split("\n", 1)[1], ["", ""]),
    ],
)
def test_columns_are_matched_by_name_or_else_in_order(table, text, names):
    assert_clean(samples_to_classify(table(text, expected=names), names, ["bark", "leaf"]))


def test_a_missing_feature_is_named(table):
    with pytest.raises(InputError, match="lacks 'width'"):
        samples_to_classify(table(CLEAN), ["length", "width"], [])


@pytest.mark.parametrize(
    ("trained", "header", "absent"),
    [
        (["CD4+", "CD8+"], "CD4-,CD8-", "'CD4+', 'CD8+'"),
        (["fat", "fat %"], "fat,salt", "'fat %'"),
        (["mass", "Mass"], "mass,salt", "'Mass'"),
        (["mass", "Mass"], "MASS,salt", "'mass', 'Mass'"),
        (["x_1_11", "y"], "x_11_1,y", "'x_1_11'"),
        (["at 1.5", "y"], "at 15,y", "'at 1.5'"),
    ],
)
def test_a_name_that_is_only_similar_is_another_column(table, trained, header, absent):
    with pytest.raises(InputError, match=re.escape(f"lacks {absent}, which")):
        samples_to_classify(table(f"{header},kind\n{BODY}"), trained, [])


def test_case_and_gaps_in_a_name_do_not_matter(table):
    source = table(f"Sepal.Length,AREA 2,kind\n{BODY}")
    assert_clean(samples_to_classify(source, ["sepal_length", "area2"], ["bark", "leaf"]))


RNG = np.random.default_rng(0)
NOISE, KINDS = RNG.normal(size=60).round(3), RNG.choice(["bark", "leaf"], 60)
DIGITS, PIXELS = np.arange(60) % 10, RNG.integers(0, 5, (3, 60))


@pytest.mark.parametrize("header", ["label,pixel0,pixel1,pixel2", "Class,1x1,1x2,1x3"])
def test_labels_before_numbered_pixels(table, header):
    samples = samples_to_learn(table(lines(header, DIGITS, *PIXELS)))
    assert samples.labels.tolist() == [*map(str, DIGITS)]


@pytest.mark.parametrize(
    "text",
    [
        lines("digit,p0,p1,p2", DIGITS, *PIXELS),
        lines("", DIGITS, *PIXELS),
        lines("class,size,habitat", KINDS, NOISE, KINDS[::-1]),
        lines("tree,size,knots", KINDS, NOISE, DIGITS),
        lines("knots,rings,tree", DIGITS, DIGITS // 2 + 20, ["oak"] * 60),
    ],
)
def test_labels_that_could_be_in_either_column_are_asked_for(table, text):
    with pytest.raises(InputError, match="Name the column of labels"):
        samples_to_learn(table(text))
    assert len(samples_to_learn(table(text), label="1").labels) == 60


def test_a_shuffled_count_is_a_measurement(table):
    dose = RNG.permutation(60) + 1
    samples = samples_to_learn(table(lines("dose_mg,x,kind", dose, NOISE, dose > 30)))
    assert samples.features[:, 0].tolist() == dose.tolist()


@pytest.mark.parametrize("numbers", [range(1000, 1180, 3), range(60, 0, -1), range(1, 61)])
def test_numbers_in_the_order_of_the_classes_are_never_learned_unasked(table, numbers):
    body = lines("", numbers, NOISE, sorted(KINDS))
    assert names(samples_to_learn(table("patient,x,kind" + body))) == ["x"]
    with pytest.raises(InputError, match=r"runs in order.*`ignore=1`.*`keep=1`"):
        samples_to_learn(source := table("visit,x,kind" + body))
    assert names(samples_to_learn(source, keep=["visit"])) == ["visit", "x"]


@pytest.mark.parametrize("header", ["colour,size,kind", ""])
def test_a_table_of_nothing_but_words(table, header):
    colours, sizes = np.resize(["red", "light green", "None"], 60), np.resize(["S", "XL"], 60)
    samples = samples_to_learn(table(lines(header, colours, sizes, KINDS)))
    words = samples.schema.features[0].words
    assert [words[int(at)] for at in samples.features[:, 0]] == colours.tolist()
    assert samples.labels.tolist() == KINDS.tolist()


@pytest.mark.parametrize("words", [["Na", "K", "Null"], ["None", "Null"], ["NA", "EU"], ["+", "-"]])
def test_words_that_look_like_gaps_are_classes(table, words):
    labels = np.resize(words, 60).tolist()
    assert samples_to_learn(table(lines("x,kind", NOISE, labels))).labels.tolist() == labels


def test_any_cell_can_be_declared_a_word(table):
    labels = np.resize(["NA", "APAC"], 60).tolist()
    source = table(lines("zone,kind", DIGITS * 11, labels))
    samples = samples_to_learn(source, words=["zone", "kind"])
    assert (samples.labels.tolist(), len(samples.schema.features[0].words)) == (labels, 10)


def test_gaps_are_blamed_on_the_worst_column_and_can_be_filled(table):
    few, most = ["?", *NOISE[1:]], [*NOISE[:2], *[""] * 58]
    source = table(lines("few,most,kind", few, most, KINDS))
    with pytest.raises(
        InputError, match=r"(?s)'most'.*58 bad.*ignore=2.*'few'.*fill_missing"
    ) as refusal:
        samples_to_learn(source)
    assert "drop" not in str(refusal.value)
    assert np.isnan(samples_to_learn(source, fill_missing=True).features).sum(0).tolist() == [1, 58]
    with pytest.raises(InputError, match="'9_87' is not a number"):
        samples_to_learn(table(CLEAN.replace("987", "9_87")), fill_missing=True)


def test_all_faults_are_reported_at_once(table):
    lengths, kinds = [f"{x} mm" for x in NOISE], ["Leaf", *KINDS[1:]]
    text = lines("length,a,b,kind", lengths, ["x", *NOISE[1:]], [*NOISE[1:], ""], kinds)
    with pytest.raises(InputError) as refusal:
        samples_to_learn(table(text))
    for fault in ("'Leaf'", "mm' is not a number", "row 2, column 2", "row 61, column 3"):
        assert fault in str(refusal.value)


@pytest.mark.parametrize(
    "data", [b"% Iris\n@RELATION iris\n@attribute a real\n@data\n1,x\n", RNG.bytes(900), bytes(90)]
)
def test_other_kinds_of_file_are_unsupported(tmp_path, data):
    (path := tmp_path / "t.data").write_bytes(data)
    with pytest.raises(InputError, match="unsupported"):
        read_table(path)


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
    with pytest.raises(InputError, match=r"'Trash', 'Trash Copy'\. Choose with `sheet"):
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
