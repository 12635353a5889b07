"""The header's calls, compiled, against the RTL and against buses that misbehave."""

import ctypes
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from thresyn import (
    BackpropClassifier,
    BackpropRegressor,
    Memory,
    PerceptronClassifier,
    PrototypeClassifier,
)
from thresyn.drivers.patience import patience_for
from thresyn.export.package import export, export_contents
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import pack_fields, words_for
from thresyn.model.layers.config import LayersConfig
from thresyn.preload import read_preload
from thresyn.sim.cxxrtl.compiled import CompiledCore

TIMED_OUT, FAULT, REFUSED, WRONG_CONTENTS, BAD_INPUT, TOO_LARGE, UNKNOWN = range(-1, -8, -1)
CC = ["cc"] if shutil.which("cc") else [sys.executable, "-m", "ziglang", "cc"]
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
ARRAY = ArrayConfig(neurons=5, inputs=7, lanes=2, threshold_bits=4, graded=True)
LAYERS = LayersConfig(lanes=2, sample_rows=32)
"""Other tests compile both."""

rng = np.random.default_rng(0)
X, Y = np.column_stack([load_iris().data, np.ones(150)]), load_iris().target
TENTHS = np.vstack(
    [np.rint(X * 10), rng.integers(-20, 99, (60, 5)), [2**31 - 1] * 5, [-(2**31)] * 5]
)

PROGRAM = """
static int (*send)(uint32_t), (*receive)(uint32_t *);
void join(int (*to)(uint32_t), int (*from)(uint32_t *)) { send = to; receive = from; }
int core_try_send(volatile uint32_t *base, uint32_t word) { (void)base; return send(word); }
int core_try_receive(volatile uint32_t *base, uint32_t *word) { (void)base; return receive(word); }
void core_reset(volatile uint32_t *base) { (void)base; }

static core_engine_t engine;
int load(int n) { engine = core_open(0); return core_load(&engine, all(n)); }
const char *name(int n) { return engine.contents->names[n]; }
int classify(const double *x, size_t n) { return core_classify(&engine, x, n); }
int classify_fixed(const int32_t *x, size_t n) { return core_classify_fixed(&engine, x, n); }
uint64_t most_cycles(const uint32_t *words) { return core_most_cycles(words); }
#ifdef CORE_OP_PREDICT
int regress(const double *x, size_t n, double *y) { return core_regress(&engine, x, n, y); }
int regress_fixed(const int32_t *x, size_t n, int32_t *y) {
    return core_regress_fixed(&engine, x, n, y);
}
#else
typedef unsigned char byte;
int recall_bits(byte *x, byte *known, size_t n) { return core_recall_bits(&engine, x, known, n); }
int recall_levels(int16_t *x, byte *known, size_t n) {
    return core_recall_levels(&engine, x, known, n);
}
int nearest(int16_t *x, byte *known, size_t n) { return core_nearest(&engine, x, known, n); }
#endif
"""


