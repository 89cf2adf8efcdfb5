"""What the commands of the three studies share: the table to read, and the files to write."""

import os
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from scoring.cascade.records import COMPONENTS, Json, Policy, Source
from scoring.errors import OmethiError
from scoring.management.base import OmethiCommand, comma_separated
from scoring.services.cascades import resources
from scoring.studies.rendering import write_report
from scoring.studies.request import POLICIES, Study, StudyRequest, TableSource
from scoring.tables.writing import format_of, write_table


class StudyCommand(OmethiCommand):
    needs_database = False
    needs_items = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="a table of coded responses")
        add("--items", type=Path, metavar="FILE", required=self.needs_items, help="an items file or a codebook")
        add("--column", action="extend", nargs="+", metavar="ROLE=HEADER", help="such as code=label_3way")
        add("--language", metavar="TAG", help="for rows that name none")
        add("--encoding", help="of a text file, where the guess is wrong")
        add("--seed", type=int, default=0, metavar="N", help="for the split and every random choice (default 0)")
        add("--predictions", type=Path, metavar="OUT.csv", help="write a row for each prediction")
        add("--report", type=Path, metavar="OUT.html", help="write the report, as one self-contained page")

    def request(self, **options: Any) -> StudyRequest:
        raise NotImplementedError

    def run(self, **options: Any) -> Json:
        request, path = self.request(**options), options["file"]
        predictions, report = options["predictions"], options["report"]
        _check_outputs(predictions, report, inputs=[path, options["items"]])
        source = TableSource(
            _columns(options["column"] or []), options["language"], options["encoding"], tuple(options.get("keep", ()))
        )
        table = source.read(path, options["items"])
        if request.study != Study.COMPARE and Source.TRANSFORMER in request.policy.components:
            self.stderr.write("Fine-tuning takes minutes for each subsample on a CPU. --components can leave it out.")
        result = request.run(table, resources(), self.progress)
        if predictions:
            write_table(predictions, result.prediction_header, result.predictions)
        if report:
            write_report(report, replace(result.report, settings={"Table": path.name, **result.report.settings}))
        for warning in result.report.warnings:
            self.stderr.write(f"Warning: {warning}")
        self.say(result.report.lead)
        for headline in result.report.headlines:
            self.say(f"  {headline.label}: {headline.value}" + (f" ({headline.note})" if headline.note else ""))
        for written in filter(None, (predictions, report)):
            self.say(f"Wrote {written}.")
        return result.summary


class CascadeStudyCommand(StudyCommand):
    """A study of the cascade under a policy."""

    study: Study

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--policy", choices=POLICIES, default=Policy.name, help="default %(default)s")
        add(
            "--components",
            type=comma_separated,
            default=",".join(COMPONENTS),
            metavar="LIST",
            help="default %(default)s",
        )
        add("--target", type=float, default=Policy.target, help="machine agreement to keep (default %(default)s)")
        add("--assurance", type=float, default=Policy.assurance, help="how sure that must be (default %(default)s)")
        add("--agree-on-score", action="store_true", help="count two codes with one score as agreeing")
        add("--audit", type=float, default=Policy.audit_rate, metavar="R", help="audit rate (default %(default)s)")

    def request(self, **options: Any) -> StudyRequest:
        policy = Policy(
            name=options["policy"],
            components=tuple(options["components"]),
            target=options["target"],
            assurance=options["assurance"],
            agree_on_score=options["agree_on_score"],
            audit_rate=options["audit"],
        )
        technique = options.get("technique")
        return StudyRequest(self.study, policy, options["seed"], (technique,) if technique else ())


def _columns(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise OmethiError(f"--column takes a role and a header, such as text=Antwort, and not '{pair}'.")
    return {role.strip(): header for role, _, header in (pair.partition("=") for pair in pairs)}


def _check_outputs(predictions: Path | None, report: Path | None, inputs: list[Path | None]) -> None:
    """Before the run, which may take hours."""
    if predictions:
        format_of(predictions)
    if report:
        format_of(report, ("html", "htm"))
    for path in filter(None, (predictions, report)):
        if path.resolve() in [given.resolve() for given in inputs if given]:
            raise OmethiError(f"{path} is a file that the study reads. Choose another name for its output.")
        if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise OmethiError(f"{path} cannot be written. Name a file in a folder that exists and that you may change.")
