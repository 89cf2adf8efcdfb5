"""Writes a report as one HTML page with no scripts, which loads nothing."""

from html import escape
from importlib.resources import files
from pathlib import Path

from scoring.studies.reports.report import UNDEFINED, Chart, Headline, Report, Section, Table
from scoring.studies.reports.svg import colour
from scoring.tables.writing.formats import replacing

CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
FOLDED_ROWS = 40


def write_report(path: Path, report: Report) -> None:
    with replacing(path) as draft:
        draft.write_text(render_report(report), encoding="utf-8")


def render_report(report: Report) -> str:
    sections = list(report.sections)
    if report.settings:
        settings = Table("What was run", ("Setting", "Value"), list(report.settings.items()), text_columns=2)
        sections.append(Section("Settings", [settings]))
    links = "".join(f'<a href="#part-{n}">{escape(section.title)}</a>' for n, section in enumerate(sections))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">
<link rel="icon" href="data:,">
<title>{escape(report.title)} · Omethi</title>
<style>{files(__package__).joinpath("report.css").read_text(encoding="utf-8")}</style>
</head>
<body>
<main>
<p class="brand">Omethi</p>
<h1>{escape(report.title)}</h1>
<p class="lead">{escape(report.lead)}</p>
<div class="headlines">{"".join(map(_headline, report.headlines))}</div>
{_warnings(report)}
<nav aria-label="Contents">{links}</nav>
{"".join(_section(number, section) for number, section in enumerate(sections))}
<p class="note">A dash ({UNDEFINED}) marks a figure that is undefined, such as kappa where every score is the same.</p>
</main>
</body>
</html>
"""


def _headline(headline: Headline) -> str:
    label, value, note = escape(headline.label), escape(headline.value), escape(headline.note)
    return f"<div><span>{label}</span><strong>{value}</strong><small>{note}</small></div>"


def _warnings(report: Report) -> str:
    entries = "".join(f"<li>{escape(warning)}</li>" for warning in report.warnings)
    return f'<ul class="warnings" aria-label="Warnings">{entries}</ul>' if entries else ""


def _section(number: int, section: Section) -> str:
    blocks = "\n".join(map(_block, section.blocks))
    return f'<section id="part-{number}"><h2>{escape(section.title)}</h2>\n{blocks}</section>\n'


def _block(block: str | Table | Chart) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    body = _table(block) if isinstance(block, Table) else _chart(block)
    note = f'<p class="note">{escape(block.note)}</p>' if block.note else ""
    return f"<figure><figcaption>{escape(block.caption)}</figcaption>{body}{note}</figure>"


def _table(table: Table) -> str:
    def cell(tag: str, position: int, value: object) -> str:
        kind = ' class="text"' if position < table.text_columns else ""
        return f"<{tag}{kind}><bdi>{escape(UNDEFINED if value is None else str(value))}</bdi></{tag}>"

    head = "".join(cell("th", *pair) for pair in enumerate(table.header))
    body = "\n".join(f"<tr>{''.join(cell('td', *pair) for pair in enumerate(row))}</tr>" for row in table.rows)
    kind = "scroll long" if len(table.rows) > FOLDED_ROWS else "scroll"
    return f'<div class="{kind}" tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _chart(chart: Chart) -> str:
    keys = "".join(f'<li><i class="{colour(n)}"></i>{escape(name)}</li>' for n, name in enumerate(chart.legend))
    return (f'<ul class="legend">{keys}</ul>' if keys else "") + chart.svg