class Program:
    """PROGRAM, on a blank export whose streams lead to the compiled RTL. It can load `saved`."""

    def __init__(self, folder, config, saved):
        self.config, self.saved, self.core = config, saved, CompiledCore(config)
        self.sent, self.reply, self.stalls = [], [], np.random.default_rng(1)
        files = export(config, folder, name="core", decimals=1, bench="none")
        for name, each in saved.items():
            each.save(folder / f"{name}.npz")
            preload = read_preload(folder / f"{name}.npz")
            export_contents(preload, files["description"], folder, name=name)
        includes = "".join(f'#include "{name}_contents.h"\n' for name in saved)
        choices = "".join(f"n == {n} ? {name}_contents() : " for n, name in enumerate(saved))
        chooser = f"static const core_contents_t *all(int n) {{ return {choices}0; }}"
        (folder / "program.c").write_text(includes + chooser + PROGRAM)
        flags = ["-std=c99", *STRICT, "-shared", "-fPIC"]
        subprocess.run([*CC, *flags, "program.c", "-oprogram.so"], cwd=folder, check=True)
        self.folder, self.c = folder, ctypes.CDLL(folder / "program.so")
        self.c.name.restype, self.c.most_cycles.restype = ctypes.c_char_p, ctypes.c_uint64
        self.callbacks = (
            ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint32)(self.send),
            ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_uint32))(self.receive),
        )
        self.c.join(*self.callbacks)

    def load(self, name):
        self.contents = read_preload(self.folder / f"{name}.npz").contents
        assert self.c.load(list(self.saved).index(name)) == 0
        return self.saved[name]

    def send(self, word):
        if taken := self.stalls.random() < 0.8:
            self.sent.append(word)
        return taken

    def receive(self, word):
        if self.stalls.random() < 0.2:
            return 0
        if not self.reply:
            words, self.sent = np.array([self.sent], np.uint32), []
            replies = self.core.exchange(
                words, self.length(words[0, 0]), once=False, patience=10**6
            )
            self.reply = replies[0].tolist()
        word[0] = self.reply.pop(0)
        return 1 if self.reply else 2

    def length(self, header):
        (command,) = (each for each in self.config.commands if each.opcode == header & 255)
        data = 0
        if command.name == "PREDICT":
            data = self.contents.sizes[-1]
        elif command.returns:
            data = words_for(
                self.contents.patterns.shape[1], 4 if "level" in command.returns else 1
            )
        return len(command.report) + data + 1

    def call(self, function, values, kind, *rest):
        values = np.array(values, kind)
        return getattr(self.c, function)(values.ctypes, ctypes.c_size_t(len(values)), *rest)

    def recall(self, function, probe, known, kind):
        states = np.array(probe, kind)
        mask = None if known is None else np.array(known, np.uint8).ctypes
        return getattr(self.c, function)(states.ctypes, mask, ctypes.c_size_t(len(states))), states


def memory(patterns, rule, **options):
    made = Memory(5, threshold_bits=4, **options)
    made.store(patterns, rule, strict=False)
    return made


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    grey = np.random.default_rng(2).random((3, 7))
    prototypes = {"prototypes": 5, "threshold_bits": 4}
    saved = {
        "bits": memory([[1, 1, 0, 0, 1], [1, 0, 1, 0, 0]], "hebb"),
        "graded": memory(grey[:2, :5], "hebb", graded=True, gain=2),
        "prototypes": memory(grey, "prototype", inputs=7),
        "classifier": PrototypeClassifier(**prototypes).fit(X, Y),
        "wary": PrototypeClassifier(max_distance=0.6, unknown=UNKNOWN, **prototypes).fit(X, Y),
    }
    return Program(tmp_path_factory.mktemp("array"), ARRAY, saved)


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    saved = {
        "deep": BackpropClassifier((5, 4), passes=20).fit(X, Y),
        "threshold": BackpropClassifier(4, passes=9, synapse="threshold").fit(X * 3 - 7, Y),
        "sigmoid": BackpropClassifier(4, passes=20, activation="sigmoid").fit(X, Y),
        "imported": BackpropClassifier.from_weights(
            [rng.normal(size=(5, 6)), rng.normal(size=(6, 3))], [np.ones(6), np.zeros(3)], X
        ),
        "regressor": BackpropRegressor(4, passes=20).fit(X, 40 * X[:, 2] - 100),
        "vast": BackpropRegressor(4, passes=1).fit(X, 1e9 + X[:, 2]),
        "two": PerceptronClassifier(max_passes=9).fit(X, Y == 2),
    }
    return Program(tmp_path_factory.mktemp("layers"), LAYERS, saved)


