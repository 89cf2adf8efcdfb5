"""What happens when the policy, the history or the codes change while work is under way."""

from datetime import timedelta

import pytest
from django.utils import timezone

from scoring.errors import OmethiError
from scoring.models import CascadeVersion, Code, Decision, Rating, Response, Subsample
from scoring.services.assessments import exclusion, switches
from scoring.services.assessments.codes import remove_code
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings
from scoring.services.coding.tallies import counts
from scoring.services.learning import routing
from scoring.services.learning.cascades import examples_of
from tests.builders import add_responses, lease, score
from tests.invariants import assert_consistent

pytestmark = pytest.mark.matching_only


@pytest.fixture(autouse=True)
def _stays_consistent(db):
    yield
    assert_consistent()


@pytest.fixture
def during_training(monkeypatch):
    """Has the next scoring job meet an action after it has trained, and before it publishes."""
    read = routing.read

    def arrange(action):
        def read_and_act(*arguments):
            monkeypatch.setattr(routing, "read", read)
            readings = read(*arguments)
            action()
            return readings

        monkeypatch.setattr(routing, "read", read_and_act)

    return arrange


def code(responses, user, value):
    for response in responses:
        ratings.record_rating(response.pk, user=user, code=value)


def test_a_version_that_learnt_excluded_history_is_never_published(assessment, during_training):
    history = add_responses(assessment, [("sun", "1")] * 3)
    during_training(lambda: exclusion.exclude_history(history.responses.all(), actor=None, summary="A new guide"))
    score(assessment)
    assert list(CascadeVersion.objects.values_list("trained_on", flat=True)) == [0]


def test_codes_that_arrive_during_a_training_can_call_for_the_next(assessment, rater, during_training):
    add_responses(assessment, [(f"answer {number}", "") for number in range(30)])
    during_training(lambda: code(Response.objects.all()[:20], rater, "1"))
    score(assessment)
    assert Subsample.objects.get().live_version.trained_on == 20


def test_a_calibration_sample_that_fills_during_a_training_is_used(assessment, rater, during_training):
    configure(assessment, actor=None, policy_name="assured")
    add_responses(assessment, [("sun", "")] * 600)
    score(assessment)
    *most, one, two, last = Response.objects.filter(reason="calibration").order_by("rank")
    code(most, rater, "1")
    during_training(lambda: code([one, two, last], rater, "1"))
    score(assessment)
    assert Subsample.objects.get().live_version.trained_on == len(most) + 3


def test_flm_releases_nothing_on_the_strength_of_a_policy_given_up(assessment, rater):
    add_responses(assessment, [("sun", "")] * 10)
    score(assessment)
    configure(assessment, actor=None, policy_name="assured")
    code(Response.objects.all()[:3], rater, "1")
    assert not Decision.objects.filter(source="flm").exists()


@pytest.mark.parametrize("stricter", [{"target": 0.99}, {"assurance": 0.99}, {"agree_on_score": False}])
def test_a_rollback_cannot_undercut_a_stricter_promise(assessment, stricter):
    configure(assessment, actor=None, policy_name="assured", target=0.8, agree_on_score=True)
    add_responses(assessment, [("sun", "1")] * 60 + [("sun", "")])
    score(assessment)
    assert counts(assessment).machine == 1
    lenient = CascadeVersion.objects.get()
    configure(assessment, actor=None, **stricter)
    score(assessment)
    with pytest.raises(OmethiError, match="promised less"):
        switches.roll_back(lenient, actor=None)


def test_a_response_that_was_leased_during_routing_is_routed_when_given_back(assessment):
    add_responses(assessment, [("sun", "")])
    response = Response.objects.get()
    lease(response.pk, until=timezone.now() + timedelta(minutes=5))
    score(assessment)
    ratings.release(response.pk)
    score(assessment)
    assert Response.objects.get().rank < response.rank


def test_a_merged_code_that_arrives_late_counts_as_its_successor(assessment, rater, lead):
    add_responses(assessment, [("sun", ""), ("moon", "")])
    Code.objects.filter(value="0").update(retired=True, merged_into="1")
    Code.objects.filter(value="1").update(retired=True, merged_into="2")
    first, second = Response.objects.all()
    rating = ratings.record_rating(first.pk, user=rater, code="0")
    assert ratings.correct_rating(rating, code="1", actor=rater) == rating
    ratings.adjudicate(second.pk, user=lead, code="1")
    assert list(Response.objects.values_list("code", flat=True)) == ["2", "2"]


def test_history_with_a_merged_code_teaches_its_successor(assessment):
    add_responses(assessment, [("moon", "0")])
    Code.objects.filter(value="1").update(retired=True, merged_into="2")
    add_responses(assessment, [("sun", "1")] * 3)
    assert [example.code for example in examples_of(Subsample.objects.get())] == ["0", "2", "2", "2"]


def test_no_version_that_learnt_a_removed_code_can_go_live_again(assessment, rater, lead):
    history = add_responses(assessment, [("sun", "")] * 3)
    code(history.responses.all(), rater, "2")
    switches.retrain(Subsample.objects.get(), actor=None)
    score(assessment)
    taught = CascadeVersion.objects.get()
    for rating in Rating.objects.filter(response__batch=history):
        ratings.correct_rating(rating, code="1", actor=rater)
    remove_code(Code.objects.get(value="2"), actor=lead)
    with pytest.raises(OmethiError, match="no longer kept"):
        switches.roll_back(taught, actor=None)


def test_an_unknown_reference_technique_is_refused(assessment):
    with pytest.raises(OmethiError, match="reference technique must be one of word2vec"):
        configure(assessment, actor=None, reference_technique="magic")
