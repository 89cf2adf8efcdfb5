"""Works out the overview's figures from the exports alone, as docs/figures.md tells an outsider to."""

import json
from collections import Counter, defaultdict
from itertools import combinations
from statistics import fmean

import pytest

from scoring.measures.sequential import confirms
from scoring.services.exports import ExportRequest, export
from scoring.services.figures.humans import human_agreement
from scoring.services.figures.overview import overview

MACHINE = ("flm", "transformer", "svm", "reference")


def exported(assessment, folder, layout="long", **choices):
    export(assessment, folder / "out.jsonl", ExportRequest(layout, **choices))
    return [json.loads(line) for line in (folder / "out.jsonl").read_bytes().splitlines()]


def stratum(row):
    return row["batch"], row["item"], row["language"]


def response(row):
    return row["item"], row["language"], row["response_id"]


def assert_overview_equals_exports(assessment, folder):
    long, ratings = (exported(assessment, folder, layout) for layout in ("long", "ratings"))
    shown = overview(assessment)
    arrived = [row for row in long if not row["arrived_coded"] and row["source"] != "blank"]
    machine = Counter(stratum(row) for row in arrived if row["source"] in MACHINE)
    saved = [
        row
        for row in arrived
        if row["audit"] in ("counted", "surplus") or (row["audit"] == "waiting" and row["codes_owed"])
    ]
    live = [
        row
        for row in ratings
        if not (row["machine"] or row["withdrawn"] or row["purpose"] in ("adjudication", "amendment", "imported"))
    ]
    seconds = sum(
        count - 1 for key, count in Counter(map(response, live)).items() if key in set(map(response, arrived))
    )

    assert shown.counts.backlog == sum(row["codes_owed"] for row in long)
    assert shown.counts.sources == Counter(row["source"] for row in long if row["source"])
    if arrived:
        assert shown.counts.effort_reduction == (
            machine.total() + sum(machine[stratum(row)] > 0 for row in saved)
        ) / len(arrived)
        assert shown.counts.net_effort_reduction == (machine.total() - seconds) / len(arrived)

    if any(row["amended"] for row in long):
        long = exported(assessment, folder, state="closing")
        machine = Counter(stratum(row) for row in long if row["source"] in MACHINE)
    audited = [row for row in long if row["audit"] not in ("", "discarded") and row["source"] not in MACHINE]
    drawn = Counter(map(stratum, audited))
    counted = [row for row in ratings if row["audit"] == "counted"]
    sizes = Counter(map(stratum, counted))
    weights = [(machine[stratum(row)] + drawn[stratum(row)]) / sizes[stratum(row)] for row in counted]
    agreement = fmean([row["code"] == row["blind_code"] for row in counted], weights) if counted else None
    assert (shown.measured.audit.agreement.value, shown.measured.audit.agreement.n) == (
        pytest.approx(agreement),
        len(counted),
    )

    firsts = defaultdict(list)
    for row in ratings:
        if row["first_blind"] and row["reliability_sample"]:
            firsts[response(row)].append(row["code"])
    shares = [fmean(a == b for a, b in combinations(codes, 2)) for codes in firsts.values() if len(codes) > 1]
    assert human_agreement(assessment).value == pytest.approx(fmean(shares) if shares else None)

    agreed = {response(row): row["code"] == row["blind_code"] for row in ratings if row["audit"]}
    for row in shown.batches():
        own = [one for one in long if one["batch"] == row.batch.name and one["source"] in MACHINE]
        assert Counter(one["verdict"] for one in own) == sum(
            (Counter({v.state: v.total}) for v in row.verdicts), Counter()
        )
        for verdict in row.verdicts:
            _check_verdict(verdict, row.batch, [one for one in long if one["batch"] == row.batch.name], agreed)


def _check_verdict(verdict, batch, rows, agreed):
    pool = [row for row in rows if (row["language"], row["domain"]) == (verdict.language, verdict.domain)]
    pool = [
        row for row in pool if row["audit_draw"] is not None and row["audit"] != "discarded" and not row["calibrated"]
    ]
    cutoff = min((row["audit_draw"] for row in pool if not row["audit"]), default=1)
    sample = [agreed.get(response(row), False) for row in pool if row["audit_draw"] < cutoff]
    if verdict.state != "refuted":
        assert (verdict.sample.population, verdict.sample.size, verdict.sample.agreed) == (
            len(pool),
            len(sample),
            sum(sample),
        )
    if verdict.state == "confirmed" and pool:
        assert confirms(len(sample), sample.count(False), len(pool), batch.settings.target, batch.settings.assurance)
