"""Writes a report as one HTML page with no scripts, which loads nothing."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.studies.reports.report import UNDEFINED, Report, ReportTable, Section
from scoring.tables.writing.formats import replacing

CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
TEMPLATES = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)


def write_report(path: Path, report: Report) -> None:
    with replacing(path) as draft:
        draft.write_text(render_report(report), encoding="utf-8")


def render_report(report: Report) -> str:
    settings = ReportTable("What was run", ("Setting", "Value"), list(report.settings.items()), text_columns=2)
    sections = [*report.sections, Section("Settings", [settings])]
    return TEMPLATES.get_template("report.html").render(
        report=report, sections=sections, dash=UNDEFINED, policy=CONTENT_SECURITY_POLICY
    )
