"""The array's command set."""

from dataclasses import replace

from thresyn.model.commands import Command

ORDERS = ("rounds", "sequential", "synchronous")
"""Update orders, by their number in a command."""

RULES = ("none", "perceptron", "hebb", "graded hebb", "prototype", "custom")
"""What a memory was taught with, by the number that HOLD stores. "custom" is the host."""
BINARY_RULES = tuple(rule for rule in RULES if rule not in ("graded hebb", "prototype"))

MAX_STEPS = 2**16 - 1
MAX_TEMPERATURE = 2**18 - 1

_BITS = "one bit a neuron"
_MASK = "a mask of the free neurons, one bit each; then, from a new word,"
_COLUMN = "the weight from that input to each neuron"

STATUS = Command(
    name="STATUS",
    opcode=0x01,
    summary="Report what is held, and the passes or steps of the last command that counted them.",
    report=({"size": 16, "count": 16}, {"steps": 16, "rule": 3}),
)
CLEAR = Command(
    name="CLEAR",
    opcode=0x02,
    summary="Set the size in use, zero every weight, and hold no patterns. Write slots anew.",
    arguments={"size": 16},
)
WRITE_COLUMN = Command(
    name="WRITE_COLUMN",
    opcode=0x03,
    summary="Write one column of weights. A neuron's weight from itself stays zero.",
    arguments={"column": 16},
    sends=_COLUMN,
)
READ_COLUMN = Command(
    name="READ_COLUMN",
    opcode=0x04,
    summary="Read one column of weights.",
    arguments={"column": 16},
    returns=_COLUMN,
)
WRITE_PATTERN = Command(
    name="WRITE_PATTERN",
    opcode=0x05,
    summary="Put a pattern in a slot.",
    arguments={"slot": 16},
    sends=_BITS,
)
READ_PATTERN = Command(
    name="READ_PATTERN",
    opcode=0x06,
    summary="Read the pattern in a slot.",
    arguments={"slot": 16},
    returns=_BITS,
)
HOLD = Command(
    name="HOLD",
    opcode=0x07,
    summary="Declare the first `count` slots held, and note the rule for STATUS.",
    arguments={"count": 16, "rule": 3},
)
RECALL = Command(
    name="RECALL",
    opcode=0x08,
    summary="Update from a probe for at most `limit` steps. The flag says that it settled.",
    arguments={"limit": 16, "order": 2},
    sends=_BITS,
    returns=_BITS,
)
PERCEPTRON = Command(
    name="PERCEPTRON",
    opcode=0x09,
    summary="Train on the held patterns for at most `passes`. The flag says that one was clean.",
    arguments={"passes": 16},
    parameters=({"margin": 32},),
    once=True,
)
HEBB = Command(
    name="HEBB",
    opcode=0x0A,
    summary="Apply the paper's rule to the held patterns from slot `first` on, `passes` times.",
    arguments={"passes": 16},
    parameters=({"step": 16, "first": 16},),
    once=True,
)
RELAX = Command(
    name="RELAX",
    opcode=0x0B,
    summary="Move every weight one code towards zero.",
    once=True,
)
TRIALS = Command(
    name="TRIALS",
    opcode=0x0C,
    summary="Recall `count` corruptions of the pattern in `slot`, and tally how they end.",
    arguments={"limit": 16, "order": 2},
    parameters=({"slot": 16, "flips": 16}, {"count": 24}, {"seed": 32}),
    report=({"recalled": 24}, {"unsettled": 24}),
)
COMPLETE = Command(
    name="COMPLETE",
    opcode=0x0D,
    summary=(
        "Fill in the free neurons from the others, and RECALL with only those free. Then, unless "
        "`hold` is set, go on with all free."
    ),
    arguments={"limit": 16, "order": 2, "hold": 1},
    sends=f"{_MASK} {_BITS}",
    returns=_BITS,
    since=2,
)
SAMPLE = Command(
    name="SAMPLE",
    opcode=0x0E,
    summary=(
        "Visit every neuron in turn, `sweeps` times, and update the free ones at a temperature. "
        "The flag says that no free neuron is then unstable."
    ),
    arguments={"sweeps": 16},
    parameters=({"temperature": 18}, {"seed": 32}),
    sends=f"{_MASK} {_BITS}",
    returns=_BITS,
    since=2,
)
FINE_PERCEPTRON = Command(
    name="FINE_PERCEPTRON",
    opcode=0x0F,
    summary="As PERCEPTRON, but each update touches one synapse in 2**`log_spacing`.",
    arguments={"passes": 16, "log_spacing": 3},
    parameters=({"margin": 32}, {"seed": 16}),
    once=True,
    since=2,
)
HIDING_TRIALS = replace(
    TRIALS,
    name="HIDING_TRIALS",
    opcode=0x10,
    summary="As TRIALS, but the `flips` neurons are unknown, and each recall is a COMPLETE.",
    since=2,
)