@pytest.mark.parametrize(
    ("engine", "name"),
    [
        *(("layers", name) for name in ("deep", "threshold", "sigmoid", "imported", "two")),
        ("array", "classifier"),
    ],
)
def test_loaded_networks_classify_as_python_does_with_and_without_floats(request, engine, name):
    program = request.getfixturevalue(engine)
    classifier = program.load(name)
    expected = np.searchsorted(classifier.classes_, classifier.predict(TENTHS / 10)).tolist()
    assert len(set(expected)) > 1
    assert [program.call("classify", row / 10, float) for row in TENTHS] == expected
    assert [program.call("classify_fixed", row, np.int32) for row in TENTHS] == expected
    assert program.c.name(1).decode() == str(classifier.classes_[1])


def test_a_loaded_regressor_predicts_as_python_does(layers):
    real, whole = ctypes.c_double(), ctypes.c_int32()
    for row, expected in zip(TENTHS, layers.load("regressor").predict(TENTHS / 10), strict=True):
        assert layers.call("regress", row / 10, float, ctypes.byref(real)) == 0
        assert layers.call("regress_fixed", row, np.int32, ctypes.byref(whole)) == 0
        assert (real.value, whole.value) == (expected, round(10 * expected))
    assert layers.call("classify", X[0], float) == WRONG_CONTENTS
    layers.load("vast")
    assert layers.call("regress_fixed", TENTHS[0], np.int32, ctypes.byref(whole)) == TOO_LARGE


def test_a_sample_beyond_max_distance_is_unknown(array):
    rows = np.vstack([X, TENTHS / 10, X + np.array([0, 0, 0, 0, 1e-3])])
    expected = array.load("wary").predict(rows).tolist()
    assert set(expected) == {0, 1, 2, UNKNOWN}
    assert [array.call("classify", row, float) for row in rows] == expected
    assert array.call("classify_fixed", TENTHS[0], np.int32) == WRONG_CONTENTS


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", ["bits", "graded", "prototypes"])
def test_loaded_memories_recall_as_python_does(array, name, masked):
    loaded, rng = array.load(name), np.random.default_rng(3)
    for levels in rng.integers(-7, 8, (20, loaded.inputs)):
        known = rng.permutation(loaded.inputs) > 1 if masked else None
        if name == "bits":
            expected = loaded.recall(levels > 0, known=known)
            settled, states = array.recall("recall_bits", levels > 0, known, np.uint8)
            assert states.tolist() == expected.states.tolist()
        else:
            expected = loaded.recall(0.5 + levels / 14, known=known)
            settled, states = array.recall("recall_levels", levels, known, np.int16)
            assert states.tolist() == np.rint((expected.states - 0.5) * 14).tolist()
        assert settled == expected.settled
        if name == "prototypes":
            assert array.recall("nearest", levels, known, np.int16)[0] == expected.winner


def test_bad_input_and_the_wrong_contents_send_nothing(array):
    array.load("classifier")
    assert array.call("classify", X[0, :4], float) == WRONG_CONTENTS
    assert array.recall("recall_bits", [0] * 5, None, np.uint8)[0] == WRONG_CONTENTS
    for bad in (np.nan, np.inf, -np.inf):
        assert array.call("classify", [1, 1, 1, 1, bad], float) == BAD_INPUT
    array.load("graded")
    assert array.call("classify", X[0], float) == WRONG_CONTENTS
    assert array.recall("recall_levels", [0, 0, -8, 0, 0], None, np.int16)[0] == BAD_INPUT
    array.load("bits")
    assert array.recall("recall_bits", [0] * 5, [0] * 5, np.uint8)[0] == BAD_INPUT
    assert (array.c.load(99), array.sent) == (WRONG_CONTENTS, [])


@pytest.mark.parametrize("engine", ["array", "layers"])
def test_c_waits_at_least_as_long_as_python(request, engine):
    program, rng = request.getfixturevalue(engine), np.random.default_rng(4)
    for command in program.config.commands * 20:
        layouts = (command.header, *command.parameters)
        bits = {name: width for layout in layouts for name, width in layout.items()}
        fields = {name: int(rng.integers(2 ** rng.integers(n + 1))) for name, n in bits.items()}
        fields["opcode"] = command.opcode
        words = np.array([pack_fields(layout, fields) for layout in layouts])
        assert program.c.most_cycles(words.ctypes) >= patience_for(program.config, fields, None)


