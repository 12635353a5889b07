"""Writes all the files of an exported engine."""

import json
import re
from pathlib import Path

from thresyn.common import progress
from thresyn.common.errors import InputError, require_choice
from thresyn.common.files import FilePath, can_write_in, check_writable, write_atomically
from thresyn.export.bench import verilog_bench
from thresyn.export.description import describe
from thresyn.export.header import c_header
from thresyn.export.vectors import record
from thresyn.hdl.engines import core_for
from thresyn.hdl.ports import BUSES
from thresyn.hdl.verilog import to_verilog
from thresyn.model.config import EngineConfig
from thresyn.preload import Preload

ENDINGS = {
    "verilog": ".v",
    "header": ".h",
    "description": ".json",
    "vectors": "_vectors.hex",
    "bench": "_tb.v",
}


def export(
    config: EngineConfig,
    folder: FilePath,
    *,
    bus: str = "axis",
    name: str | None = None,
    preload: Preload | None = None,
    seed: int = 0,
) -> dict[str, Path]:
    """Write the engine and what goes with it into `folder`, and return the files by kind.

    `name` is the Verilog module's, and begins every file name and C name.
    """
    require_choice("bus", bus, tuple(BUSES))
    name = f"thresyn_{config.engine}" if name is None else name
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII):
        raise InputError(
            f"The name must be a letter and then up to 63 letters, digits or _, not {name!r}."
        )
    if preload is not None:
        preload.require_fit(config)
    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"Cannot write into {folder}: it is not a folder.")
    if not can_write_in(Path(folder)):
        raise InputError(f"Cannot write into {folder}: it cannot be made, or is read-only.")
    paths = {kind: Path(folder, name + ending) for kind, ending in ENDINGS.items()}
    for path in filter(Path.exists, paths.values()):
        check_writable(path, inputs=[preload.path] if preload else [])
        _require_ours(path)

    contents = None if preload is None else preload.contents
    with progress.task("Writing Verilog"):
        top = BUSES[bus](core_for(config, contents))
        verilog = to_verilog(top, name)
    if f"module {name}(" not in verilog:  # Yosys has escaped it.
        raise InputError(f"{name!r} is a reserved word in Verilog. Choose another name.")
    description, vectors = describe(name, config, bus, top, preload), record(config, contents, seed)
    credit = f"Written by thresyn {description['thresyn']}"
    texts = {
        "verilog": f"// The {config.engine} engine; see {name}.json. {credit}.\n{verilog}",
        "header": c_header(description),
        "description": json.dumps(description, indent=2) + "\n",
        "vectors": vectors.as_hex().replace("\n", f". {credit}.\n", 1),
        "bench": f"// {credit}.\n{verilog_bench(description, vectors)}",
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    for kind, path in paths.items():
        with write_atomically(path) as file:
            file.write(texts[kind].encode())
    return paths


def _require_ours(path: Path) -> None:
    """An earlier export can be made again, and someone's own file of the same name cannot."""
    with path.open("rb") as file:
        if not re.search(b"Written by thresyn|thresyn-export", file.readline() + file.readline()):
            raise InputError(
                f"{path} exists, and is not from an export. Choose another folder or name."
            )
