"""The layer engine's command set."""

from thresyn.model.commands import Command

LOSSES = ("perceptron", "squared", "cross-entropy", "huber")
"""What gives an output its error, by number in a command. The last is for regression."""

SYNAPSES = ("multiply", "threshold")
ACTIVATIONS = ("sigmoid", "relu")
"""Of the hidden neurons."""

REGRESSION_SINCE = RELU_SINCE = 2
"""The protocol version that brought them."""

MAX_PASSES = 2**16 - 1
MAX_SATURATIONS = 2**31 - 1
"""The count of saturations stops here."""

_ROW = "one weight a word, for each lane"
_INPUTS = "the value of each input"

STATUS = Command(
    name="STATUS",
    opcode=0x01,
    summary="Report the shape in use, and the tallies of the last TRAIN.",
    report=(
        {"passes": 16, "layers": 3, "synapse": 1, "activation": 1},
        {"mistakes": 16, "misclassified": 16},
        {"saturations": 31},
    ),
)
SHAPE = Command(
    name="SHAPE",
    opcode=0x02,
    summary="Set the number of layers in use, the kind of synapse and the hidden activation.",
    arguments={"layers": 3, "synapse": 1, "activation": 1},
)
WRITE_SIZE = Command(
    name="WRITE_SIZE",
    opcode=0x03,
    summary="Set the number of inputs (level 0), or of neurons in a layer (from level 1).",
    arguments={"size": 16, "level": 3},
)
READ_SIZE = Command(
    name="READ_SIZE",
    opcode=0x04,
    summary="Report the size of a level.",
    arguments={"level": 3},
    report=({"size": 16},),
)
WRITE_ROW = Command(
    name="WRITE_ROW",
    opcode=0x05,
    summary="Write one row of weights.",
    arguments={"row": 16},
    sends=_ROW,
)
READ_ROW = Command(
    name="READ_ROW",
    opcode=0x06,
    summary="Read one row of weights.",
    arguments={"row": 16},
    returns=_ROW,
)
WRITE_SAMPLE = Command(
    name="WRITE_SAMPLE",
    opcode=0x07,
    summary="Put a sample in a slot. Slots count from 1.",
    arguments={"slot": 16},
    sends=(
        "one target bit for each output of the build, or for regression a first word that is the "
        f"sum to aim for; then, from a new word, {_INPUTS}"
    ),
)
TRAIN = Command(
    name="TRAIN",
    opcode=0x08,
    summary=(
        "Learn from slots 1 to `count`, in order, `passes` times. The flag says that the last pass "
        "was clean, and `until_clean` stops at such a pass. A rate of 0 only tallies."
    ),
    arguments={"passes": 16, "loss": 2, "until_clean": 1},
    parameters=({"count": 16}, {"rate": 24}),
    once=True,
)
PREDICT = Command(
    name="PREDICT",
    opcode=0x09,
    summary="Run one sample forwards.",
    sends=_INPUTS,
    returns="the sum of each output neuron, one a word, with the fraction bits of a weight",
)

COMMANDS = (STATUS, SHAPE, WRITE_SIZE, READ_SIZE, WRITE_ROW, READ_ROW, WRITE_SAMPLE, TRAIN, PREDICT)
