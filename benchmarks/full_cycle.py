"""PISA's size through import, FLM, routing and export with two workers, and the pages on the result.

The texts are made from one data set's. Set DATABASE_URL to an empty PostgreSQL database.
"""

import time
from functools import partial
from pathlib import Path

from benchmarks.files import scratch
from benchmarks.installation import FLM_ONLY, KEY, Site, write_responses
from benchmarks.subsamples import parser_for

PAGES = ("", "items/", "items/subsamples/1/", "responses/", "responses/1/", "jobs/", "imports/", "review/", "coding/")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=3_800_000)
    parser.add_argument("--subsamples", type=int, default=1676)
    parser.add_argument("--home", type=Path, help="keep the installation's home folder here")
    options = parser.parse_args()
    with scratch() as folder:
        site = Site(options.home or folder / "home")
        file = write_responses(options.data, folder / "in.csv", options.rows, options.subsamples)
        print(f"import: {site.run('import', file, '-a', KEY)}", flush=True)
        site.run(*FLM_ONLY)
        [coordinator] = site.add_members("coordinator", 1)
        read = partial(site.api, headers=coordinator)
        with site.serving("--no-workers"):
            started, workers = time.perf_counter(), site.start("worker", "--queues", "quick,quick")
            try:
                while any(read(f"jobs/?state={state}&page_size=1")["results"] for state in ("queued", "running")):
                    time.sleep(2)
            finally:
                workers.terminate()
                workers.wait()
            print(f"FLM and routing on two workers: {time.perf_counter() - started:.0f} s", flush=True)
            print(f"failed jobs: {len(read('jobs/?state=failed')['results'])}; {read('status/')}", flush=True)
            print(f"export: {site.run('export', '-a', KEY, '--out', folder / 'out.csv')}", flush=True)
            for page in PAGES:
                print(f"/a/{KEY}/{page}: {site.page_seconds(f'/a/{KEY}/{page}', coordinator, 3):.2f} s", flush=True)


if __name__ == "__main__":
    main()
