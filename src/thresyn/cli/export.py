"""Write an engine as one Verilog file, with a C driver, a FuseSoC core file and a bench."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from thresyn.cli.designs import (
    SHORTCUTS,
    add_config_options,
    add_load_option,
    chosen_design,
    describe,
)
from thresyn.cli.options import add_seed_option
from thresyn.cli.output import Outcome, table
from thresyn.common.errors import InputError
from thresyn.export.contents import features_of
from thresyn.export.description import Description
from thresyn.export.package import BENCHES, export, export_contents
from thresyn.export.resources import FAMILIES
from thresyn.hdl.ports import BUSES
from thresyn.preload import read_preload

CHOICES = ("bus", "decimals", "bench", "synth")
"""The options that go to `export` as they are, if they are given."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--bus", choices=list(BUSES), help="default: axis")
    parser.add_argument("--name", help="of the module and its files (default: thresyn_ENGINE)")
    add_load_option(parser)
    parser.add_argument(
        "--for",
        dest="earlier",
        type=Path,
        metavar="JSON",
        help="write only a header, with which C loads the --load file into that earlier export",
    )
    parser.add_argument(
        "--decimals",
        type=int,
        metavar="D",
        help="without floating point, C takes each measurement times 10**D (default: 0)",
    )
    parser.add_argument(
        "--bench", choices=BENCHES, help="full runs a large build at its full size (default: quick)"
    )
    parser.add_argument(
        "--synth", choices=list(FAMILIES), help="count the cells that Yosys maps it to"
    )
    add_config_options(parser)
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    if args.earlier is not None:
        return _contents_only(args)
    choice = chosen_design(args, args.load)
    config, preload = choice.config, choice.preload
    given = {name: value for name in CHOICES if (value := getattr(args, name)) is not None}
    files = export(config, args.output, name=args.name, preload=preload, seed=args.seed, **given)
    description = json.loads(files["description"].read_bytes())
    rows = [
        ("Design", describe(config)),
        ("Bus", description["bus"]),
        *[("Preloaded", args.load)] * bool(preload),
        *_costs(description),
        *_whole_numbers(description),
        *((kind.title(), path) for kind, path in files.items()),
    ]
    if "bench" in files:
        check = (
            f"cd {shlex.quote(str(args.output.absolute()))} && "
            f"iverilog -o bench {files['bench'].name} {files['verilog'].name} && vvp bench"
        )
        rows.append(("To check it", check))
    data = {key: description.get(key) for key in ("engine", "bus", "module", "resources", "cycles")}
    return Outcome(table(rows), data | {"config": asdict(config), "files": files})


def _contents_only(args: Namespace) -> Outcome:
    if args.load is None:
        raise InputError("--for needs --load, with the memory or network to load.")
    for name in (*CHOICES, *SHORTCUTS, "board", "preset", "engine", "set"):
        if getattr(args, name) not in (None, []):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{flag} does not apply with --for: that export has settled it.")
    path = export_contents(read_preload(args.load), args.earlier, args.output, name=args.name)
    module = json.loads(args.earlier.read_bytes())["module"]
    rows = [("Contents", path), ("To load them", f"{module}_load(&engine, {path.stem}());")]
    return Outcome(table(rows), {"module": module, "files": {"contents": path}})


def _costs(description: Description) -> Iterator[tuple[str, str]]:
    resources = description["resources"]
    for source, used in resources.items():
        counts = ", ".join(f"{count:,} {kind}" for kind, count in used.items())
        if source != "counted":
            yield f"On {source}", counts
        else:
            yield "Resources", counts + (" (--synth counts LUTs)" if len(resources) == 1 else "")
    for number, (job, cycles) in enumerate(description.get("cycles", {}).items()):
        yield "" if number else "Cycles", f"{cycles:,} to {job}"


def _whole_numbers(description: Description) -> Iterator[tuple[str, str]]:
    decimals = description["decimals"]
    if features := features_of(description["preloaded"] or {}, decimals):
        needed = max(feature.needed_decimals for feature in features)
        text = f"take each measurement times {10**decimals:,}"
        advice = f"; to reach every input code, use --decimals {needed}"
        yield "Integer calls", text + advice * (needed > decimals)
