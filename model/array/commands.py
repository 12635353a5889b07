"""The array's command set."""

from thresyn.model.commands import Command

ORDERS = ("rounds", "sequential", "synchronous")
"""Update orders, by their number in a command."""

RULES = ("none", "perceptron", "hebb")
"""What a memory was taught with, by the number that HOLD stores."""

MAX_STEPS = 2**16 - 1

_BITS = "one bit a neuron"
_COLUMN = "the weight from that input to each neuron"

STATUS = Command(
    name="STATUS",
    opcode=0x01,
    summary="Report what is held, and the passes or steps of the last command that counted them.",
    report=({"size": 16, "count": 16}, {"steps": 16, "rule": 2}),
)
CLEAR = Command(
    name="CLEAR",
    opcode=0x02,
    summary="Set the size in use, zero every weight, and hold no patterns.",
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
    arguments={"count": 16, "rule": 2},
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

COMMANDS = (
    STATUS,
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
    TRIALS,
)

MAX_TRIALS = 2**24 - 1
TRIAL_STRIDE = 0x9E3779B9
"""Added to the seed before each trial."""
XORSHIFT = (13, 17, 5)
"""Marsaglia's full-period shifts for 32 bits: left, right, left."""
