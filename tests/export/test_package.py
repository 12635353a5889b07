import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from thresyn import BackpropClassifier, Memory
from thresyn.cli.main import main
from thresyn.drivers.engines import driver_for
from thresyn.export.package import export
from thresyn.hdl.engines import ENGINES, core_for
from thresyn.hdl.ports import BUSES
from thresyn.hdl.verilog import to_verilog
from thresyn.model.array.config import ArrayConfig
from thresyn.model.layers.config import LayersConfig
from thresyn.preload import read_preload
from thresyn.sim.cocotb.verify import run_cocotb
from thresyn.sim.cxxrtl.compiled import CompiledCore

NAMES = ['*/ "a" \\', "??/ é\n`b"]
PATTERNS = np.random.default_rng(0).random((2, 12)) < 0.5
FEATURES = np.column_stack([load_iris().data, np.ones(150)])
BUILDS = {
    "array": ["--neurons=16", "--lanes=4", "--set=patterns=16", "--set=trials=true"],
    "layers": ["--lanes=2", "--set=sample_rows=32"],
}
"""Other tests compile the same array."""
CC = ["cc"] if shutil.which("cc") else [sys.executable, "-m", "ziglang", "cc"]
C99 = [*CC, "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The folder with a preloaded export of an engine for a bus, named `core`."""
    root = tmp_path_factory.mktemp("exports")
    memory = Memory(12, shape=(3, 4))
    memory.store(PATTERNS, names=NAMES)
    memory.save(root / "array.npz")
    labels = np.array([*NAMES, "c"])[load_iris().target]
    BackpropClassifier(4, passes=20).fit(FEATURES, labels).save(root / "layers.npz")

    def folder_for(engine, bus):
        folder = root / f"{engine}-{bus}"
        options = [f"-o={folder}", f"--bus={bus}", f"--load={root / engine}.npz", "--name=core"]
        assert folder.exists() or not main(["export", *options, *BUILDS[engine]])
        return folder

    return folder_for


def run_bench(folder, verilog="core.v"):
    subprocess.run(["iverilog", "-g2005", "-obench", "core_tb.v", verilog], cwd=folder, check=True)
    return subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("bus", BUSES)
@pytest.mark.parametrize("engine", ENGINES)
def test_the_verilog_passes_its_own_bench_and_the_header_is_c99(exported, engine, bus):
    folder = exported(engine, bus)
    done, vectors = run_bench(folder), (folder / "core_vectors.hex").read_text()
    expected = len(re.findall("^[23]_", vectors, re.MULTILINE))
    assert (done.returncode, done.stdout) == (0, f"PASS: {expected} result words as expected\n")
    assert re.findall(r"^(\d+)%: line", done.stderr, re.MULTILINE)[:7] == [
        *map(str, range(10, 80, 10))
    ]
    subprocess.run([*C99, "-fsyntax-only", "-xc", folder / "core.h"], check=True)
    ports = re.search(r"module core\((.*?)\)", (folder / "core.v").read_text(), re.DOTALL)[1]
    description = json.loads((folder / "core.json").read_text())
    assert {port["name"] for port in description["ports"]} == set(re.findall(r"\w+", ports))
    tested = set(re.findall(r"// ([A-Z_]+)", vectors))
    assert {command["name"] for command in description["commands"]} == tested


def lint(folder, *files):
    done = subprocess.run(["verilator", "--lint-only", *files], cwd=folder, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")


@pytest.mark.parametrize("bus", BUSES)
@pytest.mark.parametrize("engine", ENGINES)
def test_verilator_has_no_warning_alone_or_beside_a_timescale(exported, engine, bus):
    folder = exported(engine, bus)
    lint(folder, "core.v")
    lint(folder, "--timing", "core.v", "core_tb.v")  # The bench has a timescale.


def test_verilator_has_no_warning_about_any_option_or_any_neighbour(tmp_path):
    config = ArrayConfig(neurons=9, lanes=3, threshold_bits=2, graded=True, sums_in_ram=2)
    config = config.changed(trials=True, temperature=True, read_latency=2)
    export(config, tmp_path, name="core", bench="none")
    (tmp_path / "plain.v").write_text("module plain; endmodule\n")
    (tmp_path / "timed.v").write_text("`timescale 1ns / 1ps\nmodule timed; endmodule\n")
    lint(tmp_path, "--top-module", "core", "timed.v", "core.v")
    lint(tmp_path, "--top-module", "plain", "plain.v", "core.v")


def test_fusesoc_lints_it_and_runs_its_bench(exported, tmp_path):
    environment = os.environ | {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "DATA")}
    fusesoc = [
        Path(sys.executable).with_name("fusesoc"),
        f"--cores-root={exported('array', 'axis')}",
    ]
    for target in ("lint", "sim"):
        command = [*fusesoc, "run", f"--target={target}", "core"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert "PASS: " in printed


def test_it_prints_the_resources_and_the_cycles_of_the_rtl(exported, thresyn_cli):
    path = exported("layers", "axis").parent / "layers.npz"
    _, printed, _ = thresyn_cli("export", "-o.", f"--load={path}", *BUILDS["layers"])
    config = LayersConfig(**json.loads(Path("thresyn_layers.json").read_text())["config"])
    device = driver_for(config, CompiledCore(config))
    device.restore(read_preload(path).contents)
    cycles = device.predict(np.ones((1, 5), int)).cycles.item()
    assert re.search(rf"^Cycles +{cycles} to predict with 5-4-3$", printed, re.MULTILINE)
    assert re.search(
        r"^Resources +[\d,]+ flip-flops, [\d,]+ bits of memory, ", printed, re.MULTILINE
    )
    assert "use --decimals 2" in printed


def test_an_export_with_no_bench_removes_the_earlier_one_and_counts_cells(thresyn_cli):
    Path("thresyn_array_tb.v").write_text("// Written by thresyn")
    options = ["--neurons=2", "--threshold-bits=2", "--bench=none", "--synth=ice40", "--json"]
    _, printed, _ = thresyn_cli("export", "-o.", *options)
    assert sorted(path.suffix for path in Path().iterdir()) == [".core", ".h", ".json", ".v"]
    counted, cells = (printed["resources"][source] for source in ("counted", "ice40"))
    assert 100 < cells["flip-flops"] <= counted["flip-flops"] and cells["LUTs"] > 100
    assert (counted["multipliers"], printed["cycles"]) == (0, None)


@pytest.mark.parametrize("bus", BUSES)
def test_the_bench_fails_a_core_with_one_wrong_weight(exported, bus):
    folder = exported("array", bus)
    contents = read_preload(folder.parent / "array.npz").contents
    contents.weights[3, 7] ^= 1
    config = ArrayConfig(**json.loads((folder / "core.json").read_text())["config"])
    (folder / "wrong.v").write_text(to_verilog(BUSES[bus](core_for(config, contents)), "core"))
    done = run_bench(folder, "wrong.v")
    assert done.returncode
    assert re.search(r"FAIL at line \d+ of the vectors: expected", done.stdout)


@pytest.mark.parametrize("bus", BUSES)
@pytest.mark.parametrize("engine", ENGINES)
def test_other_bus_models_drive_it(exported, engine, bus, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    verilog, job = ((exported(engine, bus) / f"core.{end}").read_text() for end in ("v", "json"))
    log = run_cocotb(verilog, "core", "bus_bench", tmp_path, environment={"DESCRIPTION": job})
    assert "PASS=1 FAIL=0" in log, log
    assert int(re.search(r"COMPARED (\d+) VALUES", log)[1]) > 50


PROGRAM = """
#include <stdint.h>
uint32_t (*bus)(int, uint32_t);
#define CORE_READ(base, reg) ((void)base, bus(reg, 0))
#define CORE_WRITE(base, reg, word) bus(reg, word)
#include "core.h"
void connect(uint32_t (*to)(int, uint32_t)) { bus = to; }
#ifdef CORE_FEATURES
const char *run(const double *x, int32_t *codes) {
    uint32_t words[8] = {0}, reply[8];
    size_t n = core_predict(words), i;
    for (i = 0; i < CORE_FEATURES; i++) {
        core_put(words + n, i, CORE_VALUE_CELL_BITS, core_input(i, x[i]));
        codes[i] = core_get(words + n, i, CORE_VALUE_CELL_BITS);
    }
    n += core_words_for(CORE_FEATURES, CORE_VALUE_CELL_BITS);
    return core_exchange(0, words, n, reply, 8) ? core_class_name(core_class(reply)) : 0;
}
#else
const char *run(const double *x, int32_t *states) {
    uint32_t words[8] = {0}, reply[8];
    size_t n = core_recall(words, 100, CORE_ORDERS_SEQUENTIAL), i;
    for (i = 0; i < CORE_SIZE; i++) core_put(words + n, i, 1, x[i] > 0);
    n = core_exchange(0, words, n + core_words_for(CORE_SIZE, 1), reply, 8);
    for (i = 0; i < CORE_SIZE; i++) states[i] = core_get(reply, i, 1);
    return n && core_trailer_flag(reply[n - 1]) ? core_pattern_name(1) : 0;
}
#endif
"""


def c_program(folder, config_type, command_words, reply_words):
    """PROGRAM's `run`, with registers that lead to the compiled RTL."""
    (folder / "program.c").write_text(PROGRAM)
    subprocess.run([*C99, "-shared", "-fPIC", "program.c", "-oprogram.so"], cwd=folder, check=True)
    config = config_type(**json.loads((folder / "core.json").read_text())["config"])
    core, sent, reply = CompiledCore(config), [], []
    driver_for(config, core).restore(read_preload(folder.parent / f"{config.engine}.npz").contents)

    @ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_int, ctypes.c_uint32)
    def bus(register, word):
        if register == 0:
            sent.append(word)
            if len(sent) == command_words:
                words = core.exchange(np.array([sent]), reply_words, once=False, patience=10**6)
                reply.extend(words[0].tolist())
                sent.clear()
        return reply.pop(0) if register == 1 else 1 + 2 * bool(reply) + 4 * (len(reply) == 1)

    library = ctypes.CDLL(folder / "program.so")
    library.run.restype = ctypes.c_char_p

    def run(values):
        library.connect(bus)
        values, out = np.array(values, float), np.zeros(len(values), np.int32)
        return library.run(values.ctypes, out.ctypes).decode(), out.tolist()

    return run


def test_c_recalls(exported):
    run = c_program(exported("array", "wishbone"), ArrayConfig, 2, 2)
    assert run(PATTERNS[1] ^ (np.arange(12) == 5)) == (NAMES[1], PATTERNS[1].tolist())


def test_c_classifies_as_python_does(exported):
    folder = exported("layers", "wishbone")
    run = c_program(folder, LayersConfig, 3, 4)
    classifier = BackpropClassifier.load(folder.parent / "layers.npz")
    scaling = classifier.scaling_
    ties = scaling.centre + np.arange(-9, 9)[:, None] / 64 * scaling.spread.clip(max=9)
    rows = np.vstack([FEATURES, ties, FEATURES[:1] * [[1e9], [-1e9]]])
    codes = classifier.formats_.value.encode(scaling.apply(rows)).tolist()
    assert [run(row) for row in rows] == list(zip(classifier.predict(rows), codes, strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name=a;b"], "must be a letter"),
        (["--name=module", "--neurons=2"], "reserved word"),
        (["--name=mine"], "mine.v exists, and is not from an export"),
        (["--load=m.v", "--name=m"], "it is one of the inputs"),
        (["--load=m.v", "--engine=layers"], "Pass --engine array"),
        (["--load=m.v", "--neurons=4"], "this build holds 4"),
        (["--load=m.v", "--set=single_port=true"], "blank at power-up"),
        (["--decimals=10"], "decimals must be a whole number from 0 to 9"),
        (["--for=mine.v"], "--for needs --load"),
        (["--for=mine.v", "--load=m.v", "--bus=axis"], "--bus does not apply with --for"),
        (["--for=mine.v", "--load=m.v"], "mine.v is not the .json file of an export"),
        (["--for=none.json", "--load=m.v"], "none.json: No such file"),
    ],
)
def test_refusals(thresyn_cli, options, message):
    Memory(8).save("m.v")
    Path("mine.v").write_text("module mine; endmodule")
    status, _, errors = thresyn_cli("export", "-o.", *options)
    assert (status, message in errors) == (1, True), errors
    assert sorted(path.name for path in Path().iterdir()) == ["m.v", "mine.v"]


def test_a_refused_export_leaves_no_folder(thresyn_cli):
    status, _, error = thresyn_cli("export", "-o", "new/core", "--neurons=2", "--name=module")
    assert (status, "reserved word" in error) == (1, True)
    assert not Path("new").exists()


def test_new_contents_must_suit_the_export_that_they_are_for(exported, thresyn_cli):
    description = exported("array", "axis") / "core.json"
    Path("changed.json").write_text(description.read_text().replace('"lanes": 4', '"lanes": 8'))
    for size, earlier, message in (
        (17, description, "this build holds 16"),
        (9, exported("layers", "axis") / "core.json", "is for the array engine"),
        (9, "changed.json", "has been changed"),
    ):
        Memory(size).save("new.npz")
        status, _, error = thresyn_cli("export", "-o.", "--load=new.npz", f"--for={earlier}")
        assert (status, message in error) == (1, True), error
    _, printed, _ = thresyn_cli("export", "-o.", "--load=new.npz", f"--for={description}")
    assert "core_load(&engine, core_contents());" in printed
    assert [path.name for path in Path().glob("*.h")] == ["core_contents.h"]
