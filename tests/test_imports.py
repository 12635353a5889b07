"""The import rule: command line -> API -> devices -> boards -> sim -> hdl -> model."""

import sys
import tomllib
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["model", "hdl", "sim", "boards", "devices", "API", "cli"]
FOR_GATEWARE = {
    "commands",
    "config",
    "interface",
    "errors",
    "link",
    "cobs",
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
    name = [*module.split("."), ""][1].replace("__main__", "cli")
    return name if name in LAYERS else "API"


def test_imports_run_one_way(imports):
    assert {layer(importer) for importer, _ in imports} == set(LAYERS)
    upwards = [
        (importer, imported)
        for importer, imported in imports
        if imported.startswith("thresyn")
        and LAYERS.index(layer(imported)) > LAYERS.index(layer(importer))
    ]
    assert upwards == []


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
        for base, top in [(ROOT / "src/thresyn", "."), *((ROOT, top) for top in LAYERS[:4])]
        for file in (base / top).rglob("__init__.py")
    }
    assert found == set(listed)
