"""Whatever the command set names, the model runs it and the directed checks send it."""

from dataclasses import asdict

import numpy as np
import pytest

from thresyn.common.errors import InputError
from thresyn.drivers.graded import array_driver
from thresyn.model.array import commands as c
from thresyn.model.array import rules
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.model.array.graded_device import array_model
from thresyn.model.array.interface import RecallOptions
from thresyn.model.array.recall import TOGETHER
from thresyn.model.commands import pack_fields, unpack_fields
from thresyn.sim.checks.suites import checks_for, random_commands

WHOLE = ArrayConfig(neurons=20, threshold_bits=3, trials=True, graded=True, temperature=True)


class Recorder:
    """Runs checks on the model, and is the channel of a driver that only notes what it sends."""

    version = 255

    def __init__(self, config):
        self.headers, self.rules = {command.opcode: [] for command in c.COMMANDS}, set()
        self.model, self.commands = array_model(config), 0
        self.device = array_driver(config, self)

    def exchange(self, commands, reply_words, **_):
        for header in commands[:, 0]:
            self.headers[header & 255].append(header)
        replies = np.zeros((len(commands), reply_words), np.uint32)
        if c.PROTOTYPES.opcode in commands[:, 0]:
            replies[0, 0] = pack_fields(c.PROTOTYPES.report[0], {"inputs": 1, "count": 1})
        if c.STATUS.opcode in commands[:, 0]:
            held = asdict(self.model.status()) | {"steps": 0}
            held["rule"] = c.RULES.index(held["rule"])
            replies[0, :2] = [pack_fields(layout, held) for layout in c.STATUS.report]
        return replies

    def run(self, command, action, *axes):
        self.commands += 1
        result = action(self.model)
        action(self.device)
        self.rules.add(self.model.status().rule)
        return result


def test_one_build_has_every_command_and_rule():
    assert set(WHOLE.commands) == set(c.COMMANDS)
    assert set(WHOLE.rules) == set(c.RULES)


@pytest.mark.parametrize(
    "config", [WHOLE, ArrayConfig(neurons=12), ArrayConfig(neurons=12, prototypes_only=True)]
)
def test_the_checks_use_every_command_order_and_rule_of_a_build(config):
    recorder = Recorder(config)
    for check in checks_for(config).values():
        check(recorder, np.random.default_rng(0))
    sent = {command for command in c.COMMANDS if recorder.headers[command.opcode]}
    assert sent == set(config.commands)
    assert recorder.rules == set(config.rules)
    for command in sent:
        fields = unpack_fields(command.header, np.array(recorder.headers[command.opcode]))
        if "order" in fields:
            assert set(fields["order"]) == set(range(len(c.ORDERS))), command.name


def test_the_random_commands_of_verify_use_every_command():
    recorder = Recorder(WHOLE)
    random_commands(recorder, np.random.default_rng(0), 1)
    assert {command for command in c.COMMANDS if recorder.headers[command.opcode]} == set(
        c.COMMANDS
    )


def test_the_model_has_every_order():
    assert set(TOGETHER) == set(c.ORDERS)


@pytest.mark.parametrize(("order", "limit"), [("random", 1), ("rounds", -1), ("rounds", 2**16)])
def test_options_that_no_command_can_carry_are_refused(order, limit):
    with pytest.raises(InputError, match="must be"):
        RecallOptions(order, limit)


def test_the_model_has_every_rule():
    learning = {command for command in WHOLE.commands if command.once}
    assert set(rules.BY_COMMAND) == learning - {c.GRADED_HEBB, c.TEACH}


def test_an_unknown_rule_is_refused():
    with pytest.raises(InputError, match="rule must be"):
        ArrayModel(WHOLE).hold(0, "oja")
