"""The random samples that people code: calibration and double coding."""

from collections import Counter

import pytest

from scoring.models import Response, Subsample
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings
from scoring.services.coding.tallies import counts
from scoring.services.learning.cascades import examples_of
from tests.builders import add_responses, score
from tests.invariants import assert_consistent


@pytest.fixture(autouse=True)
def _stays_consistent(db):
    yield
    assert_consistent()


def deferred(reason):
    return list(Response.objects.filter(reason=reason).order_by("rank"))


@pytest.mark.long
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


@pytest.mark.matching_only
def test_the_reliability_sample_includes_what_the_machine_could_code(assessment, doubled):
    assert [response.wanted for response in doubled] == [2] * 4
    assert counts(assessment).machine == 16


def test_the_count_to_code_twice_is_for_each_subsample(assessment, doubled):
    add_responses(assessment, [("Sonne", "")] * 200, language="de")
    add_responses(assessment, [("moon", "")] * 3, item="q2")
    score(assessment)
    assert Counter(str(one.subsample) for one in deferred("reliability")) == {"q1 (en)": 4, "q1 (de)": 4, "q2 (en)": 3}


@pytest.mark.matching_only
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


@pytest.mark.matching_only
def test_ending_double_coding_gives_the_sample_back_to_the_cascade(assessment, doubled):
    configure(assessment, actor=None, double_code_count=0)
    score(assessment)
    assert counts(assessment).machine == 20
