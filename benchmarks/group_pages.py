"""How long a coder waits for the next page of like responses, and a lead for Explore, as an item grows.

The item repeats the data set's first one. A fifth of it is coded by people when the timing starts.
"""

import json
import re
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.files import read_rows, scratch, write_csv
from benchmarks.installation import KEY, Site
from benchmarks.subsamples import parser_for

PAGES = 12
CSRF = "a" * 32


def write_item(data: Path, path: Path, size: int) -> dict[str, str]:
    """Returns each text's code."""
    rows = [row for row in read_rows(data) if row["text"].strip()]
    own = [row for row in rows if row["item"] == rows[0]["item"]]
    repeated = enumerate(islice(cycle(own), size))
    lines = ([n, "item", "en", row["text"], "" if n % 5 else row["score"]] for n, row in repeated)
    write_csv(path, ["response_id", "item", "language", "text", "code"], lines)
    return {row["text"]: row["score"] for row in own}


def page_seconds(site: Site, headers: dict[str, str], codes: dict[str, str]) -> float:
    """The median time from sending a page's codes to having the next page."""
    headers = headers | {"Cookie": f"{headers['Cookie']}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
    [owner] = re.findall(r'"owner": "(\w+)"', site.request(f"/a/{KEY}/coding/pages/", headers)[1].decode())
    cards: list[dict[str, Any]] = []
    times = []
    for _page in range(PAGES + 1):
        given = {"action": "code", "revision": 1}
        answers = [given | {"id": card["id"], "page": card["page"], "code": codes[card["text"]]} for card in cards]
        started = time.perf_counter()
        _status, reply = site.request(f"/a/{KEY}/coding/sync/", headers, {"owner": owner, "answers": answers})
        times.append(time.perf_counter() - started)
        cards = json.loads(reply)["page"]
    return median(times[1:])


def measure(data: Path, size: int, folder: Path) -> dict[str, float]:
    site, codes = Site(folder / "home"), write_item(data, folder / "item.csv", size)
    site.run("import", folder / "item.csv", "-a", KEY, "--confirm")
    site.run("configure", "-a", KEY, "--policy", "paper", "--components", "flm")
    subsample = site.python("""
from scoring.services.jobs.runner import run_pending
from scoring.services.grouping.meanings import request_meanings
Item.objects.update(by_groups=True)
Subsample.objects.update(human_only=True)
request_meanings(Subsample.objects.get())
run_pending()
print(Job.objects.get(kind="group", state="done").params["subsample"])""")
    [lead], explore = site.add_members("lead", 1), f"/a/{KEY}/items/explore/{subsample}/"
    with site.serving("--no-workers"):
        return {
            "next page": page_seconds(site, lead, codes),
            "themes": site.page_seconds(explore, lead),
            "one theme": site.page_seconds(f"{explore}?theme=0", lead),
            "search": site.page_seconds(f"{explore}?q=the", lead),
            "non-attempts": site.page_seconds(f"/a/{KEY}/items/non-attempts/", lead),
        }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000], help="responses of the item")
    arguments = parser.parse_args()
    for size in arguments.sizes:
        with scratch() as folder:
            times = measure(arguments.data, size, folder)
        print(f"{size:,} responses:", ", ".join(f"{name} {1000 * seconds:.0f} ms" for name, seconds in times.items()))


if __name__ == "__main__":
    main()
