"""Rewrites the command tables in docs/protocol.md from the command sets."""

from pathlib import Path

from pages import markdown_table, rewrite_section

from thresyn.hdl.engines import ENGINES
from thresyn.model.commands import Command, Layout

PAGE = Path(__file__).parent.parent / "docs/protocol.md"
HEADINGS = ["Opcode", "Command", "Header", "Then", "Reply", "What it does"]


def _fields(layout: Layout) -> str:
    return " ".join(f"`{name}`:{bits}" for name, bits in layout.items())


def _row(command: Command) -> list[str]:
    sends = [*map(_fields, command.parameters), command.sends]
    returns = [*map(_fields, command.report), command.returns]
    return [
        f"0x{command.opcode:02X}",
        command.name + " (once)" * command.once,
        _fields(command.arguments),
        "; ".join(filter(None, sends)),
        "; ".join(filter(None, returns)),
        command.summary,
    ]


def tables() -> dict[str, str]:
    return {
        name: markdown_table(HEADINGS, [_row(command) for command in engine.commands])
        for name, engine in ENGINES.items()
    }


if __name__ == "__main__":
    for name, table in tables().items():
        rewrite_section(PAGE, name, table)