_LEVELS = "one level an input"

WRITE_LEVELS = Command(
    name="WRITE_LEVELS",
    opcode=0x11,
    summary="Put a graded pattern in a slot.",
    arguments={"slot": 16},
    sends=_LEVELS,
)
READ_LEVELS = Command(
    name="READ_LEVELS",
    opcode=0x12,
    summary="Read the graded pattern in a slot.",
    arguments={"slot": 16},
    returns=_LEVELS,
)
GRADED_RECALL = Command(
    name="GRADED_RECALL",
    opcode=0x13,
    summary="As RECALL, with graded states. A gain of 0 is the hard threshold.",
    arguments={"limit": 16, "literal": 1, "order": 2},
    parameters=({"gain": 16},),
    sends=_LEVELS,
    returns=_LEVELS,
)
GRADED_HEBB = Command(
    name="GRADED_HEBB",
    opcode=0x14,
    summary="As HEBB, on the graded patterns, at a rate of `rate` / 2**bits.",
    arguments={"passes": 16, "literal": 1},
    parameters=({"rate": 18, "first": 14},),
    once=True,
)
HOLD_PROTOTYPES = Command(
    name="HOLD_PROTOTYPES",
    opcode=0x15,
    summary="Declare the first `count` neurons prototypes, of `inputs` levels each.",
    parameters=({"inputs": 16, "count": 16},),
)
PROTOTYPES = Command(
    name="PROTOTYPES",
    opcode=0x16,
    summary="Report the prototypes' number and length.",
    report=({"inputs": 16, "count": 16},),
)
WRITE_PROTOTYPE = Command(
    name="WRITE_PROTOTYPE",
    opcode=0x17,
    summary="Set one neuron's thresholds and label.",
    arguments={"neuron": 16},
    parameters=({"label": 16},),
    sends=_LEVELS,
)
READ_PROTOTYPE = Command(
    name="READ_PROTOTYPE",
    opcode=0x18,
    summary="Read one neuron's thresholds and label.",
    arguments={"neuron": 16},
    report=({"winner": 16, "label": 16},),
    returns=_LEVELS,
)
MATCH = Command(
    name="MATCH",
    opcode=0x19,
    summary="Find the nearest prototype. Refused if there is none.",
    report=({"distance": 32}, READ_PROTOTYPE.report[0]),
    sends=_LEVELS,
)
TEACH = Command(
    name="TEACH",
    opcode=0x1A,
    summary="Learn `samples` in turn. STATUS then gives the number of wrong answers as its steps.",
    arguments={"samples": 16},
    parameters=({"rate": 16, "capacity": 16},),
    sends="for each sample, a word with its label and then its levels",
    once=True,
)
GRADED_COMPLETE = Command(
    name="GRADED_COMPLETE",
    opcode=0x1B,
    summary="GRADED_RECALL with only the free neurons. Then, unless `hold` is set, with all.",
    arguments={"limit": 16, "literal": 1, "order": 2, "hold": 1},
    parameters=({"gain": 16},),
    sends=f"{_MASK} {_LEVELS}",
    returns=_LEVELS,
    since=2,
)
MATCH_KNOWN = Command(
    name="MATCH_KNOWN",
    opcode=0x1C,
    summary="As MATCH, but a level of -2**(bits - 1) is unknown, and counts in no distance.",
    report=MATCH.report,
    sends=_LEVELS,
    since=2,
)

BINARY_COMMANDS = (
    CLEAR,
    WRITE_COLUMN,
    READ_COLUMN,
    WRITE_PATTERN,
    READ_PATTERN,
    HOLD,
    RECALL,
    PERCEPTRON,
    HEBB,
    RELAX,
    COMPLETE,
)
LEVEL_COMMANDS = (WRITE_LEVELS, READ_LEVELS, GRADED_RECALL, GRADED_HEBB, GRADED_COMPLETE)
PROTOTYPE_COMMANDS = (
    HOLD_PROTOTYPES,
    PROTOTYPES,
    WRITE_PROTOTYPE,
    READ_PROTOTYPE,
    MATCH,
    TEACH,
    MATCH_KNOWN,
)
COMMANDS = (
    STATUS,
    *BINARY_COMMANDS,
    TRIALS,
    SAMPLE,
    FINE_PERCEPTRON,
    HIDING_TRIALS,
    *LEVEL_COMMANDS,
    *PROTOTYPE_COMMANDS,
)

MAX_TRIALS = 2**24 - 1
TRIAL_STRIDE = 0x9E3779B9
"""Added to the seed before each trial."""
XORSHIFT = (13, 17, 5)
"""Marsaglia's full-period shifts for 32 bits: left, right, left."""
FINE_XORSHIFT = (7, 9, 8)
"""Likewise for 16 bits. That generator picks the synapses of a fine update."""
