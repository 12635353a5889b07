"""How `thresyn train` scales with a table, and how quickly oversized files are refused.

    python bench/tables.py dry_bean.csv

Each figure is the processor time and the peak memory of one whole command.
"""

import argparse
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from timing import Usage, command_usage


def measure(title: str, *arguments: object) -> Usage:
    seconds, megabytes, error = usage = command_usage(*arguments, "--json")
    print(f"{title:32}{seconds:6.2f} s{megabytes:6} MB  {error.splitlines()[-1] if error else ''}")
    return usage


def written(path: Path, parts: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(parts)
    return path


def scaling(table: Path, folder: Path) -> None:
    header, body = table.read_bytes().split(b"\n", 1)
    larger = written(folder / "larger.csv", [header + b"\n", *[body.rstrip() + b"\n"] * 10])
    network = folder / "net.npz"
    for name, before, after in (("train", [], ["-o", network]), ("predict", [network], [])):
        once = measure(name, name, *before, table, *after)
        tenfold = measure(f"{name}, ten times the rows", name, *before, larger, *after)
        print(f"{'  ratio':32}{tenfold[0] / once[0]:6.1f}  {tenfold[1] / once[1]:6.1f}")


def blank_png(side: int) -> Iterable[bytes]:
    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    packer = zlib.compressobj()
    pixels = b"".join(packer.compress(bytes(1 + side // 8)) for _ in range(side)) + packer.flush()
    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n", *map(chunk, (b"IHDR" + header, b"IDAT" + pixels, b"IEND"))


def workbook(path: Path, sheet: Iterable[bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("xl/worksheets/sheet1.xml", "w") as part:
            part.writelines(sheet)
    return path


def refusals(folder: Path) -> None:
    output = ["-o", folder / "out.npz"]
    for title, side, options in (
        ("100 megapixels, no --size", 10_000, []),
        ("900 megapixels", 30_000, ["--size=16"]),
    ):
        measure(title, "store", written(folder / "p.png", blank_png(side)), *options, *output)
    for title, line, thousands in (
        ("200 MB of CSV", b"0.12345," * 24 + b"stick\n", 1100),
        ("20 million rows", b"1,2,a\n", 20_000),
        ("60 million cells", b"1," * 59 + b"a\n", 1000),
        ("30 million columns", b"1,", 30_000),
    ):
        measure(title, "train", written(folder / "t.csv", [line * 1000] * thousands), *output)
    for title, sheet in (
        ("300 MB of workbook", [b" " * 2**20] * 300),
        ("a stray cell at XFD1048576", [b'<c r="XFD1048576"><v>1</v></c>']),
    ):
        measure(title, "train", workbook(folder / "t.xlsx", sheet), *output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, nargs="?", help="a CSV file with a header")
    table = parser.parse_args().table
    with tempfile.TemporaryDirectory() as scratch:
        refusals(Path(scratch))
        if table:
            scaling(table, Path(scratch))
