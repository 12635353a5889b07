"""Where each threshold is kept: a RAM for each group of lanes and each bank."""

import numpy as np
from amaranth.hdl import Module, Value

from thresyn.hdl.lib.pipeline import delayed
from thresyn.hdl.lib.ram import Ram
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes


def groups_of(config: ArrayConfig) -> list[range]:
    """The lanes that share a memory and a copy of the control signals.

    Block RAMs are 9, 18 or 36 bits wide, so 18 lanes fill them at any threshold width. Where each
    lane has its own write enable, a block holds four.
    """
    size = 16 if config.prototypes_only else 18
    return [range(config.lanes)[first : first + size] for first in range(0, config.lanes, size)]


def keeps_copies(config: ArrayConfig) -> bool:
    """On a small part the groups' copies cost more than the wires, so synthesis may merge them."""
    return len(groups_of(config)) > 2


def threshold_label(lanes: range, bank: int) -> str:
    return f"thresholds of bank {bank} from lane {lanes.start}"


def add_thresholds(
    m: Module, config: ArrayConfig, lanes: range, bank: int, weights: Codes | None
) -> tuple[Ram, list[Value]]:
    """The RAM, holding its share of `weights` at power-up, and each lane's stored weight."""
    bits = config.threshold_bits
    m.submodules[f"thresholds_{bank}"] = ram = Ram(
        width=len(lanes) * bits,
        depth=config.bank_depth,
        enables=len(lanes) if config.prototypes_only else 1,
        single_port=config.single_port,
        label=threshold_label(lanes, bank),
        init=[] if weights is None else _rows(config, lanes, bank, weights),
    )
    stored = delayed(m, ram.read_data, config.read_latency - 1, "stored")[-1]
    return ram, [stored.word_select(lane, bits).as_signed() for lane in range(len(lanes))]


def _rows(config: ArrayConfig, lanes: range, bank: int, weights: Codes) -> list[int]:
    """All the columns of fold 0, then of fold 1, and so on."""
    bits, (neurons, inputs) = config.threshold_bits, weights.shape
    padded = np.zeros((config.folds * config.lanes, config.bank_columns * config.columns), int)
    padded[:neurons, :inputs] = weights % 2**bits
    ours = padded.reshape(config.folds, config.lanes, -1)[:, lanes, bank :: config.columns]
    rows = ours.transpose(0, 2, 1).reshape(config.bank_depth, -1).tolist()
    return [sum(code << lane * bits for lane, code in enumerate(row)) for row in rows]
