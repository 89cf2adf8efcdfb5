"""What the commands of the three studies share: the table to read, and the files to write."""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from scoring.cascade.cascade import POLICIES
from scoring.cascade.classifiers.fine_tuning import wants_transformer
from scoring.cascade.records import COMPONENTS, Json, Policy
from scoring.management.arguments import add_table_options, keywords
from scoring.management.base import OmethiCommand
from scoring.services.learning.cascades import resources
from scoring.studies.reports.rendering import write_report
from scoring.studies.request import Study, StudyRequest, TableSource
from scoring.tables.reading.options import column_roles
from scoring.tables.writing.formats import check_output, format_of, write_table


class StudyCommand(OmethiCommand):
    needs_database = False
    needs_items = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="a table of coded responses")
        add("--items", type=Path, metavar="FILE", required=self.needs_items, help="an items file or a codebook")
        add_table_options(parser)
        add("--seed", type=int, default=0, metavar="N", help="for the split and every random choice (default 0)")
        add("--predictions", type=Path, metavar="OUT.csv", help="write a row for each prediction")
        add("--report", type=Path, metavar="OUT.html", help="write the report, as one self-contained page")

    def request(self, **options: Any) -> StudyRequest:
        raise NotImplementedError

    def run(self, **options: Any) -> Json:
        request, path = self.request(**options), options["file"]
        predictions, report = options["predictions"], options["report"]
        _check_outputs(predictions, report, inputs=[path, options["items"]])
        table = table_source(options).read(path, options["items"], request)
        if request.study != Study.COMPARE and wants_transformer(request.policy):
            self.stderr.write("Fine-tuning takes minutes for each subsample on a CPU. --components can leave it out.")
        result = request.run(table, resources(), self.progress)
        if predictions:
            write_table(predictions, result.prediction_header, result.predictions)
        if report:
            write_report(report, replace(result.report, settings={"Table": path.name, **result.report.settings}))
        self.warn(result.report.warnings)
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
        add("--policy", choices=list(POLICIES), default=Policy.name, help="default %(default)s")
        add("--components", type=keywords, default=",".join(COMPONENTS), metavar="LIST", help="default %(default)s")
        add("--target", type=float, default=Policy.target, help="machine agreement to keep (default %(default)s)")
        add("--floor", type=float, help="what each item must keep while its pool keeps the target")
        add("--assurance", type=float, default=Policy.assurance, help="how sure that must be (default %(default)s)")
        add("--agree-on-score", action="store_true", help="count two codes with one score as agreeing")
        add("--audit", type=float, metavar="R", help="the least audit rate (default: what the verdict needs)")

    def request(self, **options: Any) -> StudyRequest:
        policy = Policy(
            name=options["policy"],
            components=tuple(options["components"]),
            target=options["target"],
            floor=options["floor"],
            assurance=options["assurance"],
            agree_on_score=options["agree_on_score"],
            audit_rate=options["audit"],
        )
        technique = options.get("technique")
        return StudyRequest(self.study, policy, options["seed"], (technique,) if technique else ())


def table_source(options: Json) -> TableSource:
    return TableSource(
        columns=column_roles(options["column"]),
        keep=tuple(options.get("keep", ())),
        missing=tuple(options["missing"]),
        scores=tuple(options["score"]),
        **{name: options[name] for name in ("language", "item", "encoding", "sheet", "separator")},
    )


def _check_outputs(predictions: Path | None, report: Path | None, inputs: list[Path | None]) -> None:
    """Before the run, which may take hours."""
    if predictions:
        format_of(predictions)
    if report:
        format_of(report, ("html", "htm"))
    for path in filter(None, (predictions, report)):
        check_output(path, inputs)
