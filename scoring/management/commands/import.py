"""`omethi import`: brings responses, items and student variables into an assessment."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.management.arguments import add_assessment, add_keep, add_list, add_table_options
from scoring.management.base import OmethiCommand
from scoring.services.assessments.batch_names import find_batches
from scoring.services.assessments.settings import find_assessment
from scoring.services.imports import ImportRequest, ImportResult, OnConflict, import_responses
from scoring.services.imports.people import PeopleRequest, PeopleResult, import_people
from scoring.tables.problems import BadRows, listing
from scoring.tables.reading.layouts import LAYOUTS
from scoring.tables.reading.mapping import EMPTY_MEANINGS, HEADER_CHOICES, HTML_CHOICES
from scoring.tables.reading.options import mapping_of
from scoring.tables.writing.bad_rows import write_bad_rows
from scoring.tables.writing.formats import check_output, format_of


class Command(OmethiCommand):
    help = "Import responses and items into an assessment, which is created if it does not exist."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add = parser.add_argument
        add("file", nargs="?", type=Path, help="responses: csv, tsv, xlsx, xls, ods, sav or jsonl")
        add("--items", type=Path, metavar="FILE", help="an items file or a codebook")
        add("--people", type=Path, metavar="FILE", help="student variables, to join by person_id to all or one --batch")
        add("--batch", default="", metavar="NAME", help="the batch's name (default: the file's)")
        add_table_options(parser)
        add_keep(parser, "columns to keep as subgroups")
        add("--layout", metavar="NAME", help=f"{', '.join(LAYOUTS)} (default: recognised from the header)")
        add_list(parser, "--answer", metavar="HEADER[=ITEM]", help="wide: a column of responses (default: asked)")
        add_list(parser, "--codes", metavar="HEADER=ITEM", help="wide: a column of human codes")
        add("--empty", choices=EMPTY_MEANINGS, help="wide: what an empty cell means")
        add("--html", choices=HTML_CHOICES, help="read an essay editor's markup as its words, or keep it")
        add("--header", choices=HEADER_CHOICES, help="whether the table has one")
        add(
            "--on-conflict",
            choices=list(map(str, OnConflict)),
            default="refuse",
            help="for an id that is stored differently",
        )
        add("--problems", type=Path, metavar="FILE", help="write all bad rows to this file")
        add("--confirm", action="store_true", help="accept the proposed reply to each question")
        add("--dry-run", action="store_true", help="say what would change, and change nothing")

    def run(self, **options: Any) -> Json:
        if options["problems"]:
            format_of(options["problems"])
            check_output(options["problems"], [options["file"], options["items"], options["people"]])
        try:
            result = self._people(options) if options["people"] else self._responses(options)
        except BadRows as refusal:
            if options["problems"]:
                write_bad_rows(options["problems"], refusal)
            raise
        self.warn(result.warnings)
        self.say(result.summary())
        return result.to_json()

    def _people(self, options: dict[str, Any]) -> PeopleResult:
        if options["file"] or options["items"]:
            raise OmethiError("--people joins its file to stored responses. Import the responses and items first.")
        assessment, path = find_assessment(options["assessment"]), options["people"]
        batches = find_batches(assessment, options["batch"]) if options["batch"] else ()
        request = PeopleRequest(path, path.name, mapping_of(options), batches, dry_run=options["dry_run"])
        result = import_people(assessment, request, progress=self.progress)
        missed = {"Without a response": result.unmatched, "Not in the file": result.not_in_file}
        result.warnings += [f"{what}: {listing(ids)}." for what, ids in missed.items() if ids]
        return result

    def _responses(self, options: dict[str, Any]) -> ImportResult:
        request = ImportRequest(
            path=options["file"],
            items=options["items"],
            batch=options["batch"],
            mapping=mapping_of(options),
            on_conflict=OnConflict(options["on_conflict"]),
            dry_run=options["dry_run"],
        )
        return import_responses(options["assessment"], request, progress=self.progress)