def test_it_is_c_plus_plus_too_and_links_for_a_processor_with_no_floating_point(array, layers):
    for program, name in ((array, "classifier"), (layers, "deep")):
        (program.folder / "small.c").write_text(
            f'#include "{name}_contents.h"\n'
            "int core_try_send(volatile uint32_t *base, uint32_t word) { return *base == word; }\n"
            "int core_try_receive(volatile uint32_t *base, uint32_t *word)\n"
            "{ return (int)(*word = *base); }\n"
            "void core_reset(volatile uint32_t *base) { *base = 0; }\n"
            "int start(core_engine_t *engine, const int32_t *x)\n"
            f"{{ core_load(engine, {name}_contents());\n"
            "  return core_classify_fixed(engine, x, 5); }\n"
        )
        zig = [sys.executable, "-m", "ziglang"]
        target = ["-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m", "-O2"]
        for command in (
            [*zig, "cc", *target, *STRICT, "-xc++", "-c", "small.c", "-oother.o"],
            [*zig, "cc", *target, *STRICT, "-DCORE_NO_FLOAT", "-c", "small.c", "-osmall.o"],
            [*zig, "ld.lld", "--entry=start", "small.o"],
        ):
            subprocess.run(command, cwd=program.folder, check=True)


def test_contents_for_another_build_do_not_compile(array, layers):
    shutil.copy(layers.folder / "deep_contents.h", array.folder)
    command = [*CC, "-fsyntax-only", "-xc", "deep_contents.h"]
    done = subprocess.run(command, cwd=array.folder, capture_output=True, text=True)
    assert done.returncode and "These contents are for another export of core" in done.stderr


BROKEN_BUS = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
static uint32_t stuck, reads_of_result, writes_of_reset;
#define CORE_READ(base, reg) ((void)base, reg == 2 ? stuck : (reads_of_result++, 0u))
#define CORE_WRITE(base, reg, word) ((void)base, (void)word, writes_of_reset += reg == 3)
#include "core_contents.h"
int main(int count, char **arguments) {
    core_engine_t engine = core_open(0);
    unsigned char states[2] = {1, 0};
    uint32_t command, reply[8];
    stuck = (uint32_t)atol(arguments[count - 1]);
    printf("%d ", core_recall_bits(&engine, states, NULL, 2));
    printf("%d%d %d ", states[0], states[1], reads_of_result > CORE_LONGEST_REPLY);
    printf("%d ", core_recall_bits(&engine, states, NULL, 2));
    printf("%d ", (int)core_exchange(0, &command, core_status(&command), reply, 8));
    printf("%d ", core_load(&engine, core_contents()));
    printf("%d", (int)writes_of_reset);
}
"""


def test_no_bus_can_make_a_call_wait_for_ever(thresyn_cli):
    Memory(2).save("two.npz")
    options = ["--load=two.npz", "--bus=wishbone", "--name=core", "--bench=none"]
    assert thresyn_cli("export", "-o.", *options)[0] == 0
    Path("broken.c").write_text(BROKEN_BUS)
    subprocess.run([*CC, "-std=c99", *STRICT, "broken.c", "-obroken"], check=True)
    for state, error, states in (
        (0, TIMED_OUT, "10"),  # Nothing is there.
        (1, TIMED_OUT, "10"),  # It never answers.
        (3, FAULT, "00"),  # It never stops answering.
        (2**32 - 1, FAULT, "10"),
    ):
        printed = subprocess.check_output(["./broken", str(state)], text=True, timeout=60)
        assert printed == f"{error} {states} 1 {WRONG_CONTENTS} 0 {error} 1"
