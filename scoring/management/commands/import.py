"""`omethi import`: brings responses and items into an assessment."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json, Missing
from scoring.errors import OmethiError
from scoring.management.base import OmethiCommand
from scoring.services.assessments import find_assessment
from scoring.services.exports.selection import find_batches
from scoring.services.imports import ImportRequest, OnConflict, import_responses, remove_batch
from scoring.services.job_runner import run_job
from scoring.tables.codes import USUAL_MISSING, canonical_code, missing_kind, usual_missing_kind
from scoring.tables.layouts import LAYOUTS
from scoring.tables.mapping import ColumnMap
from scoring.tables.problems import BadRows
from scoring.tables.writing import format_of


class Command(OmethiCommand):
    help = "Import responses and items into an assessment, which is created if it does not exist."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_assessment_argument(parser)
        add = parser.add_argument
        many: Json = {"action": "extend", "nargs": "+", "default": []}
        add("file", nargs="?", type=Path, help="responses: csv, tsv, xlsx, xls, ods, sav or jsonl")
        add("--items", type=Path, metavar="FILE", help="an items file or a codebook")
        add("--batch", default="", metavar="NAME", help="the batch's name (default: the file's)")
        add("--language", metavar="TAG", help="the language of rows that name none")
        add("--item", help="the item of a file that has no column of items")
        add("--layout", metavar="NAME", help=f"{', '.join(LAYOUTS)} (default: recognised from the header)")
        add("--column", **many, metavar="ROLE=HEADER", help="a column's role, as in text=Antwort; ROLE= for none")
        add("--answer", **many, metavar="HEADER[=ITEM]", help="wide: a column of responses (default: guessed)")
        add("--codes", **many, metavar="HEADER=ITEM", help="wide: a column of human codes")
        add("--empty", choices=["not_administered", "omitted"], help="wide: what an empty cell means")
        add("--missing", **many, metavar="CODE=KIND", help=f"a missing code: {', '.join(Missing)}; or just none")
        add("--keep", default="", metavar="A,B", help="columns to keep as subgroups")
        add("--encoding", metavar="E", help="the text file's encoding (default: detected)")
        add("--sheet", metavar="NAME", help="the workbook's sheet")
        add(
            "--on-conflict",
            choices=list(map(str, OnConflict)),
            default="refuse",
            help="for an id that is stored differently",
        )
        add("--problems", type=Path, metavar="FILE", help="write all bad rows to this file")
        add("--dry-run", action="store_true", help="say what would change, and change nothing")
        add("--remove", metavar="BATCH", help="instead, remove a batch that no rater has worked on")

    def run(self, **options: Any) -> Json:
        if options["remove"]:
            return self._remove(options)
        if options["problems"]:
            format_of(options["problems"])
        request = ImportRequest(
            path=options["file"],
            items=options["items"],
            batch=options["batch"],
            mapping=_mapping(options),
            on_conflict=OnConflict(options["on_conflict"]),
            dry_run=options["dry_run"],
        )
        try:
            result = import_responses(options["assessment"], request, progress=self.progress)
        except BadRows as refusal:
            if options["problems"]:
                refusal.write(options["problems"])
            raise
        for warning in result.warnings:
            self.stderr.write(f"Note: {warning}")
        self.say(result.summary())
        return result.to_json()

    def _remove(self, options: Json) -> Json:
        if options["file"] or options["items"] or options["dry_run"]:
            raise OmethiError("--remove stands alone: it takes no file and has no dry run.")
        batch, *others = find_batches(find_assessment(options["assessment"]), options["remove"])
        if others:
            ids = ", ".join(str(found.pk) for found in (batch, *others))
            raise OmethiError(f"Several batches are called {batch.name}. Name one by its id: {ids}.")
        run_job(remove_batch(batch, actor=None).pk)
        self.say(f"Removed batch {batch.name}.")
        return {"removed": batch.pk}


def _mapping(options: Json) -> ColumnMap:
    for flag, form in (("column", "ROLE=HEADER"), ("codes", "HEADER=ITEM")):
        for pair in options[flag]:
            if "=" not in pair:
                raise OmethiError(f"--{flag} takes {form}, and got {pair!r}.")
    answers = [pair.rsplit("=", 1) if "=" in pair else (pair, "") for pair in options["answer"]]
    return ColumnMap(
        layout=options["layout"],
        columns={role.strip().lower(): name for role, name in (pair.split("=", 1) for pair in options["column"])},
        answers=dict(answers) or None,
        codes=dict(pair.rsplit("=", 1) for pair in options["codes"]) or None,
        keep=tuple(filter(None, map(str.strip, options["keep"].split(",")))),
        language=options["language"],
        item=options["item"],
        empty=options["empty"] and Missing(options["empty"]),
        missing=_missing([part for pairs in options["missing"] for part in pairs.split(",")]),
        encoding=options["encoding"],
        sheet=options["sheet"],
    )


def _missing(pairs: list[str]) -> dict[str, Missing | None]:
    if pairs == ["none"]:
        return {code: None for codes in USUAL_MISSING.values() for code in codes}
    missing: dict[str, Missing | None] = {}
    for cell, _, word in (pair.partition("=") for pair in pairs):
        code = canonical_code(cell)
        missing[code] = None if word == "score" else missing_kind(word or usual_missing_kind(code) or Missing.OMITTED)
    return missing
