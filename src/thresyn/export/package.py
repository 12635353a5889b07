"""Writes all the files of an exported engine."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path

from thresyn.common import progress
from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.files import FilePath, can_write_in, check_writable, write_atomically
from thresyn.export import cycles, resources
from thresyn.export.bench import verilog_bench
from thresyn.export.contents import contents_header
from thresyn.export.description import describe, read_description, require_name
from thresyn.export.fusesoc import core_file
from thresyn.export.header import c_header
from thresyn.export.vectors import quick_cycles, record
from thresyn.export.verilog import lint_clean_verilog
from thresyn.export.whole_numbers import MAX_DECIMALS
from thresyn.hdl.engines import core_for
from thresyn.hdl.ports import BUSES
from thresyn.model.config import EngineConfig
from thresyn.preload import Preload

ENDINGS = {
    "verilog": ".v",
    "header": ".h",
    "contents": "_contents.h",
    "description": ".json",
    "core": ".core",
    "vectors": "_vectors.hex",
    "bench": "_tb.v",
}
BENCHES = ("quick", "full", "none")


def export(
    config: EngineConfig,
    folder: FilePath,
    *,
    bus: str = "axis",
    name: str | None = None,
    preload: Preload | None = None,
    seed: int = 0,
    decimals: int = 0,
    bench: str = "quick",
    synth: str | None = None,
) -> dict[str, Path]:
    """Write the engine and what goes with it into `folder`, and return the files by kind.

    `name` is the Verilog module's, and begins every file name and C name. A whole-number
    measurement is its value times 10**`decimals`. With no `bench`, nothing is simulated, so no
    cycles are counted. `synth` is an FPGA family whose cells are to be counted.
    """
    require_choice("bus", bus, tuple(BUSES))
    require_choice("bench", bench, BENCHES)
    decimals = require_int("decimals", decimals, 0, MAX_DECIMALS)
    if synth is not None:
        require_choice("synth", synth, tuple(resources.FAMILIES))
    name = require_name(f"thresyn_{config.engine}" if name is None else name)
    if preload is not None:
        preload.require_fit(config)
    paths = {kind: Path(folder, name + ending) for kind, ending in ENDINGS.items()}
    if preload is None:
        del paths["contents"]
    _require_room(Path(folder), paths.values(), preload)

    contents = None if preload is None else preload.contents
    with progress.task("Writing Verilog"):
        top = BUSES[bus](core_for(config, contents))
        verilog = lint_clean_verilog(top, name)
    if f"module {name}(" not in verilog:  # Yosys has escaped it.
        raise InputError(f"{name!r} is a reserved word in Verilog. Choose another name.")
    description = describe(name, config, bus, top, preload, decimals)
    description["resources"] = {"counted": resources.counted(verilog)}
    if synth is not None:
        description["resources"][synth] = resources.synthesised(verilog, name, synth)

    credit = f"Written by thresyn {description['thresyn']}"
    texts = {
        "verilog": f"// The {config.engine} engine; see {name}.json. {credit}.\n{verilog}",
        "header": c_header(description, config, preload),
        "core": core_file(description, bench=bench != "none"),
    }
    if preload is not None:
        texts["contents"] = contents_header(description, config, preload, f"{name}_contents")
    if bench != "none":
        most_cycles = quick_cycles(verilog) if bench == "quick" else math.inf
        vectors = record(config, contents, bus, seed, most_cycles)
        description["cycles"] = cycles.measure(config, preload, seed)
        texts["vectors"] = vectors.as_hex().replace("\n", f". {credit}.\n", 1)
        texts["bench"] = f"// {credit}.\n{verilog_bench(description, vectors)}"
    texts["description"] = json.dumps(description, indent=2) + "\n"

    for kind, path in paths.items():
        if kind in texts:
            _write(path, texts[kind])
        else:
            path.unlink(missing_ok=True)  # An earlier export's bench would fail this one.
    return {kind: path for kind, path in paths.items() if kind in texts}


def export_contents(
    preload: Preload, engine: FilePath, folder: FilePath, *, name: str | None = None
) -> Path:
    """Write a header with which C loads `preload` into the export whose .json file is `engine`.

    The header and its function are called `name`_contents. The default name is the engine's.
    """
    description, config = read_description(engine)
    function = f"{require_name(description['module'] if name is None else name)}_contents"
    preload.require_fit(config, at_power_up=False)
    path = Path(folder, f"{function}.h")
    _require_room(Path(folder), [path], preload)
    _write(path, contents_header(description, config, preload, function))
    return path


def _require_room(folder: Path, paths: Iterable[Path], preload: Preload | None) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write into {folder}: it is not a folder.")
    if not can_write_in(folder):
        raise InputError(f"Cannot write into {folder}: it cannot be made, or is read-only.")
    for path in filter(Path.exists, paths):
        check_writable(path, inputs=[preload.path] if preload else [])
        _require_ours(path)


def _require_ours(path: Path) -> None:
    """An earlier export can be made again, and someone's own file of the same name cannot."""
    with path.open("rb") as file:
        if not re.search(b"Written by thresyn|thresyn-export", file.readline() + file.readline()):
            raise InputError(
                f"{path} exists, and is not from an export. Choose another folder or name."
            )


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(text.encode())
