"""Where somebody might wait: each row times one piece of work against its easy case, on a throwaway site."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.coding_load import WORKERS_START, lasting, load, next_lease
from benchmarks.files import read_rows, scratch, write_csv
from benchmarks.installation import COLUMNS, KEY, Site, joined, site_with, write_responses
from benchmarks.isolation import seconds_of
from benchmarks.subsamples import parser_for
from tests.servers import Redis

LARGE = 50_000
MEASURING = """
import json, time
from contextlib import contextmanager
from django.db import connection
from scoring.services.jobs.runner import run_pending
found = {}

@contextmanager
def measured(name):
    figures, began, commit = {"lock": 0, "queries": 0}, [], connection.commit
    def watch(execute, sql, *rest):
        figures["queries"] += 1
        result = execute(sql, *rest)
        if sql == "BEGIN IMMEDIATE":
            began.append(time.perf_counter())
        return result
    def timed_commit():
        commit()
        figures["lock"] = max(figures["lock"], time.perf_counter() - began.pop())
    connection.commit, started = timed_commit, time.perf_counter()
    with connection.execute_wrapper(watch):
        yield
    found[name] = figures | {"seconds": time.perf_counter() - started}
    del connection.commit
"""
"""Runs inside the site. `lock` is the longest that SQLite's write lock was held."""


def measure_inside(site: Site, code: str) -> Any:
    return site.python(f"{MEASURING}\n{code}\nprint(json.dumps(found))")


def report(work: str, slow: float, easy: float) -> None:
    print(f"{work}: {slow * 1000:,.0f} ms against {easy * 1000:,.0f} ms, {slow / easy:.1f} times", flush=True)


def write_texts(path: Path, rows: list[tuple[str, str]]) -> Path:
    """Texts with their codes, as one subsample."""
    named = ([f"{path.stem}{n}", f"{path.stem}{n}", "q", "en", *row] for n, row in enumerate(rows))
    return write_csv(path, COLUMNS, named)


def distinct_texts(data: Path, count: int) -> list[str]:
    real = [words for row in read_rows(data) if len(words := row["text"].split()) > 3]
    chance, texts = random.Random(0), dict[str, None]()
    while len(texts) < count:
        texts[joined(*chance.sample(real, 2))] = None
    return list(texts)


def usual_site(data: Path, folder: Path, size: int) -> Site:
    return site_with(write_responses(data, folder / "usual.csv", size))


def coding(data: Path, folder: Path) -> None:
    """Fifty raters, each with a code every two seconds."""
    site = usual_site(data, folder, 25_000)
    more = write_responses(data, folder / "more.csv", 1_000_000, prefix="s")
    raters, [coordinator] = site.add_members("rater", 50), site.add_members("coordinator", 1)

    def stores_rows() -> bool:
        return any("Stored" in job["message"] for job in site.api("jobs/?state=running", coordinator)["results"])

    with site.serving():
        time.sleep(WORKERS_START)
        idle = load(site, raters, lasting(30))
        importing = site.start("import", more, "-a", KEY)
        while importing.poll() is None and not stores_rows():
            time.sleep(0.5)  # It only reads its file so far.
        during = load(site, raters, lambda: importing.poll() is None)
        training = load(site, raters, lasting(30))
    print(f"idle: {idle}\nwhile an import stores its rows: {during}\nduring training and routing: {training}")
    report("p95 of a code during an import", during.p95, idle.p95)
    report("p95 of a code during training", training.p95, idle.p95)


def group(data: Path, folder: Path) -> None:
    ordinary = [(text, "") for text in distinct_texts(data, 40)]
    history = [("it melts", "1"), ("it melts", "1"), ("no", "0"), ("maybe", "2")]
    site = site_with(write_texts(folder / "group.csv", history + ordinary + [("it melts", "")] * LARGE))
    site.add_members("rater", 1)
    found = measure_inside(
        site,
        """
from scoring.services.assessments import codes, switches
from scoring.services.coding.ratings import record_rating, send_back
rater, subsample, waiting = User.objects.get(), Subsample.objects.get(), Response.objects.filter(code="")
for response in waiting.exclude(text="it melts"):
    with measured(f"ordinary {response.pk}"):
        record_rating(response.pk, user=rater, code="0")
run_pending()
last = waiting.filter(text="it melts").first().pk
with measured("release"):
    record_rating(last, user=rater, code="1")
with measured("routing"):
    run_pending()
assert not waiting.exists()
with measured("taking back"):
    switches.set_human_only(subsample, True, actor=None)
switches.set_human_only(subsample, False, actor=None)
run_pending()
with measured("merging"):
    codes.merge_code(Code.objects.get(value="1"), into=Code.objects.get(value="2"), actor=None)
run_pending()
with measured("sending back"):
    send_back(Response.objects.filter(source="flm"), actor=None)""",
    )
    usual = median(figures["seconds"] for name, figures in found.items() if name.startswith("ordinary"))
    print(f"an ordinary code: {usual * 1000:.1f} ms")
    report(f"the code that releases a group of {LARGE:,}", found["release"]["seconds"], usual)
    for work in ("routing", "taking back", "merging", "sending back"):
        print(f"{work} that group: {found[work]['seconds']:.1f} s, longest lock {found[work]['lock']:.2f} s")


