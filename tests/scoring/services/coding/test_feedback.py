"""What a rater's code does to its response, its group and the next version."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from scoring.errors import OmethiError
from scoring.models import Decision, Rating, Response, Subsample
from scoring.services.assessments import exclusion, switches
from scoring.services.assessments.settings import configure
from scoring.services.coding import group_release, ratings, rescoring
from scoring.services.coding.tallies import counts, status
from scoring.services.learning import routing
from scoring.services.learning.cascades import examples_of
from scoring.services.verdicts.closing import close_batch, closing_concerns
from tests.builders import add_member, add_responses, lease, score
from tests.invariants import assert_consistent

pytestmark = pytest.mark.matching_only

SOON = timedelta(minutes=5)


@pytest.fixture(autouse=True)
def _stays_consistent(db):
    yield
    assert_consistent()


def waiting(text=None):
    responses = Response.objects.filter(wanted__gt=0).order_by("rank", "pk")
    return list(responses.filter(text=text) if text else responses)


def code(responses, user, value):
    return [ratings.record_rating(response.pk, user=user, code=value) for response in responses]


@pytest.fixture
def group(assessment):
    """Ten like responses and one other, with no history."""
    add_responses(assessment, [("It evaporates", "")] * 10 + [("magic", "")])
    score(assessment)
    return waiting("It evaporates")


def test_an_item_without_history_defers_everything_and_serves_large_groups_first(assessment, group):
    assert counts(assessment).deferred == 11
    assert [response.text for response in waiting()][:4] == ["It evaporates"] * 3 + ["magic"]


def test_the_third_agreeing_code_releases_the_group_at_once(assessment, group, rater):
    code(group[:2], rater, "1")
    assert counts(assessment).machine == 0
    code(group[2:3], rater, "1")
    assert status(assessment)["sources"]["flm"] == 7
    assert status(assessment)["effort_reduction"] == 7 / 11
    decision = Decision.objects.filter(response=group[5]).last()
    assert (decision.code, decision.confidence, decision.version.number) == ("1", 1.0, 1)
    assert decision.evidence == {"flm": {"matches": 3, "agreeing": 3}}


def test_a_job_releases_a_large_group_and_takes_it_back(assessment, group, rater, monkeypatch):
    monkeypatch.setattr(group_release, "MOST_AT_ONCE", 5)
    given = code(group[:3], rater, "1")
    assert counts(assessment).machine == 0
    assert Subsample.objects.get().unrouted
    score(assessment)
    assert counts(assessment).machine == 7
    ratings.correct_rating(given[0], code="0", actor=rater)
    score(assessment)
    assert counts(assessment).machine == 0


def test_machine_codes_never_train(group, rater):
    code(group[:3], rater, "1")
    assert {example.id for example in examples_of(Subsample.objects.get())} == {response.pk for response in group[:3]}


def test_a_correction_takes_the_groups_codes_back_and_marks_the_classifiers_stale(assessment, group, rater):
    given = code(group[:3], rater, "1")
    ratings.correct_rating(given[0], code="0", actor=rater)
    assert counts(assessment).machine == 0
    assert Subsample.objects.get().stale
    with pytest.raises(OmethiError, match="already given"):
        ratings.record_rating(group[0].pk, user=rater, code="1")
    assert Response.objects.get(pk=group[0].pk).code == "0"


def test_withdrawing_the_only_rating_returns_the_response_to_people(assessment, group, rater):
    code(group[:3], rater, "1")
    ratings.send_back(Response.objects.filter(pk=group[0].pk), actor=None)
    assert Response.objects.get(pk=group[0].pk).reason == "returned"
    assert counts(assessment).machine == 0


def test_a_repeated_code_changes_nothing(group, rater):
    first, decisions = code(group[:1], rater, "0"), Decision.objects.count()
    assert code(group[:1], rater, "0") == first
    assert (Rating.objects.count(), Decision.objects.count()) == (1, decisions)


def test_an_unknown_code_names_the_items_codes(group, rater):
    with pytest.raises(OmethiError, match=r"Code '3' is not one of item q1's codes \(0, 1, 2\)"):
        code(group[:1], rater, "3")
    assert not Rating.objects.exists()


def test_neither_flm_nor_a_new_version_takes_back_a_lease(assessment, group, rater):
    assert lease(group[9].pk, until=timezone.now() + SOON)
    assert not lease(group[9].pk, until=timezone.now() + SOON)
    code(group[:3], rater, "1")
    switches.retrain(Subsample.objects.get(), actor=None)
    score(assessment)
    assert waiting("It evaporates") == [group[9]]
    ratings.release(group[9].pk)
    assert waiting("It evaporates") == []


def test_a_late_human_code_outranks_the_machines(group, rater, other_rater):
    code(group[:3], rater, "1")
    code(group[9:], other_rater, "2")
    late = Response.objects.get(pk=group[9].pk)
    assert (late.code, late.source, late.confidence) == ("2", "rater", None)


def test_a_code_that_arrives_during_routing_stands(assessment, rater, monkeypatch):
    add_responses(assessment, [("sun", "1")] * 30 + [("sun", "")])
    [response], read = waiting(), routing.read

    def read_while_somebody_codes(*arguments):
        readings = read(*arguments)
        code([response], rater, "0")
        return readings

    monkeypatch.setattr(routing, "read", read_while_somebody_codes)
    score(assessment)
    response.refresh_from_db()
    assert (response.code, response.source) == ("0", "rater")


def test_a_version_that_only_confirms_adds_no_decision(assessment, group, rater):
    code(group[:3], rater, "1")
    before = Decision.objects.count()
    switches.retrain(Subsample.objects.get(), actor=None)
    score(assessment)
    assert Subsample.objects.get().live_version.number == 2
    assert Decision.objects.count() == before


def test_enough_new_codes_retrain_and_route_again(assessment, rater, tiny_models):
    configure(assessment, actor=None, components=["flm", "svm"])
    texts = [f"{word} {number}" for number in range(60) for word in ("the water evaporates", "zzz")]
    add_responses(assessment, [(text, "") for text in texts])
    score(assessment)
    for response in waiting()[:70]:
        code([response], rater, "0" if "zzz" in response.text else "1")
    score(assessment)
    assert Subsample.objects.get().live_version.trained_on == 70
    coded = Response.objects.filter(source="svm")
    assert coded
    assert all(response.code == ("0" if "zzz" in response.text else "1") for response in coded)


def test_excluding_history_decides_open_codes_again_and_keeps_its_own(assessment):
    history = add_responses(assessment, [("sun", "1")] * 3)
    add_responses(assessment, [("sun", "")])
    score(assessment)
    assert counts(assessment).machine == 1
    exclusion.exclude_history(history.responses.all(), actor=None, summary="The guide changed")
    score(assessment)
    assert (counts(assessment).machine, counts(assessment).sources["imported"]) == (0, 3)


def test_a_rollback_decides_open_codes_again_and_stays(assessment):
    add_responses(assessment, [("sun", "1")] * 3 + [("Sun!", "")])
    score(assessment)
    first = Subsample.objects.get().live_version
    add_responses(assessment, [("Sun!", "0")] * 3)
    score(assessment)
    assert Response.objects.get(imported=False).code == "0"
    switches.roll_back(first, actor=None)
    rescoring.request_training(Subsample.objects.all())
    score(assessment)
    assert Subsample.objects.get().live_version == first
    assert Response.objects.get(imported=False).code == ""


def test_sent_back_responses_stay_with_people(assessment):
    add_responses(assessment, [("sun", "1")] * 4 + [("sun", "")])
    score(assessment)
    assert ratings.send_back(Response.objects.filter(external_id__in=["r1-0", "r1-4"]), actor=None) == 2
    score(assessment)
    assert [response.reason for response in waiting()] == ["returned"] * 2


def test_a_closed_batch_never_changes(assessment, group, rater, lead):
    given = code(group[:3], rater, "1")
    batch = assessment.batches.get()
    assert {(c.kind, c.count) for c in closing_concerns(batch)} == {("waiting", 1), ("unconfirmed", 7)}
    close_batch(batch, actor=None)
    before = list(batch.responses.values_list("code", "source", "reason").order_by("pk"))
    for attempt in (
        lambda: ratings.correct_rating(given[0], code="0", actor=rater),
        lambda: ratings.adjudicate(group[5].pk, user=lead, code="0"),
        lambda: code(group[5:6], rater, "0"),
    ):
        with pytest.raises(OmethiError, match="closed"):
            attempt()
    assert ratings.send_back(batch.responses.all(), actor=None) == 0
    add_responses(assessment, [("It evaporates", "0")] * 50 + [("magic", "0")] * 5)
    score(assessment)
    assert list(batch.responses.values_list("code", "source", "reason").order_by("pk")) == before
    assert waiting() == []


def test_blanks_and_history_lie_outside_effort_reduction(assessment):
    add_responses(assessment, [("sun", "1")] * 3 + [(" ", "")])
    score(assessment)
    assert status(assessment)["effort_reduction"] is None


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_of_actions_keeps_the_records_consistent(assessment, lead, seed):
    chance = random.Random(seed)
    raters = [add_member(assessment, f"rater{number}", "rater") for number in range(3)]
    configure(assessment, actor=None, audit_rate=0.2, audit_minimum=2, double_code_share=0.2, target=0.6)
    add_responses(assessment, [(chance.choice("abcd") * 3, chance.choice(["", "", "1"])) for _ in range(60)])
    score(assessment)
    ids = list(Response.objects.values_list("pk", flat=True))

    def some_rating():
        return chance.choice(Rating.objects.filter(withdrawn_at=None).order_by("pk"))

    def rate():
        ratings.record_rating(chance.choice(ids), user=chance.choice(raters), code=chance.choice("1111110"))

    actions = [
        *[rate] * 8,
        lambda: ratings.correct_rating(some_rating(), code=chance.choice("01"), actor=lead),
        lambda: ratings.adjudicate(chance.choice(ids), user=lead, code="1"),
        lambda: ratings.send_back(Response.objects.filter(pk=chance.choice(ids)), actor=lead),
        lambda: ratings.set_flagged(chance.choice(ids), chance.random() < 0.5),
        lambda: lease(chance.choice(ids), until=timezone.now() + SOON),
        lambda: ratings.release(chance.choice(ids)),
        lambda: configure(assessment, actor=None, double_code_share=chance.choice([0, 0.3])),
        lambda: configure(assessment, actor=None, disagreement=chance.choice(["lead", "first"])),
        lambda: switches.set_human_only(Subsample.objects.get(), chance.random() < 0.3, actor=lead),
        lambda: score(assessment),
    ]
    for step in range(80):
        try:
            chance.choice(actions)()
        except OmethiError as refusal:
            assert "already given" in str(refusal)  # noqa: PT017
        if step % 20 == 0:
            assert_consistent()
