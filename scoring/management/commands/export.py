"""`omethi export`: writes an assessment's responses, scores, gradebook, changes, ratings or codebook."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json, Missing
from scoring.management.arguments import add_assessment, add_keep, add_list, comma_separated, keywords
from scoring.management.base import OmethiCommand
from scoring.services.assessments.settings import find_assessment
from scoring.services.exports import ATTEMPTS, LAYOUTS, STATES, ExportRequest, export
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
        add("--state", choices=STATES, default=STATES[0], help="closed batches with their amendments, or as at closing")
        zero = f"what scores 0, of {', '.join(Missing)}; or none (default: omitted, and more in a gradebook)"
        add("--zero", type=keywords, metavar="KINDS", help=zero)
        add_keep(parser, "subgroups, language or sampling_weight, as columns of a matrix")

    def run(self, **options: Any) -> Json:
        zero = options["zero"]
        request = ExportRequest(
            layout=options["layout"],
            batches=tuple(options["batch"]),
            domains=tuple(options["domain"]),
            languages=tuple(tag for listed in options["language"] for tag in comma_separated(listed)),
            history=options["history"],
            zero=None if zero is None else tuple(missing_kind(word) for word in zero if word != "none"),
            state=options["state"],
            keep=tuple(options["keep"]),
            attempt=options["attempt"],
        )
        result = export(find_assessment(options["assessment"]), options["out"], request, progress=self.progress)
        self.warn(result.warnings)
        self.say(f"Wrote {result.rows:,} rows to {options['out']}.")
        return result.to_json()
