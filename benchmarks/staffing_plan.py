"""The codes that `omethi plan` foretells, against those that a run of the site then asks raters for.

Each item's responses are shuffled. A share of them is history, and the rest arrive as one batch, whose human codes
stand in for the raters. With no history, the plan rehearses on one half and the site codes the other.
"""

import json
import random
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.files import Rows, read_rows, scratch, write_rows
from benchmarks.installation import KEY, OMETHI, Site
from benchmarks.subsamples import parser_for

COLUMNS = ("response_id", "item", "language", "text", "score")


def divide(data: Path, history: float, seed: int) -> tuple[Rows, Rows, int]:
    """What the plan may read, the batch, and the batch's size for each item."""
    items: dict[tuple[str, str], Rows] = defaultdict(list)
    for row in read_rows(data):
        items[row["item"], row["language"]].append(row)
    size = int((1 - (history or 0.5)) * min(map(len, items.values())))
    known, batch = [], []
    for rows in items.values():
        random.Random(seed).shuffle(rows)
        batch += rows[:size]
        known += rows[size:][: round((history or 0.5) * len(rows))]
    return known, batch, size


def code_everything(data: str) -> None:
    """Runs inside the installation. Each subsample gets one code in turn, and the jobs keep up."""
    from scoring.models import Assessment, Rating, Response, Subsample, User
    from scoring.services.coding.ratings import record_rating
    from scoring.services.jobs.runner import run_pending

    codes = {(row["item"], row["response_id"]): row["score"] for row in read_rows(Path(data))}
    assessment = Assessment.objects.get(key=KEY)
    raters = [User.objects.create_user(f"rater{n}") for n in range(assessment.double_code_raters)]
    subsamples = list(Subsample.objects.select_related("item").defer(*Subsample.LARGE))
    waiting = Response.objects.filter(wanted__gt=0).order_by("rank", "pk")
    run_pending()
    while waiting.exists():
        for subsample in subsamples:
            if response := waiting.filter(subsample=subsample).first():
                code = codes[subsample.item.key, response.external_id]
                record_rating(response.pk, user=raters[response.codings], code=code)
        run_pending()
    print(json.dumps(Counter(Rating.objects.exclude(user=None).values_list("purpose", flat=True))))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--history", type=float, default=0.8, help="its share of each item; 0 rehearses")
    parser.add_argument("--rows", default="0.95/0.95,0.95/0.9,0.9/0.8", help="the plan's rows, as target/floor")
    parser.add_argument("--components", default="flm,transformer,svm,reference")
    parser.add_argument("--double-code", type=float, default=0.0)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    known, batch, size = divide(options.data, options.history, options.seed)
    with scratch() as folder:
        site, items = Site(folder / "home"), ("--items", options.data / "items.csv")
        table = write_rows(folder / "known.csv", COLUMNS, known)
        uncoded = write_rows(folder / "batch.csv", COLUMNS[:-1], batch)
        site.run("import", table if options.history else uncoded, "-a", KEY, *items, "--confirm")
        site.run("configure", "-a", KEY, "--components", options.components, "--double-code", options.double_code)
        command = [OMETHI, "plan", "-a", KEY, "--responses", str(size), "--json"]
        if options.history:
            site.run("score", "-a", KEY)
        else:
            command += ["--rehearse", str(table)]
        plan = json.loads(subprocess.check_output(command, env=site.environment, stderr=subprocess.DEVNULL))
        print(f"{len(known):,} coded responses, then {size} new ones an item: {len(batch):,} in all", flush=True)
        for number, choice in enumerate(options.rows.split(",")):
            target, floor = map(float, choice.split("/"))
            [row] = [row for row in plan["rows"] if (row["target"], row["floor"]) == (target, floor)]
            run = Site(shutil.copytree(folder / "home", folder / f"run{number}"))
            run.run("configure", "-a", KEY, "--target", target, "--floor", "auto" if floor == target else floor)
            if options.history:
                run.run("import", uncoded, "-a", KEY, "--confirm")
            asked = run.python(f"from {__spec__.name} import code_everything; code_everything({str(options.data)!r})")
            total = sum(asked.values())
            print(
                f"target {target}, floor {floor}: planned {row['codes_owed']:,} ({row['low']:,} to {row['high']:,}), "
                f"asked {total:,}, off by {row['codes_owed'] / total - 1:+.1%}; {row['parts']} against {asked}",
                flush=True,
            )


if __name__ == "__main__":
    main()
