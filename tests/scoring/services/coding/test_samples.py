"""The random samples that people code: audits, calibration and double coding."""

from collections import Counter

import pytest
from django.utils import timezone

from scoring.models import Activity, Audit, Response, Subsample
from scoring.services.assessments import switches
from scoring.services.assessments.batches import close_batch
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings, rescoring
from scoring.services.coding.tallies import counts
from scoring.services.figures.audit import audit_cells, standings, summarise
from scoring.services.learning.cascades import examples_of
from tests.builders import add_responses, score
from tests.invariants import assert_consistent


@pytest.fixture(autouse=True)
def _stays_consistent(db):
    yield
    assert_consistent()


def standing(subsample, batch):
    return standings(batch.assessment)[subsample.pk, batch.pk]


def deferred(reason):
    return list(Response.objects.filter(reason=reason).order_by("rank"))


@pytest.fixture
def audited(assessment):
    """A batch of 200 that FLM codes, with 60 audits; the pool is too large for a few dissenters to break."""
    configure(assessment, actor=None, audit_rate=0.01, audit_minimum=60)
    add_responses(assessment, [(f"answer {number % 20}", "1") for number in range(600)])
    batch = add_responses(assessment, [(f"answer {number % 20}", "") for number in range(200)])
    score(assessment)
    return batch


def test_audits_count_against_net_effort_only(assessment, audited):
    total = counts(assessment)
    assert (total.machine, total.audited) == (140, 60)
    assert (total.effort_reduction, total.net_effort_reduction) == (1.0, 0.7)


def test_a_batch_is_unconfirmed_until_its_own_audits_bear_the_target_out(audited, rater):
    subsample = Subsample.objects.get()
    assert standing(subsample, audited) == "unconfirmed"
    for response in deferred("audit"):
        assert ratings.record_rating(response.pk, user=rater, code="1").purpose == "audit"
    assert standing(subsample, audited) == "confirmed"


def test_an_audit_keeps_its_machine_code_through_new_versions(assessment, audited):
    before = list(Audit.objects.values_list("response_id", "code", "version_id"))
    add_responses(assessment, [(f"answer {number % 20}", "0") for number in range(100)])
    score(assessment)
    assert list(Audit.objects.values_list("response_id", "code", "version_id")) == before
    assert len(deferred("audit")) == 60


def test_a_failing_audit_pauses_until_a_coordinator_resumes(assessment, audited, rater):
    for response in deferred("audit")[:3]:
        ratings.record_rating(response.pk, user=rater, code="0")
    subsample = Subsample.objects.get()
    assert subsample.paused
    assert (counts(assessment).machine, len(deferred("paused"))) == (0, 140)
    assert "agreed with 0 of 3" in Activity.objects.get(action="subsample.paused").summary

    ratings.record_rating(deferred("paused")[0].pk, user=rater, code="1")
    switches.retrain(subsample, actor=None)
    score(assessment)
    assert counts(assessment).machine == 0

    switches.resume(subsample, actor=None)
    score(assessment)
    assert (counts(assessment).machine, counts(assessment).audited) == (79, 120)
    assert standing(Subsample.objects.get(), audited) == "unconfirmed"


def pause_and_resume(assessment, rater):
    waiting = iter(deferred("audit"))
    while not Subsample.objects.get().paused:
        ratings.record_rating(next(waiting).pk, user=rater, code="0")
    switches.resume(Subsample.objects.get(), actor=None)
    score(assessment)


@pytest.mark.parametrize(("rate", "minimum"), [(0.2, 0), (0.01, 20)])
def test_the_codes_given_after_a_pause_get_an_audit_of_their_own(assessment, rater, rate, minimum):
    configure(assessment, actor=None, audit_rate=rate, audit_minimum=minimum)
    add_responses(assessment, [("sun", "1")] * 200 + [("sun", "")] * 200)
    score(assessment)
    before = Audit.objects.count()
    pause_and_resume(assessment, rater)
    rescoring.request_routing(Subsample.objects.all())
    score(assessment)
    assert Audit.objects.count() - before == max(minimum, round(rate * (200 - before)))


def test_a_later_pause_leaves_a_closed_batch_confirmed(assessment, audited, rater):
    for response in deferred("audit"):
        ratings.record_rating(response.pk, user=rater, code="1")
    close_batch(audited, actor=None)
    add_responses(assessment, [(f"answer {number % 20}", "") for number in range(100)])
    score(assessment)
    pause_and_resume(assessment, rater)
    assert standing(Subsample.objects.get(), audited) == "confirmed"


