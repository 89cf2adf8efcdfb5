"""Simulated raters code a public data set through the real queue, and the monitoring says who stands out.

It fills the assessment `centre` in OMETHI_HOME, whose pages can then be read with `omethi serve`.
"""

import os
import random
from pathlib import Path

import django
from django.core.management import call_command

from benchmarks.files import read_rows, scratch, write_rows
from benchmarks.simulated_raters import CARELESS, LENIENT, SOUND
from benchmarks.subsamples import parser_for

HABITS = {"careless": CARELESS, "lenient": LENIENT, **{f"sound{number}": SOUND for number in range(1, 5)}}


def load(data: Path, items: int) -> dict[tuple[str, str], str]:
    """Import half of the first items' responses as history and half to be coded. Returns the published codes."""
    rows = read_rows(data)
    chosen = list(dict.fromkeys(row["item"] for row in rows))[:items]
    rows = [row for row in rows if row["item"] in chosen]
    with scratch() as folder:
        for name, part in (("history", rows[::2]), ("delivery", [row | {"score": ""} for row in rows[1::2]])):
            path = write_rows(folder / f"{name}.csv", [column for column in rows[0] if column != "split"], part)
            call_command("import", path, assessment="centre", keep=["gender"] if "gender" in rows[0] else [])
    return {(row["item"], row["response_id"]): row["score"] for row in rows}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--items", type=int, default=3, help="how many of its items to code")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "omethi_site.settings")
    django.setup()
    from raters.services.monitoring.observations import observe
    from raters.services.monitoring.tables import rater_rows
    from raters.services.queue.assigning import next_assignment
    from raters.services.queue.coding import give_code
    from raters.services.selection import Selection, languages_of
    from scoring.measures.reliability.agreement import agreement, patterns_of
    from scoring.services.accounts.members import create_user, set_member
    from scoring.services.assessments.settings import configure, find_assessment
    from scoring.services.jobs.runner import run_pending

    published, assessment = load(options.data, options.items), find_assessment("centre")
    configure(assessment, actor=None, policy_name="paper", components=["flm"], double_code_share=0.5)
    run_pending(assessment)
    if failed := assessment.jobs.filter(state="failed").first():
        raise SystemExit(f"Scoring failed: {failed.error}")
    languages, chance = languages_of(assessment), random.Random(0)
    working = [
        set_member(assessment, create_user(name, actor=None), role="rater", languages=languages, actor=None)
        for name in HABITS
    ]
    while working:
        member = chance.choice(working)
        if not (assignment := next_assignment(member)):
            working.remove(member)
            continue
        item = assignment.subsample.item
        codes = [code for code, score in item.scores().items() if score is not None]
        code = HABITS[member.user.username].code(published[item.key, assignment.response.external_id], codes, chance)
        give_code(assignment.pk, user=member.user, code=code, seconds=chance.uniform(4, 12))

    selection = Selection(assessment)
    seen = observe(selection)
    print(agreement(patterns_of(seen.sample), seen.scales))
    for row in rater_rows(selection, seen):
        figures = row.peers
        print(
            f"{row.user}: {figures.exact.value:.1%} of {figures.exact.n}, {figures.severity.value:+.2f}", row.standout
        )


if __name__ == "__main__":
    main()
