"""Known truths, through the functions that the site's job calls. With -s, the tests print their figures."""

import random
from bisect import insort
from collections import Counter
from statistics import fmean

import pytest

from scoring.cascade.records import Policy
from scoring.cascade.routing.verdicts import (
    DrawnAudit,
    MachineCode,
    Stratum,
    expected_audits,
    next_audits,
    outdates_audits,
    refuted_alone,
    verdict_on,
)
from scoring.measures.sequential import confirms

RUNS = 500


class Batch:
    """One pool, whose subsamples' machine codes are right with the given chances."""

    def __init__(self, agreements, size, seed, policy=None):
        self.policy, self.chance = policy or Policy(), random.Random(seed)
        self.codes, self.audits, self.right = {}, {}, []
        for subsample, agreement in enumerate(agreements):
            self.add(subsample, agreement, size)

    def add(self, subsample, agreement, size):
        self.audits.setdefault(subsample, [])
        for _ in range(size):
            insort(self.codes.setdefault(subsample, []), MachineCode(self.chance.random(), len(self.right), subsample))
            self.right.append(self.chance.random() < agreement)

    def strata(self):
        return [
            Stratum(one, len(codes), codes[0].draw if codes else 1, self.audits[one])
            for one, codes in self.codes.items()
        ]

    def verdict(self):
        return verdict_on(self.strata(), self.policy)

    def work_off(self):
        """Raters code what is drawn, and the audits are read after each round."""
        while True:
            strata = self.strata()
            if refuted_alone(strata, self.policy):
                return "subsample refuted"
            drawn = next_audits(strata, lambda stratum, count: self.codes[stratum.subsample][:count], self.policy)
            if not drawn or verdict_on(strata, self.policy).state == "refuted":
                return self.verdict().state.value
            for code in drawn:
                self.codes[code.subsample].remove(code)
                self.audits[code.subsample].append(DrawnAudit(code.draw, self.right[code.response]))

    def audited(self):
        return sum(map(len, self.audits.values()))


def outcomes(agreements, size, runs=RUNS):
    batches = [Batch(agreements, size, seed) for seed in range(runs)]
    shares = {state: count / runs for state, count in Counter(batch.work_off() for batch in batches).items()}
    print(f"{agreements} x {size}: {shares}, {fmean(batch.audited() for batch in batches):.0f} audits")
    return Counter(shares)


@pytest.mark.parametrize(("items", "size"), [(1, 300), (10, 100)])
def test_a_fall_of_ten_points_is_refuted(items, size):
    shares = outcomes([0.85] * items, size)
    assert shares["refuted"] + shares["subsample refuted"] >= 0.9


@pytest.mark.parametrize("agreements", [[0.95], [0.95] * 10], ids=["one item", "ten items"])
def test_a_pool_that_meets_its_target_is_rarely_refuted(agreements):
    assert outcomes(agreements, 1000 // len(agreements))["confirmed"] >= 0.95


def test_a_pool_just_over_five_points_short_is_rarely_confirmed():
    assert outcomes([0.89] * 10, 100)["confirmed"] <= 0.1


def test_a_broken_item_cannot_hide_in_a_large_pool():
    assert outcomes([0.98] * 19 + [0.5], 400, runs=50)["confirmed"] <= 0.1


@pytest.mark.parametrize(("population", "errors"), [(30, 4), (100, 11), (400, 41)])
def test_sampling_without_replacement_keeps_the_assurance_however_often_it_is_read(population, errors):
    unconfirmed = Counter({0: 1.0})
    for audits in range(1, population + 1):
        before, unconfirmed = unconfirmed, Counter()
        for seen, chance in before.items():
            error = (errors - seen) / (population - audits + 1)
            for now, step in ((seen + 1, error), (seen, 1 - error)):
                if step and not confirms(audits, now, population, 0.95, 0.9):
                    unconfirmed[now] += chance * step
    assert 0.05 < 1 - unconfirmed.total() <= 0.1


@pytest.mark.parametrize(("items", "size", "most"), [(10, 10, 27), (10, 40, 35), (2, 50_000, 125)])
def test_faultless_codes_take_few_audits_and_as_many_as_were_announced(items, size, most):
    batch = Batch([1.0] * items, size, seed=1)
    assert batch.verdict().audits_needed >= 25
    assert batch.work_off() == "confirmed"
    assert batch.audited() <= most
    assert sum(expected_audits([size] * items, 1.0, Policy())) == pytest.approx(batch.audited(), rel=0.25)


def test_old_audits_do_not_speak_for_codes_that_were_admitted_later():
    batch = Batch([1.0], 100, seed=1)
    assert batch.work_off() == "confirmed"
    batch.add(0, 0.8, 900)
    assert batch.verdict().state == "unconfirmed"
    assert "refuted" in batch.work_off()


def test_audits_that_still_wait_neither_confirm_nor_refute():
    def state(*outcomes):
        audits = [DrawnAudit(0.01, agreed) for agreed in outcomes]
        return verdict_on([Stratum(1, 1000, 0.5, audits)], Policy()).state

    assert state(*[True] * 40) == "confirmed"
    assert state(*[True] * 40, *[None] * 10) == "unconfirmed"
    assert state(*[False] * 4) == "refuted"
    assert state(*[False] * 4, *[None] * 60) == "unconfirmed"


def test_a_rate_is_a_least_share_and_zero_draws_nothing():
    batches = [Batch([1.0], 5000, seed=1, policy=Policy(audit_rate=rate)) for rate in (0.2, 0.001, 0)]
    assert [batch.work_off() for batch in batches] == ["confirmed", "confirmed", "unconfirmed"]
    assert [batch.audited() for batch in batches] == [pytest.approx(1000, abs=80), pytest.approx(35, abs=3), 0]


def test_a_calibrated_stratum_needs_no_audit():
    strata = [Stratum(1, 1000, 0.001, [], calibrated=True)]
    assert verdict_on(strata, Policy()).state == "confirmed"
    assert next_audits(strata, None, Policy()) == []


def test_audits_are_outdated_when_all_codes_go_or_many_change():
    assert outdates_audits([("1", None)] * 5)
    assert outdates_audits([("1", None)] * 90 + [("1", "1")] * 10)
    assert outdates_audits([("1", "0")] * 6 + [("1", "1")] * 94)
    assert not outdates_audits([("1", "0")] * 4 + [("1", None)] * 50 + [("1", "1")] * 96)
