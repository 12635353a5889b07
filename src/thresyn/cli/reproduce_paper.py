"""The figures of Hartstein and Koch's paper, and a test of each of its claims."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from thresyn.cli.experiments import add_experiment_options, check_output, rig_options, workers
from thresyn.cli.output import Outcome, paragraphs
from thresyn.experiments.records import claim_folder, device_name
from thresyn.model.array.commands import ORDERS
from thresyn.reproduce.paper.report import FILES, PAGE, reproduce

FOLDER = "thresyn-paper"


def add_arguments(parser: ArgumentParser) -> None:
    add_experiment_options(parser, FOLDER, networks=50)
    parser.add_argument("--bits", type=int, help="of each threshold (default: 8, or the build's)")
    parser.add_argument("--order", choices=ORDERS, default=ORDERS[0], help="(default: %(default)s)")
    parser.add_argument(
        "--step", type=int, help="of the Hebbian rule, in codes (default: 2^(bits-4))"
    )


def run(args: Namespace) -> Outcome:
    check_output(args, FOLDER, FILES)
    with workers(args):
        result = reproduce(
            threshold_bits=args.bits, order=args.order, step=args.step, **rig_options(args)
        )
    folder = args.output or claim_folder(FOLDER)
    result.save(folder)
    capacity, claims = result.capacity, result.claims
    text = paragraphs(
        f'Hartstein and Koch, "A Self-Learning Neural Network", on {device_name(result.facts)}, '
        f"with {args.networks:,} networks a point. The capacity of {args.neurons} neurons is "
        f"{capacity.value:.1f} ± {capacity.error:.1f} patterns.",
        "\n".join(f"{c.verdict:15}{c.claim}\n{'':15}{c.measured}" for c in claims),
        *result.measurements.left_out,
        f"{sum(claim.holds for claim in claims)} of {len(claims)} claims hold. The figures and "
        f"each claim's criterion are in\n{folder / PAGE}",
    )
    data = {
        "capacity": capacity.value,
        "capacity_error": capacity.error,
        "claims": [asdict(claim) for claim in claims],
        "figures": result.tables,
        "folder": folder,
        "page": folder / PAGE,
    }
    return Outcome(text, result.facts | data)
