"""The C99 header of an exported engine."""

import re
from collections.abc import Iterator

from thresyn.drivers.patience import patience_for
from thresyn.export.bench import POWER_UP_CYCLES
from thresyn.export.c_text import c_comment
from thresyn.export.contents import contents_function
from thresyn.export.description import Description
from thresyn.export.templates import filled
from thresyn.export.whole_numbers import SHIFT
from thresyn.model.array import commands as array_commands
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import cell_bits
from thresyn.model.config import EngineConfig
from thresyn.model.layers.config import LayersConfig
from thresyn.preload import Preload

REPEATS = ("limit", "passes", "sweeps", "samples", "count")
"""The fields that say how many times a command does its work."""


def c_header(description: Description, config: EngineConfig, preload: Preload | None) -> str:
    return _Header(description, config, preload).text()


class _Header:
    def __init__(
        self, description: Description, config: EngineConfig, preload: Preload | None
    ) -> None:
        self.description, self.config, self.preload = description, config, preload
        self.name = description["module"]

    def text(self) -> str:
        description, preload = self.description, self.preload
        parts = [self._build(), self._choices(), *map(self._command, description["commands"])]
        parts += [self._trailer(), self._most_cycles()]
        sections = ["\n".join(part) for part in parts] + [self._filled("contents.h")]
        preloaded = "NULL"
        if preload is not None:
            sections.append(contents_function(description, preload, f"{self.name}_preloaded"))
            preloaded = f"{self.name}_preloaded()"
        sections += ["\n".join(self._bus()), self._filled("driver.h", preloaded=preloaded)]
        sections += self._calls()
        if facts := description["preloaded"]:
            describe = self._network if "centre" in facts else self._memory
            sections.append("\n".join(describe(facts)))
        facts = {key: description[key] for key in ("engine", "thresyn")}
        return self._filled("core.h", body="\n\n".join(sections), **facts) + "\n"

    def _filled(self, template: str, **values: object) -> str:
        return filled(template, name=self.name, NAME=self.name.upper(), **values).rstrip()

    def _define(self, name: str, value: object) -> str:
        return f"#define {self.name.upper()}_{re.sub('[ -]', '_', name.upper())} {value}"

    def _build(self) -> Iterator[str]:
        config, fields = self.config, self.description["config"]
        yield c_comment("The build.")
        yield self._define("build", f"0x{self.description['build']}u")
        yield from (self._define(f"config_{name}", int(value)) for name, value in fields.items())
        yield self._define("longest_reply", config.longest_transfer)
        yield c_comment("The room that one value takes in data words.")
        for kind in ("threshold", "value"):
            if bits := fields.get(f"{kind}_bits"):
                yield self._define(f"{kind}_cell_bits", cell_bits(bits))
        yield c_comment("A whole-number measurement is its value times 10 to this power.")
        yield self._define("decimals", self.description["decimals"])
        yield c_comment("The code that stands for a scaled input of 1, and the largest code.")
        if isinstance(config, LayersConfig):
            yield self._define("input_scale", config.formats.value.one)
            yield self._define("input_limit", config.formats.value.max_code)
            yield self._define("output_scale", config.formats.weight.one)
        elif isinstance(config, ArrayConfig):
            for name in ("input_scale", "input_limit", "max_code"):
                yield self._define(name, config.max_code)

    def _choices(self) -> Iterator[str]:
        yield c_comment("Codes for the fields that make a choice.")
        for group, choices in self.description["choices"].items():
            yield from (self._define(f"{group}_{x}", code) for code, x in enumerate(choices))

    def _command(self, command: Description) -> Iterator[str]:
        name, words, report = command["name"].lower(), command["words"], command["report"]
        yield c_comment(
            f"{command['name']}. {command['summary']}"
            + (command["sends"] and f" Data sent: {command['sends']}.")
            + (command["returns"] and f" Data returned: {command['returns']}.")
        )
        opcode = f"{self.name}_op_{name}".upper()
        yield self._define(f"op_{name}", f"0x{command['opcode']:02X}u")
        yield self._define(f"{name}_report_words", len(report))
        arguments = [f"uint32_t {field['name']}" for word in words for field in word][1:]
        given = ", ".join(["uint32_t *words", *arguments])
        yield f"static inline size_t {self.name}_{name}({given})"
        yield "{"
        for index, word in enumerate(words):
            terms = [
                opcode
                if field["name"] == "opcode"
                else f"({field['name']} & 0x{2 ** field['bits'] - 1:X}u) << {field['shift']}"
                for field in word
            ]
            yield f"    words[{index}] = {' | '.join(terms)};"
        yield f"    return {len(words)};\n}}"
        for index, word in enumerate(report):
            yield from self._getters(name, word, "const uint32_t *reply", f"reply[{index}]")

    def _getters(
        self, owner: str, word: list[Description], given: str, value: str
    ) -> Iterator[str]:
        for field in word:
            yield (
                f"static inline uint32_t {self.name}_{owner}_{field['name']}({given}) "
                f"{{ return {value} >> {field['shift']} & 0x{2 ** field['bits'] - 1:X}u; }}"
            )

    def _trailer(self) -> Iterator[str]:
        yield c_comment("The last word of every reply.")
        yield from self._getters("trailer", self.description["trailer"], "uint32_t word", "word")

    def _most_cycles(self) -> Iterator[str]:
        yield c_comment("More cycles than the command that begins with these words can take.")
        yield f"static inline uint64_t {self.name}_most_cycles(const uint32_t *words)\n{{"
        yield "    uint64_t repeats;\n    switch (words[0] & 0xFFu) {"
        for command in self.description["commands"]:
            yield f"    case {self.name.upper()}_OP_{command['name']}:"
            yield from self._cycles_of(command)
        yield f"    default:\n        return {POWER_UP_CYCLES}u;\n    }}\n}}"

    def _cycles_of(self, command: Description) -> Iterator[str]:
        """The driver's patience is linear in each of the fields that repeat, so it is at most that
        for no repeats, and then that of one for each.
        """
        largest, factors = {}, {}
        for index, word in enumerate(command["words"]):
            for field in word:
                largest[field["name"]] = mask = 2 ** field["bits"] - 1
                if field["name"] in REPEATS:
                    factors[field["name"]] = f"words[{index}] >> {field['shift']} & 0x{mask:X}u"
        none, one = (
            patience_for(self.config, largest | dict.fromkeys(factors, n), None) for n in (0, 1)
        )
        fixed, each = none + POWER_UP_CYCLES, one - none
        if not each:
            yield f"        return {fixed}u;"
            return
        # A field of 0 must not cancel the others.
        product = " * ".join(f"(({factor}) + 1)" for factor in factors.values())
        yield f"        repeats = (uint64_t){product};"
        yield (
            f"        return repeats > {(2**64 - 1 - fixed) // each}u ? UINT64_MAX "
            f": {fixed}u + {each}u * repeats;"
        )

    def _bus(self) -> Iterator[str]:
        if "registers" in self.description:
            yield c_comment("The Wishbone registers, as indices of 32-bit words.")
            for name, address in self.description["registers"].items():
                yield self._define(f"reg_{name}", address)
            for field in self.description["state"]:
                yield self._define(f"state_{field['name']}", f"0x{1 << field['shift']:X}u")
            yield ""
        yield self._filled(f"{self.description['bus']}.h")

    def _calls(self) -> Iterator[str]:
        """Those that the build has the commands for."""

        def classify(forward: str, cell: str) -> str:
            bits = f"{self.name}_{cell}_cell_bits".upper()
            return self._filled("classify.h", forward=forward, cell_bits=bits, line_shift=SHIFT)

        if isinstance(self.config, LayersConfig):
            yield from (self._filled("layers.h"), classify("predict", "value"))
            yield self._filled("regress.h")
        else:
            yield self._filled("mask.h")
        if array_commands.RECALL in self.config.commands:
            yield self._filled("bits.h")
        if array_commands.MATCH in self.config.commands:
            yield from (self._filled("prototypes.h"), classify("match", "threshold"))

    def _memory(self, facts: Description) -> Iterator[str]:
        yield c_comment(
            "The preloaded memory. Pictures run row by row from the top left; ink is 1."
        )
        yield self._define("size", facts["size"])
        for name, value in zip(("height", "width"), facts["shape"] or (), strict=False):
            yield self._define(name, value)
        yield self._define("patterns", len(facts["names"]))
        yield from (
            self._define(key, int(facts[key])) for key in ("gain", "literal") if key in facts
        )
        if facts["names"]:
            yield self._lookup("pattern_name", "names")

    def _network(self, facts: Description) -> Iterator[str]:
        yield c_comment("The preloaded network.")
        yield self._define("features", len(facts["centre"]))
        if facts["features"]:
            yield self._lookup("feature_name", "feature_names")
        if "classes" in facts:
            yield self._define("classes", len(facts["classes"]))
            yield self._lookup("class_name", "names")
        yield "\n" + self._filled("input.h")
        if "sizes" in facts:
            yield "\n" + self._define("outputs", facts["sizes"][-1])
            if "classes" in facts:
                yield self._filled("class.h")

    def _lookup(self, function: str, member: str) -> str:
        return (
            f"static inline const char *{self.name}_{function}(size_t index) "
            f"{{ return {self.name}_preloaded()->{member}[index]; }}"
        )