def database_of(site: Site) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(Path(site.environment["OMETHI_HOME"]) / "omethi.sqlite3"))


def reading(data: Path, folder: Path) -> None:
    site, page = usual_site(data, folder, 10_000), f"/a/{KEY}/"
    raters, [coordinator] = site.add_members("rater", 10), site.add_members("coordinator", 1)

    def slowest_page() -> float:
        return max(site.page_seconds(page, coordinator, 1) for _ in range(15))

    with site.serving("--no-workers"), ThreadPoolExecutor(len(raters) + 1) as pool:
        site.page_seconds(page, coordinator)
        idle = slowest_page()
        with database_of(site) as database:
            database.execute("BEGIN IMMEDIATE")
            leases = [pool.submit(next_lease, site, {"Authorization": rater["Authorization"]}) for rater in raters]
            time.sleep(1)
            slowest = pool.submit(slowest_page)
            time.sleep(14)
        if any(lease.result()[0] != 200 for lease in leases):
            raise RuntimeError("A rater got no response")
    report("the slowest of 15 pages while ten raters wait for a lock of 15 s", slowest.result(), idle)


def broker(data: Path, folder: Path) -> None:
    """Each request finds an idle worker, and so sends its job's id."""
    site = usual_site(data, folder, 2000)
    [coordinator] = site.add_members("coordinator", 1)

    def queue_one() -> float:
        with database_of(site) as database, database:
            database.execute("DELETE FROM scoring_job")
            database.execute("REPLACE INTO scoring_worker VALUES (1, 'elsewhere 1 1', 'quick', datetime('now'))")
        return seconds_of(site.api, "exports/", coordinator, {"layout": "long"}, expect=202)

    with Redis() as redis:
        site.environment["CELERY_BROKER_URL"] = redis.url
        with site.serving("--no-workers"):
            up = median(queue_one() for _ in range(15))
            redis.crash()
            down = median(queue_one() for _ in range(7))
    report("queueing a job while the broker is down", down, up)


def posting(data: Path, folder: Path) -> None:
    def post(site: Site, headers: dict[str, str], number: int, text: str) -> None:
        row = {"response_id": f"new{number}", "person_id": f"new{number}", "item": "q", "language": "en", "text": text}
        site.api("responses/", headers, [row], expect=201)

    texts, times = distinct_texts(data, 12_550), []
    for size in (12_500, 1250):
        rows = [(text, str(n % 2) if n % 5 else "") for n, text in enumerate(texts[:size])]
        site = site_with(write_texts(folder / f"of{size}.csv", rows))
        [headers] = site.add_members("coordinator", 1)
        with site.serving("--no-workers"):
            times.append(median(seconds_of(post, site, headers, *new) for new in enumerate(texts[-40:])))
    report("posting one response to a subsample of 12,500 against 1,250", times[0], times[1])


def routing(data: Path, folder: Path) -> None:
    history = [(row["text"], row["score"]) for row in read_rows(data)[:1000]]
    site = site_with(write_texts(folder / "history.csv", history))
    new = write_texts(folder / "new.csv", [(text, "") for text in distinct_texts(data, LARGE)])
    found = measure_inside(
        site,
        f"""
from pathlib import Path
from scoring.services.imports import ImportRequest, import_responses
with measured("import"):
    import_responses({KEY!r}, ImportRequest(Path({str(new)!r})))
with measured("routing"):
    run_pending()
assert not Response.objects.filter(match_key="", code="").exists()""",
    )
    imported, routed = found["import"]["seconds"], found["routing"]["seconds"]
    report(f"routing {LARGE:,} distinct responses against importing them", routed, imported)
    print(f"longest lock: {found['routing']['lock']:.2f} s in routing, {found['import']['lock']:.2f} s in the import")


def merging(data: Path, folder: Path) -> None:
    for size in (700, 7000):
        rows = [(text, str(n % 2)) for n, text in enumerate(distinct_texts(data, 2 * size))]
        site = site_with(write_texts(folder / f"of{size}.csv", rows))
        merge = "merge_code(Code.objects.get(value='1'), into=Code.objects.get(value='0'), actor=None)"
        code = f"from scoring.services.assessments.codes import merge_code\nwith measured('merge'): {merge}"
        found = measure_inside(site, code)["merge"]
        print(f"merging a code with {size:,} ratings: {found['queries']} queries, longest lock {found['lock']:.2f} s")


def files(data: Path, folder: Path) -> None:
    """Whole commands, with their start. The restore includes creating its new home."""
    site, size = Site(folder / "home"), 300_000
    site.run("import", write_responses(data, folder / "in.csv", size), "-a", KEY)
    saved = site.run("backup", folder / "backup.zip").seconds
    restored = Site(folder / "restored").run("restore", folder / "backup.zip").seconds
    report(f"restore against backup, {size:,} responses", restored, saved)
    xlsx, plain = (site.run("export", "-a", KEY, "--out", folder / f"out.{kind}").seconds for kind in ("xlsx", "csv"))
    report("xlsx against CSV export", xlsx, plain)


ROWS = {row.__name__: row for row in (coding, group, reading, broker, posting, routing, merging, files)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="`broker` needs redis-server")
    options = parser.parse_args()
    for name in options.rows:
        with scratch() as folder:
            ROWS[name](options.data, folder)


if __name__ == "__main__":
    main()
