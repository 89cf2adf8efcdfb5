"""`omethi status`."""

from argparse import ArgumentParser
from typing import Any

from scoring.cascade.records import Json
from scoring.management.arguments import (
    add_assessment,
)
from scoring.management.base import OmethiCommand
from scoring.services.assessments.settings import find_assessment
from scoring.services.coding.tallies import status


class Command(OmethiCommand):
    help = "Count an assessment's responses by the source of their codes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_assessment(parser)

    def run(self, **options: Any) -> Json:
        figures = status(find_assessment(options["assessment"]))
        counts = {"responses": figures["responses"], **figures["sources"], "deferred": figures["deferred"]}
        for name, count in counts.items():
            if count or name in ("responses", "deferred"):
                self.say(f"{name:<21}{count:>10,}")
        for name in ("effort_reduction", "net_effort_reduction"):
            share = "undefined" if figures[name] is None else f"{figures[name]:.1%}"
            self.say(f"{name.replace('_', ' '):<21}{share:>10}")
        return figures
