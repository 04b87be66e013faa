"""Pages of findings as one HTML file that runs nothing and fetches nothing."""

import base64
import hashlib
import tomllib
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from steprail import __version__
from steprail.domain.figures import (
    Bars,
    Beside,
    Block,
    Cell,
    Excerpt,
    Grid,
    Page,
    Plot,
    Table,
    Text,
    Tiles,
    apart,
)
from steprail.render import report_plot
from steprail.render.report_plot import escaped
from steprail.render.report_text import DEPTH_STYLES, Prose
from steprail.system.atomic import write_text
from steprail.system.paths import bundled

_SHADES = 10


def write_report(out: Path, name: str, pages: Sequence[Page]) -> None:
    write_text(out, as_html(name, pages))


def as_html(name: str, pages: Sequence[Page]) -> str:
    prose, style = Prose(), _style()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    links = (f'<a href="#part-{n}">{escaped(page.title)}</a>' for n, page in enumerate(pages))
    sections = "".join(
        f'<section id="part-{n}"><h2>{escaped(page.title)}</h2>\n'
        f"{_blocks(page.blocks, prose)}</section>\n"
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
<main>{sections}</main>{prose.glyphs()}</body></html>
"""


def _theme(name: str) -> dict[str, str]:
    return tomllib.loads((bundled("resources", "themes") / f"{name}.toml").read_text("utf-8"))


def _style() -> str:
    def variables(name: str) -> str:
        values = "".join(f"--{key}:{colour};" for key, colour in _theme(name).items())
        return f":root{{color-scheme:{name};{values}}}"

    return "\n".join(
        [
            variables("light"),
            f"@media screen and (prefers-color-scheme: dark){{{variables('dark')}}}",
            *(
                f".shade-{n}{{--shade:{report_plot.DEEPEST_SHADE * n / _SHADES:.1%}}}"
                for n in range(_SHADES + 1)
            ),
            *(
                f".{part}-{colour}{{{part}:var(--{colour})}}"
                for part in ("fill", "stroke")
                for colour in report_plot.COLOURS
            ),
            DEPTH_STYLES,
            (bundled("resources", "themes") / "report.css").read_text("utf-8"),
        ]
    )


def _blocks(blocks: Iterable[Block], prose: Prose) -> str:
    return "\n".join(_block(block, prose) for block in blocks)


def _block(block: Block, prose: Prose) -> str:
    match block:
        case Text(words, "heading"):
            return f"<h3>{escaped(words)}</h3>"
        case Text(words, style):
            return f'<p class="{style}">{escaped(words)}</p>'
        case Table(columns, rows):
            numeric = block.numeric
            body = [_row("td", row, numeric) for row in rows]
            return _table("figures", _row("th", columns, numeric), body)
        case Grid(corner, names, columns, cells):
            body = [
                f'<th scope="row">{escaped(name)}</th>{"".join(map(_cell, row))}'
                for name, row in zip(names, cells, strict=True)
            ]
            kind = "grid wide" if len(columns) > 10 else "grid"
            return _table(kind, _row("th", (corner, *columns), set()), body)
        case Plot():
            return f"<figure>{report_plot.svg(block, _theme('light'))}</figure>"
        case Bars(bars):
            lines = (
                f'<span>{escaped(it.name)}</span><svg aria-hidden="true">'
                '<rect class="fill-line" width="100%" height="100%" rx="4"/>'
                f'<rect class="fill-accent" width="{it.share:.1%}" height="100%" rx="4"/></svg>'
                f"<span>{escaped(it.words)}</span>"
                for it in bars
            )
            return f'<div class="bars">{"".join(lines)}</div>'
        case Tiles(tiles):
            lines = (
                f"<div><span>{escaped(it.name)}</span><b>{escaped(it.value)}</b>"
                f"<span>{escaped(it.detail)}</span></div>"
                for it in tiles
            )
            return f'<div class="tiles">{"".join(lines)}</div>'
        case Beside(parts):
            lines = (f"<div>{_blocks(part, prose)}</div>" for part in parts)
            return f'<div class="beside">{"".join(lines)}</div>'
        case Excerpt(title, context, text, remarks, step_kind):
            said = "".join(f"<li>{escaped(it)}</li>" for it in remarks)
            return (
                f"<article><h3>{escaped(title)}</h3>"
                f'<div class="note prose">{prose.html(context)}</div>'
                f'<blockquote class="prose">{prose.html(text, step_kind)}</blockquote>'
                f"<ul>{said}</ul></article>"
            )


def _table(kind: str, head: str, rows: Iterable[str]) -> str:
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def _row(tag: str, cells: Sequence[str], numeric: set[int]) -> str:
    kinds = (' class="number"' * (index in numeric) for index in range(len(cells)))
    return "".join(f"<{tag}{k}>{_figure(it)}</{tag}>" for k, it in zip(kinds, cells, strict=True))


def _figure(words: str) -> str:
    value, interval = apart(words)
    return escaped(value) + (interval and f" <small>{escaped(interval)}</small>")


def _cell(cell: Cell) -> str:
    shade = f"shade-{round(min(1, max(0, cell.shade)) * _SHADES)}" + " adverse" * cell.adverse
    hint = f' title="{escaped(cell.hint)}"' if cell.hint else ""
    return f'<td class="{shade}"{hint}>{_figure(cell.words)}</td>'
