"""The perceptron rule step by step: the worked example and XOR, or a truth table of your own."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device
from thresyn.cli.output import Outcome, paragraphs, table
from thresyn.reproduce import perceptron as source
from thresyn.reproduce.tables import FORMS, TruthTable

MAX_LINES = 64
ENDINGS = {
    "clean": "Converged: pass {passes} is clean, and the weights are {weights}.",
    "cycle": (
        "No convergence: pass {passes} ends on {weights}, which a pass has already started from. "
        "The rule would go round for ever, since no line separates these rows."
    ),
    "limit": "No convergence within {passes} passes. The weights are {weights}.",
}
Report = tuple[list[str], dict[str, Any]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--table", help=FORMS)
    parser.add_argument(
        "-o", "--plot", type=Path, metavar="FILE", help="the decision line: .gif, .png, .svg, .pdf"
    )
    parser.add_argument(
        "--passes", type=int, default=source.MAX_PASSES, help="the limit (default: %(default)s)"
    )
    add_device_options(parser, "sim")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    truth = source.EXAMPLE if args.table is None else TruthTable.parse(args.table)
    if args.plot is not None:
        from thresyn.reproduce import decision_line  # matplotlib is slow to import.

        decision_line.check_path(args.plot)
    history = source.teach(truth, passes=args.passes, **chosen_device(args))
    text, data = _report(history, args)
    rule = f"The rule, on {args.on}: A = 1 when w.x >= 0, with x0 = 1. Then w <- w + (D - A) x."
    if args.table is None:
        missed = " and ".join(map(str, source.rows_missed(truth, source.PRINTED_ANSWER)))
        error = (
            f"The text's own answer, {source.PRINTED_ANSWER}, is an error: those weights give "
            f"the wrong output for {missed}."
        )
        xor = source.teach(source.XOR, passes=args.passes, **chosen_device(args))
        xor_text, data["xor"] = _report(xor, args)
        data["printed_weights"] = source.PRINTED_ANSWER
        heading = 'The worked example in Marsalli, "McCulloch-Pitts Neurons":'
        text = [heading, *text, error, "XOR:", *xor_text]
    if args.plot is None:
        text.append("Pass --plot FILE.gif to see the decision line move.")
    else:
        decision_line.save_plot(history, args.plot)
        text.append(f"The plot is in\n{args.plot}")
    return Outcome(paragraphs(rule, *text), data | {"plot": args.plot})


def _report(history: source.History, args: Namespace) -> Report:
    text = [
        *_steps(history),
        ENDINGS[history.ending].format(passes=history.passes, weights=history.weights),
    ]
    data: dict[str, Any] = {
        "weights": history.weights,
        "converged": history.ending == "clean",
        "ending": history.ending,
        "passes": history.passes,
        "steps": [asdict(step) for step in history.steps],
    }
    if history.ending != "clean" and len(set(history.table.outputs)) == 2:
        more, data["backprop"] = _backprop(history.table, args)
        text += more
    return text, data


def _steps(history: source.History) -> list[str]:
    steps, notes = history.steps, []
    if len(steps) > MAX_LINES:
        steps = [step for step in steps if step.actual != step.desired][-MAX_LINES:]
        notes = [f"These are the last {len(steps)} corrections. --json has every step."]
    rows: list[tuple] = [("pass", "x", "w.x", "A", "D", "new w")]
    for step in steps:
        weights = step.weights if step.actual != step.desired else "unchanged"
        rows.append((step.pass_number, step.inputs, step.total, step.actual, step.desired, weights))
    return [table(rows), *notes]


def _backprop(truth: TruthTable, args: Namespace) -> Report:
    network = source.teach_by_backprop(truth, seed=args.seed, **chosen_device(args))
    outputs = network.predict_proba(truth.inputs)[:, 1]
    right = int(((outputs > 0.5) == truth.outputs).sum())
    rows = zip(truth.inputs, truth.outputs, (f"{y:.3f}" for y in outputs), strict=True)
    shape = "-".join(map(str, network.network_.sizes))
    text = [
        f"Backpropagation, with a {shape} network, gets {right} of {len(outputs)} rows right after "
        f"{network.n_iter_:,} passes:",
        table([("x", "D", "output"), *rows]),
    ]
    return text, {"outputs": outputs, "learned": right == len(outputs), "passes": network.n_iter_}
