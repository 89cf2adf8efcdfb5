"""Fifty raters who each code every two seconds, and the dashboard, with 10,000 responses and with a million."""

import json
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import quantiles

from benchmarks.files import scratch
from benchmarks.installation import KEY, Site, site_with, write_responses
from benchmarks.subsamples import parser_for

RATERS = 50
PAUSE = 2.0
WORKERS_START = 15
"""Seconds. The site answers while its workers are still loading, which would be timed with it."""


@dataclass(frozen=True)
class Load:
    seconds: list[float]
    errors: int

    @property
    def p95(self) -> float:
        return quantiles(self.seconds, n=20)[-1]

    def __str__(self) -> str:
        middle = quantiles(self.seconds, n=2)[0]
        times = f"median {middle * 1000:.0f} ms, p95 {self.p95 * 1000:.0f} ms"
        return f"{times}, {len(self.seconds)} codes, {self.errors} errors"


def next_lease(site: Site, headers: dict[str, str]) -> tuple[int, bytes]:
    return site.request(f"/api/v1/assessments/{KEY}/queue/next/", headers, {})


def rate(site: Site, going: Callable[[], bool], headers: dict[str, str], first: tuple[int, bytes]) -> Load:
    """Each time is for giving a code and getting the next response."""
    chance, (status, lease) = random.Random(headers["Authorization"]), first
    taken, errors = [], 0
    time.sleep(chance.uniform(0, PAUSE))
    while status == 200 and going():
        started, assignment = time.perf_counter(), json.loads(lease)
        body = {"code": assignment["codes"][len(assignment["text"]) % 2]["code"]}
        errors += site.request(f"/api/v1/assignments/{assignment['id']}/code/", headers, body)[0] != 200
        status, lease = next_lease(site, headers)
        taken.append(time.perf_counter() - started)
        time.sleep(max(chance.uniform(0.5, 1.5) * PAUSE - taken[-1], 0))
    return Load(taken, errors + (status not in (200, 204)))


def lasting(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end


def load(site: Site, raters: list[dict[str, str]], going: Callable[[], bool]) -> Load:
    """The raters use the REST routes, and take their seats one after another."""
    tokens = [{"Authorization": rater["Authorization"]} for rater in raters]
    firsts = [next_lease(site, token) for token in tokens]
    with ThreadPoolExecutor(len(raters)) as pool:
        loads = list(pool.map(partial(rate, site, going), tokens, firsts))
    return Load([one for load in loads for one in load.seconds], sum(load.errors for load in loads))


def measure(data: Path, folder: Path, size: int, seconds: float) -> tuple[Load, float]:
    site = site_with(write_responses(data, folder / f"of{size}.csv", size))
    raters, [coordinator] = site.add_members("rater", RATERS), site.add_members("coordinator", 1)
    with site.serving():
        time.sleep(WORKERS_START)
        dashboard = site.page_seconds(f"/a/{KEY}/", coordinator)
        calm = load(site, raters, lasting(seconds))
    print(f"{size:,} responses: {calm}; dashboard {dashboard * 1000:.0f} ms", flush=True)
    return calm, dashboard


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=25, help="how long the raters code in each run")
    options = parser.parse_args()
    with scratch() as folder:
        small, small_page = measure(options.data, folder, 10_000, options.seconds)
        large, large_page = measure(options.data, folder, options.rows, options.seconds)
    print(f"p95: {large.p95 / small.p95:.2f} times; dashboard: {large_page / small_page:.2f} times")


if __name__ == "__main__":
    main()
