"""`omethi plan`."""

import json
from argparse import ArgumentParser
from datetime import date
from math import isfinite
from pathlib import Path
from typing import Any

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.management.arguments import add_assessment, add_table_options
from scoring.management.base import OmethiCommand
from scoring.management.study_base import table_source
from scoring.services.assessments.settings import find_assessment
from scoring.services.studies import planning
from scoring.studies.plan.schedule import scheduled
from scoring.studies.reports.report import percent


def positive_number(text: str) -> float:
    if not (isfinite(number := float(text)) and number > 0):
        raise ValueError(text)
    return number


def iso_date(text: str) -> date:
    return date.fromisoformat(text)


class Command(OmethiCommand):
    help = "Set targets and floors against the codes and hours that raters will owe. It changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add = parser.add_argument
        add("--responses", type=int, required=True, metavar="N", help="new responses for each item and language")
        add("--seconds", type=positive_number, metavar="S", help="for one code (default: the raters' pace, or 10)")
        add("--hours-a-day", type=positive_number, metavar="H", help="of each language's raters together")
        add("--start", type=iso_date, metavar="YYYY-MM-DD", help="the first day of coding (default: today)")
        add("--deadline", type=iso_date, metavar="YYYY-MM-DD", help="the last day (default: the subsamples' own)")
        add("--rehearse", type=Path, metavar="FILE", help="start from nothing, on items like this coded table's")
        add("--items", type=Path, metavar="FILE", help="that table's items file or codebook")
        add_table_options(parser)

    def run(self, **options: Any) -> Json:
        assessment = find_assessment(options["assessment"])
        request = planning.plan_request(assessment, options["responses"])
        if options["items"] and not options["rehearse"]:
            raise OmethiError("--items describes the table of --rehearse. Give both, or neither.")
        table = options["rehearse"] and table_source(options).read(options["rehearse"], options["items"], request)
        found = planning.work_out(assessment, request, table, self.progress)
        given = {name: options[name] for name in ("seconds", "hours_a_day", "start", "deadline")}
        staffing = planning.staffing_for(assessment, list(found["rows"][0]["by_language"]), **given)
        rows = [scheduled(row, staffing) for row in found["rows"]]
        self.warn(found["warnings"])
        self.say(
            f"{rows[0]['n']:,} non-blank responses in {found['subsamples']:,} subsamples, "
            f"at {staffing.seconds:.3g} seconds a code."
        )
        self.say(f"{'target':>7}{'floor':>8}{'machine':>9}{'codes owed':>12}{'range':>22}{'hours':>9}")
        for row in rows:
            promise = f"{percent(row['target']):>7}{percent(row['floor']) if row['floor'] else 'none':>8}"
            self.say(promise + _line(row))
            for language, own in row["by_language"].items() if len(row["by_language"]) > 1 else ():
                self.say(f"{language:>15}{_line(own)}")
        return found | {"seconds": staffing.seconds, "rows": json.loads(json.dumps(rows, default=date.isoformat))}


def _line(figures: Json) -> str:
    spread = f"{figures['low']:,} to {figures['high']:,}"
    line = f"{percent(figures['effort_reduction']):>9}{figures['codes_owed']:>12,}{spread:>22}{figures['hours']:>9,.1f}"
    finish = f"  done {figures['finish']}" if figures["finish"] else ""
    return line + finish + "  misses the deadline" * figures["late"] + "  may miss the deadline" * figures["at_risk"]
