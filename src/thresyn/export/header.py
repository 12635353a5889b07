"""The C99 header of an exported engine."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from thresyn.export.description import Description
from thresyn.export.templates import filled
from thresyn.model.commands import cell_bits


def c_header(description: Description) -> str:
    return _Header(description).text()


def c_string(text: str) -> str:
    """Anything that could end the string, or begin a trigraph, is written in octal."""
    data = text.encode(errors="backslashreplace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'


def _comment(text: str) -> str:
    return textwrap.fill(f"/* {text}", 97, subsequent_indent="   ") + " */"


class _Header:
    def __init__(self, description: Description) -> None:
        self.description, self.name = description, description["module"]
        self.names = {"name": self.name, "NAME": self.name.upper()}

    def text(self) -> str:
        description = self.description
        parts = [self._build(), self._choices(), *map(self._command, description["commands"])]
        parts.append(self._trailer())
        if "registers" in description:
            parts.append(self._wishbone())
        if facts := description["preloaded"]:
            parts.append(self._network(facts) if "classes" in facts else self._memory(facts))
        body = "\n\n".join("\n".join(part) for part in parts)
        facts = {key: description[key] for key in ("engine", "thresyn")}
        return filled("core.h", body=body, **facts, **self.names)

    def _define(self, name: str, value: object) -> str:
        return f"#define {self.name.upper()}_{re.sub('[ -]', '_', name.upper())} {value}"

    def _build(self) -> Iterator[str]:
        config = self.description["config"]
        yield _comment("The build.")
        yield from (self._define(f"config_{name}", int(value)) for name, value in config.items())
        yield _comment("The room that one value takes in data words.")
        for kind in ("threshold", "value"):
            if bits := config.get(f"{kind}_bits"):
                yield self._define(f"{kind}_cell_bits", cell_bits(bits))

    def _choices(self) -> Iterator[str]:
        yield _comment("Codes for the fields that make a choice.")
        for group, choices in self.description["choices"].items():
            yield from (self._define(f"{group}_{x}", code) for code, x in enumerate(choices))

    def _command(self, command: Description) -> Iterator[str]:
        name, words, report = command["name"].lower(), command["words"], command["report"]
        yield _comment(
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
        yield _comment("The last word of every reply.")
        yield from self._getters("trailer", self.description["trailer"], "uint32_t word", "word")

    def _wishbone(self) -> Iterator[str]:
        yield _comment("The Wishbone registers, as indices of 32-bit words.")
        for name, address in self.description["registers"].items():
            yield self._define(f"reg_{name}", address)
        for field in self.description["state"]:
            yield self._define(f"state_{field['name']}", f"0x{1 << field['shift']:X}u")
        yield "\n" + filled("wishbone.h", **self.names).rstrip()

    def _memory(self, facts: Description) -> Iterator[str]:
        yield _comment("The preloaded memory. Pictures run row by row from the top left; ink is 1.")
        yield self._define("size", facts["size"])
        for name, value in zip(("height", "width"), facts["shape"] or (), strict=False):
            yield self._define(name, value)
        yield self._define("patterns", len(facts["names"]))
        yield from (
            self._define(key, int(facts[key])) for key in ("gain", "literal") if key in facts
        )
        if facts["names"]:
            yield self._lookup("const char *", "pattern_name", map(c_string, facts["names"]))

    def _network(self, facts: Description) -> Iterator[str]:
        yield _comment("The preloaded network. A feature with a spread of 0 is ignored.")
        yield self._define("features", len(facts["centre"]))
        yield from (self._define(key, facts[key]) for key in ("input_scale", "input_limit"))
        yield self._define("classes", len(facts["classes"]))
        for name, texts in (("feature_name", facts["features"]), ("class_name", facts["classes"])):
            if texts:
                yield self._lookup("const char *", name, (c_string(str(x)) for x in texts))
        for name in ("centre", "spread"):
            yield self._lookup("double ", name, (repr(x or 0.0) for x in facts[name]))
        yield "\n" + filled("input.h", **self.names).rstrip()
        if "sizes" in facts:
            yield "\n" + self._define("outputs", facts["sizes"][-1])
            yield filled("class.h", **self.names).rstrip()

    def _lookup(self, kind: str, name: str, values: Iterable[str]) -> str:
        """A function, since a table that a program does not use would draw a warning."""
        rows = "".join(f"        {value},\n" for value in values)
        return (
            f"static inline {kind}{self.name}_{name}(size_t index)\n{{\n"
            f"    static {kind}const table[] = {{\n{rows}    }};\n    return table[index];\n}}"
        )
