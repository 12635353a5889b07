"""The reproduction as one HTML page, which needs no other file."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files as resources
from string import Template

from thresyn.experiments.records import RUN_FILE, Row, device_name
from thresyn.reproduce.paper.claims import Claim
from thresyn.reproduce.paper.figures import FIGURES
from thresyn.reproduce.paper.measurements import Measurements


def page(
    data: Measurements, claims: Sequence[Claim], facts: Row, files: Mapping[str, bytes]
) -> str:
    """`files` has each figure's PNG and CSV, and the facts of the run."""
    template = Template((resources(__package__) / "page.html").read_text(encoding="utf-8"))
    words = {
        "device": device_name(facts),
        "cycles": f", in {facts['cycles']:,} cycles" if facts["cycles"] else "",
        "held": sum(claim.holds for claim in claims),
        "claims": len(claims),
        "run": files[RUN_FILE].decode(),
    }
    return template.substitute(
        {name: escape(str(value)) for name, value in (facts | words).items()},
        left_out="".join(f'<p class="no">{escape(note)}</p>' for note in data.left_out),
        rows="\n".join(map(_claim, claims)),
        figures="\n".join(_figure(name, data, files) for name in FIGURES),
    )


def _cells(texts: Iterable[str]) -> str:
    return "".join(f"<td>{escape(text)}</td>" for text in texts)


def _claim(claim: Claim) -> str:
    cells = _cells((claim.figure, claim.claim, claim.criterion, claim.measured))
    return f'<tr>{cells}<td class="{"yes" if claim.holds else "no"}">{claim.verdict}</td></tr>'


def _figure(name: str, data: Measurements, files: Mapping[str, bytes]) -> str:
    title, caption = FIGURES[name].title, FIGURES[name].caption.format(plan=data.plan)
    png, csv = (b64encode(files[f"{name}.{kind}"]).decode() for kind in ("png", "csv"))
    return (
        f"<h2>{escape(title)}</h2>\n"
        f'<figure><img alt="{escape(title)}" src="data:image/png;base64,{png}">\n'
        f"<figcaption>{escape(caption)} "
        f'<a download="{name}.csv" href="data:text/csv;base64,{csv}">{name}.csv</a>'
        "</figcaption></figure>"
    )
