"""`omethi export`: writes an assessment's responses, scores, ratings or codebook."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json, Missing
from scoring.management.arguments import (
    add_assessment,
    add_list,
    comma_separated,
    keywords,
)
from scoring.management.base import OmethiCommand
from scoring.services.assessments.settings import find_assessment
from scoring.services.exports import ATTEMPTS, LAYOUTS, ExportRequest, export
from scoring.tables.codes import missing_kind


class Command(OmethiCommand):
    help = "Export an assessment. The file's extension sets the format: csv, tsv, xlsx, jsonl or sav; zip for ConQuest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add = parser.add_argument
        add("--out", type=Path, required=True, metavar="FILE")
        add("--layout", choices=list(LAYOUTS), default="long")
        for name, metavar in (("batch", "NAME"), ("domain", "NAME"), ("language", "TAG")):
            add_list(parser, f"--{name}", metavar=metavar, help=f"only this {name}")
        add("--history", action="store_const", const=True, help="take responses that arrived coded into a matrix too")
        add("--no-history", action="store_const", const=False, dest="history", help="leave them out of any layout")
        add("--attempt", choices=ATTEMPTS, default="", help="which of a person's answers to one item a matrix takes")
        zero = f"what scores 0, of {', '.join(Missing)}; or none (default: omitted)"
        add("--zero", type=keywords, default="omitted", metavar="KINDS", help=zero)
        add(
            "--keep",
            type=comma_separated,
            action="extend",
            default=[],
            metavar="A,B",
            help="subgroups, or language, as columns of a matrix",
        )

    def run(self, **options: Any) -> Json:
        request = ExportRequest(
            layout=options["layout"],
            batches=tuple(options["batch"]),
            domains=tuple(options["domain"]),
            languages=tuple(tag for listed in options["language"] for tag in comma_separated(listed)),
            history=options["history"],
            zero=tuple(missing_kind(word) for word in options["zero"] if word != "none"),
            keep=tuple(options["keep"]),
            attempt=options["attempt"],
        )
        result = export(find_assessment(options["assessment"]), options["out"], request, progress=self.progress)
        self.warn(result.warnings)
        self.say(f"Wrote {result.rows:,} rows to {options['out']}.")
        return result.to_json()
