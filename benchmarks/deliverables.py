"""The queries and processor time of planning, item statistics, the workbook, student variables and amending.

Each subsample has 500 responses of history and a batch of 500, of which 4% arrive uncoded. FLM alone codes.
"""

import json
import random
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.files import scratch, write_csv
from benchmarks.installation import COLUMNS, KEY, LANGUAGES, Site
from benchmarks.subsamples import parser_for, read_subsamples

STUDENTS = 500


def write_files(data: Path, folder: Path, items: int, languages: int) -> None:
    texts, draws = [subsample.train for subsample in read_subsamples(data)], random.Random(0)
    students = [(f"{language}-{n}", language) for language in LANGUAGES[:languages] for n in range(STUDENTS)]
    for name, uncoded in (("history", 0), ("batch", 0.04)):
        rows = []
        for item, (student, language) in product(range(items), students):
            example = draws.choice(texts[item % len(texts)])
            code = "" if draws.random() < uncoded else example.code
            rows.append([f"{name}-{student}", f"item{item}", language, example.answer.text, code])
        write_csv(folder / f"{name}.csv", COLUMNS[1:], rows)
    lines = (
        f"batch-{student},{draws.choice('fm')},{draws.randrange(25)},{draws.uniform(5, 50):.4f}\n"
        for student, _ in students
    )
    (folder / "people.csv").write_text("person_id,gender,school,weight\n" + "".join(lines))


def measure(folder: str) -> None:
    """Runs inside the installation."""
    from django.db import connection
    from django.test import Client

    from scoring.cascade.records import no_progress
    from scoring.models import Assessment, User
    from scoring.services.assessments.amending import amend
    from scoring.services.imports.people import PeopleRequest, import_people
    from scoring.services.studies.planning import plan_request, work_out
    from scoring.services.verdicts.closing import close_batch
    from scoring.tables.reading.mapping import ColumnMap

    assessment, client = Assessment.objects.get(key=KEY), Client(headers={"host": "localhost"})
    batch, item, user = assessment.batches.latest("pk"), assessment.items.earliest("pk"), User.objects.get()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    people = PeopleRequest(Path(folder) / "people.csv", "people.csv", ColumnMap())
    found = {}

    def timed(name: str, work: Callable[[], object]) -> None:
        queries: list[None] = []
        with connection.execute_wrapper(lambda run, *query: queries.append(None) or run(*query)):  # type: ignore[func-returns-value]
            started = time.process_time()
            if (status := getattr(work(), "status_code", 200)) != 200:
                raise RuntimeError(f"{name} answered {status}")
            found[name] = f"{time.process_time() - started:.2f} s, {len(queries)} queries"

    def page(path: str) -> Callable[[], object]:
        return lambda: client.get(f"/a/{KEY}/{path}")

    page("jobs/")()
    timed("student variables", lambda: import_people(assessment, people))
    timed("overview", page(""))
    timed("item statistics", page(f"items/{item.pk}/statistics/"))
    timed("fairness", page("fairness/"))
    timed("quality report", page(f"batches/{batch.pk}/report/"))
    timed("workbook", page(f"batches/{batch.pk}/report.xlsx"))
    timed("plan", lambda: work_out(assessment, plan_request(assessment, STUDENTS), None, no_progress))
    close_batch(batch, actor=None)
    to_code_1 = partial(amend, code="1", reason="A benchmark", actor=user)
    timed("amend one", lambda: to_code_1(batch.responses.filter(pk=batch.responses.latest("pk").pk)))
    timed("amend an item", lambda: to_code_1(batch.responses.filter(subsample__item=item)))
    print(json.dumps(found))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--items", type=int, default=11)
    parser.add_argument("--languages", type=int, default=1, choices=range(1, len(LANGUAGES) + 1))
    options = parser.parse_args()
    with scratch() as folder:
        write_files(options.data, folder, options.items, options.languages)
        site = Site(folder / "home")
        for file in ("history.csv", "batch.csv"):
            site.run("import", folder / file, "-a", KEY, "--confirm")
        site.run("configure", "-a", KEY, "--components", "flm")
        site.run("score", "-a", KEY)
        site.add_members("coordinator", 1)
        for work, cost in site.python(f"from {__spec__.name} import measure; measure({str(folder)!r})").items():
            print(f"{work}: {cost}")


if __name__ == "__main__":
    main()
