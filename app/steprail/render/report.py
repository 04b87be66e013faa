"""Pages of findings as one HTML file that runs nothing and fetches nothing."""

import base64
import hashlib
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path

from steprail import __version__
from steprail.domain.figures import Bars, Block, Cell, Excerpt, Grid, Page, Plot, Table, Text
from steprail.render import report_plot
from steprail.render.report_plot import escaped
from steprail.system.atomic import write_text
from steprail.system.paths import bundled

DEEPEST_SHADE = 0.55
"""How much of the accent a heat map's cell can take and still show its text."""
_SHADES = 10
_NUMBER = re.compile(r"[-+]?[\d,.]+( ?[%s])?")


def write_report(out: Path, name: str, pages: Sequence[Page]) -> None:
    write_text(out, as_html(name, pages))


def as_html(name: str, pages: Sequence[Page]) -> str:
    light, style = _theme("light"), _style()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    links = (f'<a href="#part-{n}">{escaped(page.title)}</a>' for n, page in enumerate(pages))
    sections = (
        f'<section id="part-{n}"><h2>{escaped(page.title)}</h2>\n'
        + "\n".join(_block(block, light) for block in page.blocks)
        + "</section>\n"
        for n, page in enumerate(pages)
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escaped(name)}: labelling report</title>
<style>{style}</style></head>
<body><header><h1>{escaped(name)}</h1>
<p class="note">Labelling report of {date.today()}, written by Steprail {__version__}</p>
<nav>{" ".join(links)}</nav></header>
<main>{"".join(sections)}</main></body></html>
"""


def numeric_columns(table: Table) -> set[int]:
    """Those that hold only plain numbers, which line up on the right."""
    columns = enumerate(zip(*table.rows, strict=False))
    return {index for index, cells in columns if index and all(map(_NUMBER.fullmatch, cells))}


def _theme(name: str) -> dict[str, str]:
    return tomllib.loads((bundled("resources", "themes") / f"{name}.toml").read_text("utf-8"))


def _style() -> str:
    def variables(name: str) -> str:
        theme = _theme(name)
        values = "".join(f"--{key}:{colour};" for key, colour in theme.items())
        values += "".join(
            f"--shade-{n}:{theme['accent']}{round(255 * DEEPEST_SHADE * n / _SHADES):02x};"
            for n in range(_SHADES + 1)
        )
        return f":root{{color-scheme:{name};{values}}}"

    return "\n".join(
        [
            variables("light"),
            f"@media screen and (prefers-color-scheme: dark){{{variables('dark')}}}",
            *(f".shade-{n}{{background:var(--shade-{n})}}" for n in range(_SHADES + 1)),
            *(
                f".{part}-{colour}{{{part}:var(--{colour})}}"
                for part in ("fill", "stroke")
                for colour in report_plot.COLOURS
            ),
            (bundled("resources", "themes") / "report.css").read_text("utf-8"),
        ]
    )


def _block(block: Block, theme: Mapping[str, str]) -> str:
    match block:
        case Text(words, "heading"):
            return f"<h3>{escaped(words)}</h3>"
        case Text(words, style):
            return f'<p class="{style}">{escaped(words)}</p>'
        case Table(columns, rows):
            numeric = numeric_columns(block)
            kinds = [' class="number"' * (index in numeric) for index in range(len(columns))]
            head, *body = (
                "".join(
                    f"<{tag}{kind}>{escaped(it)}</{tag}>"
                    for kind, it in zip(kinds, row, strict=False)
                )
                for tag, row in (("th", columns), *(("td", row) for row in rows))
            )
            return _table("figures", head, body)
        case Grid(corner, names, columns, cells):
            head = "".join(f"<th>{escaped(it)}</th>" for it in (corner, *columns))
            body = [
                f'<th scope="row">{escaped(name)}</th>{"".join(map(_cell, row))}'
                for name, row in zip(names, cells, strict=True)
            ]
            return _table("grid wide" if len(columns) > 10 else "grid", head, body)
        case Plot():
            return f"<figure>{report_plot.svg(block, theme)}</figure>"
        case Bars(bars):
            lines = (
                f"<span>{escaped(it.name)}</span>"
                '<svg aria-hidden="true"><rect class="fill-line" width="100%" height="100%" rx="4"/>'
                f'<rect class="fill-accent" width="{it.share:.1%}" height="100%" rx="4"/></svg>'
                f"<span>{escaped(it.words)}</span>"
                for it in bars
            )
            return f'<div class="bars">{"".join(lines)}</div>'
        case Excerpt(title, context, text, remarks):
            said = "".join(f"<li>{escaped(it)}</li>" for it in remarks)
            return (
                f'<article><h3>{escaped(title)}</h3><p class="note" dir="auto">{escaped(context)}</p>'
                f'<blockquote dir="auto">{escaped(text)}</blockquote><ul>{said}</ul></article>'
            )


def _table(kind: str, head: str, rows: Iterable[str]) -> str:
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def _cell(cell: Cell) -> str:
    shade = round(min(1, max(0, cell.shade)) * _SHADES)
    hint = f' title="{escaped(cell.hint)}"' if cell.hint else ""
    return f'<td class="shade-{shade}"{hint}>{escaped(cell.words)}</td>'
