"""Write an engine as one Verilog file, with a C header, a JSON description and a bench."""

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from thresyn.cli.designs import add_config_options, chosen_config, describe
from thresyn.cli.options import add_seed_option
from thresyn.cli.output import Outcome, table
from thresyn.devices.array import GRADED_PRESET
from thresyn.export.package import export
from thresyn.hdl.ports import BUSES
from thresyn.preload import read_preload


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--bus", choices=list(BUSES), default="axis", help="default: axis")
    parser.add_argument("--name", help="of the module and its files (default: thresyn_ENGINE)")
    parser.add_argument(
        "--load", type=Path, metavar="FILE", help="a saved memory or network to hold at power-up"
    )
    add_config_options(parser)
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    preload = args.load and read_preload(args.load)
    if preload:
        args.engine = args.engine or preload.config.engine
        if args.board and getattr(preload.config, "graded", False):
            args.preset = args.preset or GRADED_PRESET
    fitted = preload.config if preload and preload.config.engine == args.engine else None
    config = chosen_config(args, fitted)
    files = export(
        config, args.output, bus=args.bus, name=args.name, preload=preload, seed=args.seed
    )
    check = (
        f"cd {shlex.quote(str(args.output.absolute()))} && "
        f"iverilog -o bench {files['bench'].name} {files['verilog'].name} && vvp bench"
    )
    rows = [
        ("Design", describe(config)),
        ("Bus", args.bus),
        *[("Preloaded", args.load)] * bool(preload),
        *((kind.title(), path) for kind, path in files.items()),
        ("To check it", check),
    ]
    data = {"engine": config.engine, "config": asdict(config), "bus": args.bus}
    return Outcome(table(rows), data | {"module": files["verilog"].stem, "files": files})
