import random
from dataclasses import replace

import pytest

from scoring.cascade import Cascade, Policy, Reason, Source, Verdict
from scoring.cascade.records import UNROUTED_RANK, Case
from scoring.cascade.routing.dispatch import dispatch, place_group
from tests.scoring.cascade.coded_responses import QUESTION

PAPER = Policy("paper", audit_rate=0)
BY_SVM = Verdict("0", Source.SVM, confidence=0.9)


@pytest.fixture
def paper(resources):
    return Cascade.fit(QUESTION, [], PAPER, resources)


@pytest.fixture
def calibrating(resources):
    return Cascade.fit(QUESTION, [], Policy(), resources, waiting=1000)


def cases_of(keys, batch=1, first_id=0):
    rng = random.Random(first_id)
    return [Case(first_id + number, batch, rng.random(), str(key)) for number, key in enumerate(keys)]


def history(key, codes):
    return [
        replace(case, vote=code, imported=True, movable=False)
        for case, code in zip(cases_of([key] * len(codes), 0, 10**6), codes, strict=True)
    ]


def with_reason(routed, reason):
    return {id_ for id_, placement in routed.placements.items() if placement.verdict.reason == reason}


def queue(routed):
    return sorted(
        (id_ for id_, p in routed.placements.items() if p.verdict.reason), key=lambda i: routed.placements[i].rank
    )


def test_flm_outranks_the_classifiers_and_the_rest_waits(paper):
    routed = dispatch(cases_of("abc") + history("a", "111"), {0: BY_SVM, 1: BY_SVM}, paper, PAPER)
    assert [(p.verdict.source, p.verdict.reason) for _, p in sorted(routed.placements.items())] == [
        (Source.FLM, None),
        (Source.SVM, None),
        (None, Reason.UNTRAINED),
    ]


def test_flm_waits_for_evidence_under_assured(calibrating):
    routed = dispatch(cases_of("a" * 200) + history("a", "111"), {}, calibrating, Policy())
    assert all(placement.verdict.code is None for placement in routed.placements.values())


def test_a_component_that_was_switched_off_codes_nothing(paper):
    routed = dispatch(cases_of("ab") + history("a", "111"), {1: BY_SVM}, paper, replace(PAPER, components=()))
    assert with_reason(routed, Reason.UNTRAINED) == {0, 1}


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("held", [{"reason": Reason.AUDIT}, {"reason": Reason.CALIBRATION}, {"movable": False}])
def test_audits_calibration_and_leases_are_never_taken_back(paper, held, paused):
    cases = [replace(cases_of("a")[0], **held), *history("a", "111")]
    assert dispatch(cases, {0: BY_SVM}, paper, PAPER, paused=paused).placements == {}


def test_a_pause_sends_everything_to_people(paper):
    routed = dispatch(cases_of("ab") + history("a", "111"), {1: BY_SVM}, paper, PAPER, paused=True)
    assert with_reason(routed, Reason.PAUSED) == {0, 1}


def test_three_of_each_large_group_go_first_and_their_remainders_last(paper):
    cases = cases_of("s" * 6 + "xyz" + "l" * 9)
    order = "".join(cases[id_].key for id_ in queue(dispatch(cases, {}, paper, PAPER)))
    assert order[:6] == "lllsss"
    assert sorted(order[6:9]) == list("xyz")


def test_a_group_asks_only_for_the_codes_that_it_still_needs(paper):
    cases = cases_of("a" * 8 + "x")
    cases[0] = replace(cases[0], movable=False, reason=Reason.UNTRAINED)
    assert queue(dispatch(cases + history("a", "1"), {}, paper, PAPER)).index(8) == 1


def test_the_least_certain_single_responses_go_first(paper):
    unsure = {id_: Verdict(reason=Reason.UNCERTAIN, confidence=c) for id_, c in enumerate([0.8, 0.4, 1.0])}
    assert queue(dispatch(cases_of("abc"), unsure, paper, PAPER)) == [1, 0, 2]


def test_calibration_comes_first_in_draw_order_whatever_the_audit_rate(calibrating):
    cases, wanted = cases_of(["big"] * 50 + list(range(450))), calibrating.evidence.sample_wanted
    routed = dispatch(cases, {}, calibrating, Policy(audit_rate=0))
    lowest = [case.id for case in sorted(cases, key=lambda case: case.draw)[:wanted]]
    assert queue(routed)[:wanted] == lowest
    assert routed.sample == with_reason(routed, Reason.CALIBRATION) == set(lowest)
    assert all(placement.rank < UNROUTED_RANK for placement in routed.placements.values())


def test_a_group_that_matches_takes_what_waits_and_what_the_machine_coded_otherwise():
    by_flm, waits = Verdict("1", Source.FLM), Verdict(reason=Reason.UNCERTAIN)
    reasons = [Reason.UNCERTAIN, Reason.AUDIT, None, None, Reason.UNCERTAIN]
    cases = [replace(case, reason=reason) for case, reason in zip(cases_of("aaaaa"), reasons, strict=True)]
    members = list(
        zip([*cases[:4], replace(cases[4], movable=False)], [waits, waits, BY_SVM, by_flm, waits], strict=True)
    )
    assert {id_: placed.verdict for id_, placed in place_group(members, by_flm).items()} == {0: by_flm, 2: by_flm}
    assert {id_: placed.verdict for id_, placed in place_group(members, None).items()} == {3: waits}
