"""`omethi configure`."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from scoring.cascade.records import Json
from scoring.management.arguments import (
    add_assessment,
    keywords,
)
from scoring.management.base import OmethiCommand
from scoring.models import Assessment
from scoring.services.assessments.settings import configure, find_assessment, shown

FIELDS = {
    "name": "name",
    "policy": "policy_name",
    "components": "components",
    "target": "target",
    "floor": "floor",
    "assurance": "assurance",
    "agree_on_score": "agree_on_score",
    "audit": "audit_rate",
    "audit_minimum": "audit_minimum",
    "double_code": "double_code_share",
    "double_code_count": "double_code_count",
    "disagreement": "disagreement",
    "fine_tuning": "fine_tuning",
}


def share_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


class Command(OmethiCommand):
    help = "Change an assessment's settings, and print them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)
        add = parser.add_argument
        add("--name", help="the name that pages show")
        add("--policy", choices=Assessment.PolicyName.values)
        add("--components", type=keywords, help="any of flm,transformer,svm,reference")
        add("--target", type=float, help="the share of machine codes that must agree with a human, such as 0.95")
        add("--floor", type=share_or_auto, help="what each item must reach while its pool reaches the target, or auto")
        add("--assurance", type=float, help="how sure that must be, such as 0.9")
        add("--agree-on-score", action=BooleanOptionalAction, help="count two codes with one score as agreeing")
        add("--audit", type=share_or_auto, help="the least share of machine codes that raters check, or auto")
        add("--audit-minimum", type=int, help="the fewest audits for each subsample and batch")
        add("--double-code", type=float, help="the share of responses that two raters code, such as 0.1")
        add("--double-code-count", type=int, help="the fewest such responses for each subsample")
        add("--disagreement", choices=Assessment.Disagreement.values, help="a lead settles it, or the first stands")
        add("--fine-tuning", action=BooleanOptionalAction, help="fine-tune the transformer in the background")

    def run(self, **options: Any) -> Json:
        assessment = find_assessment(options["assessment"])
        given = {field: options[option] for option, field in FIELDS.items() if options[option] is not None}
        given |= {field: None for field in ("audit_rate", "floor") if given.get(field) == "auto"}
        configure(assessment, actor=None, **given)
        current = {option: getattr(assessment, field) for option, field in FIELDS.items()}
        for option, value in current.items():
            self.say(f"{option.replace('_', '-'):<18} {shown(value)}")
        return current
