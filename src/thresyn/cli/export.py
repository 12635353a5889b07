"""Write an engine as one Verilog file, with a C header, a JSON description and a bench."""

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from thresyn.cli.designs import add_config_options, add_load_option, chosen_design, describe
from thresyn.cli.options import add_seed_option
from thresyn.cli.output import Outcome, table
from thresyn.export.package import export
from thresyn.hdl.ports import BUSES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--bus", choices=list(BUSES), default="axis", help="default: axis")
    parser.add_argument("--name", help="of the module and its files (default: thresyn_ENGINE)")
    add_load_option(parser)
    add_config_options(parser)
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    choice = chosen_design(args, args.load)
    config, preload = choice.config, choice.preload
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