def test_audits_of_codes_that_were_taken_back_never_count_again(assessment, audited, rater):
    pause_and_resume(assessment, rater)
    for response in deferred("audit"):
        ratings.record_rating(response.pk, user=rater, code="1")
    close_batch(audited, actor=None)
    add_responses(assessment, [(f"answer {number % 20}", "") for number in range(100)])
    score(assessment)
    pause_and_resume(assessment, rater)
    agreement = summarise(audit_cells(assessment, batch=audited)).agreement
    assert (standing(Subsample.objects.get(), audited), agreement.value, agreement.n) == ("confirmed", 1, 60)


def test_codes_that_only_flm_released_still_get_their_minimum_of_audits(assessment, rater):
    configure(assessment, actor=None, audit_rate=0.0001, audit_minimum=5)
    add_responses(assessment, [("sun", "")] * 40)
    score(assessment)
    while response := Response.objects.free(timezone.now()).order_by("rank").first():
        ratings.record_rating(response.pk, user=rater, code="1")
    assert list(Audit.objects.values_list("source", "code", "human_code")) == [("flm", "1", "1")] * 5
    assert counts(assessment).machine == 32


def test_audits_drawn_under_a_lower_target_cannot_pause_under_a_higher_one(assessment, audited, rater):
    earlier = deferred("audit")
    configure(assessment, actor=None, target=0.99)
    score(assessment)
    for response in earlier[:3]:
        ratings.record_rating(response.pk, user=rater, code="0")
    assert not Subsample.objects.get().paused
    assert len(deferred("audit")) == 57 + 60


def test_assured_codes_nothing_until_the_calibration_sample_is_in(assessment, rater):
    configure(assessment, actor=None, policy_name="assured")
    add_responses(assessment, [("sun" if number % 2 else "moon", "") for number in range(600)])
    score(assessment)
    sample = deferred("calibration")
    assert [response.draw for response in sample] == sorted(Response.objects.values_list("draw", flat=True))[
        : len(sample)
    ]
    for response in sample[:20]:
        ratings.record_rating(response.pk, user=rater, code="1" if response.text == "sun" else "0")
    score(assessment)
    assert counts(assessment).machine == 0
    while sample := deferred("calibration"):
        for response in sample:
            ratings.record_rating(response.pk, user=rater, code="1" if response.text == "sun" else "0")
        score(assessment)
    assert counts(assessment).machine > 400


@pytest.fixture
def doubled(assessment):
    configure(assessment, actor=None, double_code_count=4)
    add_responses(assessment, [("sun", "1")] * 60 + [("sun", "")] * 20)
    score(assessment)
    return deferred("reliability")


def test_the_reliability_sample_includes_what_the_machine_could_code(assessment, doubled):
    assert [response.wanted for response in doubled] == [2] * 4
    assert counts(assessment).machine == 16


def test_the_count_to_code_twice_is_for_each_subsample(assessment, doubled):
    add_responses(assessment, [("Sonne", "")] * 200, language="de")
    add_responses(assessment, [("moon", "")] * 3, item="q2")
    score(assessment)
    assert Counter(str(one.subsample) for one in deferred("reliability")) == {"q1 (en)": 4, "q1 (de)": 4, "q2 (en)": 3}


def test_a_response_has_one_vote_however_many_raters_saw_it(assessment, doubled, rater, other_rater):
    purposes = [ratings.record_rating(doubled[0].pk, user=user, code="1").purpose for user in (rater, other_rater)]
    assert purposes == ["reliability", "second"]
    assert len(examples_of(Subsample.objects.get())) == 61
    assert counts(assessment).net_effort_reduction == 15 / 20


def test_a_disagreement_has_no_code_and_no_vote_until_a_lead_settles_it(doubled, rater, other_rater, lead):
    response = doubled[0]
    ratings.record_rating(response.pk, user=rater, code="1")
    ratings.record_rating(response.pk, user=other_rater, code="2")
    response.refresh_from_db()
    assert (response.code, response.disputed, response.wanted) == ("", True, 0)
    assert len(examples_of(Subsample.objects.get())) == 60
    ratings.adjudicate(response.pk, user=lead, code="2")
    response.refresh_from_db()
    assert (response.code, response.source, response.disputed) == ("2", "adjudication", False)


def test_the_first_code_stands_if_so_chosen_even_after_its_correction(assessment, doubled, rater, other_rater):
    configure(assessment, actor=None, disagreement="first")
    first = ratings.record_rating(doubled[0].pk, user=rater, code="1")
    ratings.record_rating(doubled[0].pk, user=other_rater, code="2")
    ratings.correct_rating(first, code="0", actor=rater)
    assert Response.objects.get(pk=doubled[0].pk).code == "0"


def test_ending_double_coding_gives_the_sample_back_to_the_cascade(assessment, doubled):
    configure(assessment, actor=None, double_code_count=0)
    score(assessment)
    assert counts(assessment).machine == 20
