"""Compare the generated Verilog with the golden model under cocotb.

The bench sends seeded random commands, stalls both streams, tries refusals and resets, and stops
at the first mismatch.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from thresyn.cli.designs import add_config_options, chosen_design, describe
from thresyn.cli.options import add_seed_option
from thresyn.cli.output import Outcome
from thresyn.common.files import check_writable
from thresyn.sim.cocotb.verify import SIMULATORS, verify


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)
    add_seed_option(parser)
    parser.add_argument(
        "--commands",
        type=int,
        help="at least this many (default: 40, or more if the build is small)",
    )
    parser.add_argument(
        "--simulator", choices=SIMULATORS, help="default: Verilator if it is recent, else Icarus"
    )
    parser.add_argument(
        "--waves",
        type=Path,
        metavar="FILE",
        help="write waveforms: .fst under Icarus, .vcd under Verilator",
    )


def run(args: Namespace) -> Outcome:
    config = chosen_design(args).config
    if args.waves is not None:
        check_writable(args.waves)
    result = verify(
        config, seed=args.seed, commands=args.commands, simulator=args.simulator, waves=args.waves
    )
    lines = [
        describe(config),
        f"{result.simulator.title()}, seed {args.seed}: {result.commands:,} commands, "
        f"{result.cycles:,} cycles, {result.values:,} values compared.",
        result.failure or "No mismatches.",
        *([f"The waveforms are in {args.waves}."] if args.waves else []),
    ]
    data = {"config": asdict(config), "seed": args.seed, "mismatches": int(bool(result.failure))}
    return Outcome("\n".join(lines), data | asdict(result), ok=not result.failure)
