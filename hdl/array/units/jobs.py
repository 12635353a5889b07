"""What the graded commands ask of the scanner: one pass over a run of inputs or neurons."""

from enum import Enum

from amaranth.lib import data

from thresyn.hdl.array.lanes.beats import Mode
from thresyn.model.array.config import WORKING_SLOTS, ArrayConfig


class Reading(Enum):
    """How a job's sums are read out."""

    NONE = 0
    ACTIVATE = 1
    """Each neuron's new level goes to the other working slot, and changes are counted."""
    ROW = 2
    """What each beat added to one neuron's sum goes, scaled, to the other working slot."""
    NEAREST = 3
    """The lanes search for the smallest sum after the last beat, up to the job's neuron."""


def index_shape(config: ArrayConfig) -> range:
    return range(max(config.neurons, config.inputs))


def job_layout(config: ArrayConfig) -> data.StructLayout:
    index = index_shape(config)
    return data.StructLayout(
        {
            "slot": range(WORKING_SLOTS + config.patterns),
            "first": index,
            "last": index,
            # Move the slot's levels in from the command or out to the reply. That sends no beats,
            # unless they are `active`.
            "receive": 1,
            "send": 1,
            # Send a beat for each index, with the slot's level. Only `active` ones read columns.
            "mode": Mode,
            "active": 1,
            "absolute": 1,
            "negate": 1,
            "neuron": index,
            "each_neuron": 1,
            "reading": Reading,
            # Scale a row by one, and not by the command's rate.
            "whole": 1,
            # Zero the sums first.
            "restart": 1,
            # Send zero, the level's negative or the Hebbian change in its place.
            "silent": 1,
            "invert": 1,
            "hebb": 1,
            # Leave out each input that is received as the one code below -max_code.
            "known_only": 1,
            # Also keep the level as the Hebbian rule's own, or copy it to the other working slot.
            "own": 1,
            "copy": 1,
        }
    )
