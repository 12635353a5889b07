"""What the model and the gateware may import. `make lint` checks the order of all the packages."""

import sys
import tomllib
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parent.parent
TOP_LEVEL = ["model", "hdl", "sim", "boards"]
FOR_GATEWARE = {
    "commands",
    "config",
    "interface",
    "link",
    "baud",
    "ethernet",
    "formats",
    "tables",
    "layout",
}


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("thresyn", include_external_packages=True, cache_dir=None)
    ours = [module for module in graph.modules if module.startswith("thresyn.")]
    return [(a, b) for a in ours for b in graph.find_modules_directly_imported_by(a)]


def layer(module):
    return [*module.split("."), ""][1]


def test_the_model_needs_only_numpy(imports):
    outside = {b for a, b in imports if layer(a) == "model" and not b.startswith("thresyn")}
    assert outside - sys.stdlib_module_names == {"numpy"}


def test_gateware_takes_no_algorithm_from_the_model(imports):
    taken = {b for a, b in imports if layer(a) == "hdl" and layer(b) == "model"}
    assert {module for module in taken if module.split(".")[-1] not in FOR_GATEWARE} == set()


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(["thresyn", *file.parent.relative_to(base).parts])
        for base, top in [(ROOT / "src/thresyn", "."), *((ROOT, top) for top in TOP_LEVEL)]
        for file in (base / top).rglob("__init__.py")
    }
    assert found == set(listed)
