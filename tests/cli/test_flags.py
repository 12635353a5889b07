import ast
import pkgutil
import re
from pathlib import Path

import pytest

import thresyn
from thresyn.cli.flags import with_flags
from thresyn.common.errors import option


@pytest.mark.parametrize(
    ("named", "flag"),
    [
        (option("size", "8x8"), "--size 8x8"),
        (option("label"), "--label"),
        (option("drop_bad_rows", True), "--drop-bad-rows"),
        (option("header", False), "--no-header"),
        (option("single_port", False), "--set single_port=false"),
        (option("threshold_bits", 4), "--threshold-bits 4"),
    ],
)
def test_a_parameter_is_printed_as_its_flag(named, flag):
    assert "--" not in named
    assert with_flags(f"Pass {named}.", own={"threshold_bits"}) == f"Pass {flag}."


def strings_in(path):
    """Those that are values, and so not docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    alone = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in alone)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_message_in_the_library_names_a_flag():
    flags, messages = set(), []
    for module in pkgutil.walk_packages(thresyn.__path__, "thresyn."):
        strings = strings_in(Path(module.module_finder.find_spec(module.name).origin))
        if module.name.startswith("thresyn.cli."):
            flags |= {text for text in strings if re.fullmatch(r"--[a-z-]+", text)}
        else:  # A string with no space is an argument for another program.
            messages += [(module.name, text) for text in strings if " " in text]
    assert len(flags) > 30 and len(messages) > 300
    assert [each for each in messages if flags & set(re.findall(r"--[a-z-]+", each[1]))] == []
