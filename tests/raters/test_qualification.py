from datetime import timedelta

import pytest
from django.db.models import F

from raters.api.serializers import lease_payload
from raters.models import Assignment, Exemplar, Flag
from raters.services.qualification import judging as qualification
from raters.services.qualification.exemplars import mark, retire
from raters.services.queue import assigning as queue
from raters.services.queue import coding
from raters.services.queue.own_work import obstacles_of, recent_codes
from scoring.errors import OmethiError
from scoring.models import Item, Rating, Response
from scoring.services.assessments.exclusion import exclude_history
from tests.builders import add_member, add_responses
from tests.raters.work import code_all, distinct, give, member_of, state_of, take, texts, waiting


@pytest.fixture
def item(assessment):
    waiting(assessment, ["live one", "live two"])
    return Item.objects.get()


@pytest.fixture
def exemplars(assessment, lead):
    """Marks new history, all coded 2."""

    def add(use, count, language="en", **more):
        batch = add_responses(assessment, [(f"{use} {text}", "2") for text in distinct(count)], language=language)
        return mark(batch.responses.all(), use=use, actor=lead, **more)

    return add


def rules(item, **fields):
    qualification.set_rules(item, actor=None, **fields)


def kinds(assignments):
    return [assignment.kind for assignment in assignments]


def test_practice_comes_first_with_feedback_and_its_first_answer_stands(item, exemplars, rater):
    exemplars("practice", 1, explanation="It names the cause.")
    assignment = take(rater)
    assert lease_payload(assignment)["mode"] == "practice"
    assert give(assignment, "0").feedback == coding.Feedback(False, "2", "It names the cause.")
    with pytest.raises(OmethiError, match="marked"):
        give(assignment, "2")
    assert kinds(code_all(rater)) == ["live", "live"]


def test_live_work_waits_for_a_passed_set(item, exemplars, rater):
    exemplars("qualifying", 5)
    rules(item, required=True, set_size=5)
    receipts = [give(take(rater), code) for code in "02222"]
    assert [receipt.feedback for receipt in receipts] == [None] * 5
    assert [receipt.result for receipt in receipts] == [None] * 4 + [(True, 4, 5, 1)]
    assert kinds(code_all(rater)) == ["live", "live"]


def test_a_failed_set_brings_a_fresh_one_and_two_end_the_item(item, exemplars, rater, lead):
    exemplars("qualifying", 4)
    rules(item, required=True, set_size=2)
    assert len(set(texts(code_all(rater, "0")))) == 4
    assert obstacles_of(member_of(rater)).failed_items == ["q1"]
    qualification.grant_attempt(rater, item=item, actor=lead)
    assert kinds(code_all(rater, "2")) == ["qualifying"] * 2 + ["live"] * 2


def test_reading_ahead_stops_at_the_end_of_a_set(assessment, item, exemplars, rater):
    exemplars("qualifying", 2)
    rules(item, required=True, set_size=2)
    assert kinds(queue.top_up(member_of(rater), size=3)) == ["qualifying"] * 2


def test_a_set_that_is_shortened_midway_is_still_judged(item, exemplars, rater):
    exemplars("qualifying", 4)
    rules(item, required=True, set_size=4)
    give(take(rater), "2")
    rules(item, set_size=1)
    assert take(rater).kind == "live"


def test_the_last_answer_of_a_set_brings_its_result_every_time(item, exemplars, rater):
    exemplars("qualifying", 2)
    rules(item, required=True, set_size=2)
    answers = [take(rater)]
    answers.append(take(rater, *answers))
    for _ in range(2):
        assert [give(answer, "0").result for answer in answers] == [None, (False, 0, 2, 1)]


def test_a_set_that_loses_its_last_exemplars_is_not_passed_on_the_first(item, exemplars, rater, lead):
    _first, second = exemplars("qualifying", 2)
    rules(item, required=True, set_size=2)
    answer = take(rater)
    retire(second, actor=lead)
    assert (give(answer, "2").result, take(rater)) == (None, None)


@pytest.mark.parametrize("marked", [0, 9])
def test_an_item_that_demands_a_set_and_has_no_whole_one_says_so(item, exemplars, rater, lead, marked):
    if marked:
        exemplars("qualifying", marked)
    rules(item, required=True)
    assert take(rater) is None
    assert obstacles_of(member_of(rater)).unqualified_items == ["q1"]
    qualification.qualify(rater, item=item, actor=lead)
    assert take(rater).kind == "live"


@pytest.mark.parametrize(("codes", "share"), [("01", 0.9), ("012", 0.8), ("0123", 0.7)])
def test_the_pass_mark_follows_the_number_of_scores(assessment, codes, share):
    add_responses(assessment, [("text", ""), ("", "")], codes=codes)
    assert qualification.pass_share(Item.objects.get()) == share


def test_a_check_looks_like_any_response(item, exemplars, rater):
    exemplars("check", 1)
    rules(item, check_share=1)
    check = take(rater)
    live = take(rater, check)
    assert kinds([check, live]) == ["check", "live"]
    hidden = {"id": 0, "text": ""}
    assert lease_payload(check) | hidden == lease_payload(live) | hidden
    assert vars(give(check)) | hidden == vars(give(live)) | hidden
    assert vars(give(check, "2")) | hidden == vars(give(live, "2")) | hidden
    assert recent_codes(member_of(rater)) == [live, check]


def test_a_flag_on_a_check_leaves_its_response_alone(item, exemplars, rater):
    (exemplar,) = exemplars("check", 1)
    rules(item, check_share=1)
    coding.flag(take(rater).pk, user=rater, comment="Unclear")
    assert Flag.objects.get().assignment.exemplar == exemplar
    assert not Response.objects.filter(flagged=True).exists()
    assert kinds(code_all(rater)) == ["live", "live"]


def test_too_many_misses_pause_a_rater_on_that_item_alone(assessment, item, exemplars, rater, other_rater, lead):
    waiting(assessment, ["elsewhere"], item="q2")
    exemplars("check", 4)
    rules(item, check_share=1)
    assert kinds(code_all(rater, "0")) == ["check"] * 3 + ["live"]
    assert obstacles_of(member_of(rater)).pauses[0].item == "q1"
    assert take(other_rater).subsample.item == item
    qualification.lift_pause(rater, item=item, actor=lead)
    assert kinds(code_all(rater, "0")) == ["check", "live", "live"]


@pytest.mark.parametrize(
    ("corrections", "minutes", "by_lead", "paused"),
    [("2", 0, False, False), ("12", 0, False, True), ("2", 2, False, True), ("2", 0, True, True)],
)
def test_one_quick_correction_of_a_miss_undoes_its_pause(
    item, exemplars, rater, lead, corrections, minutes, by_lead, paused
):
    exemplars("check", 1)
    rules(item, check_share=1, miss_limit=1)
    check = take(rater)
    if by_lead:
        qualification.pause(rater, item=item, actor=lead)
    give(check, "0")
    [pause] = obstacles_of(member_of(rater)).pauses
    assert ("A lead" if by_lead else "You missed") in pause.why
    Assignment.objects.update(coded_at=F("coded_at") - timedelta(minutes=minutes))
    for code in corrections:
        give(check, code)
    assert (take(rater) is None) == paused


def test_an_anchor_trains_again_as_practice_unless_it_was_excluded_before(assessment, lead):
    marked = add_responses(assessment, [("sound", "1"), ("unsound", "1")]).responses.all()
    exclude_history(marked.filter(text="unsound"), actor=lead, summary="Wrong.")
    mark(marked, use="anchor", actor=lead)
    assert not Response.objects.voting().exists()
    mark(marked, use="practice", actor=lead)
    assert Response.objects.voting().get().text == "sound"


def test_anchors_reach_every_rater_of_the_item_even_without_live_work(assessment, item, exemplars, rater, other_rater):
    exemplars("anchor", 3)
    assert kinds(code_all(rater)).count("anchor") == 3
    assert kinds(code_all(other_rater)) == ["anchor"] * 3


def test_an_anchor_crosses_languages_only_if_it_is_for_all(assessment, item, exemplars):
    german = add_member(assessment, "german", "rater", ["de"])
    add_responses(assessment, [("alt", "1")], language="de")
    exemplars("anchor", 2)
    assert take(german) is None
    exemplars("anchor", 1, all_languages=True)
    (assignment,) = code_all(german)
    assert (lease_payload(assignment)["language"], assignment.subsample.language) == ("en", "de")


def test_an_anchor_never_trains_even_when_it_is_coded_later(item, exemplars, rater, other_rater, lead):
    exemplars("anchor", 2)
    mark(Response.objects.filter(text="live one"), use="anchor", actor=lead)
    code_all(rater)
    assert list(Response.objects.voting().values_list("text", flat=True)) == ["live two"]
    assert kinds(code_all(other_rater)) == ["anchor"] * 3


def test_answers_to_exemplars_are_never_ratings(item, exemplars, rater):
    marked = [exemplars(use, 1)[0] for use in Exemplar.MARKED_USES]
    rules(item, required=True, set_size=1, pass_share=0, check_share=1)
    assert set(kinds(code_all(rater, "0"))) == {"live", *Exemplar.MARKED_USES}
    assert sorted(Rating.objects.filter(user=rater).values_list("response__text", flat=True)) == [
        "live one",
        "live two",
    ]
    assert {state_of(exemplar.response) for exemplar in marked} == {("2", "imported")}


def test_a_rater_is_not_checked_on_a_response_that_they_coded(item, rater, lead):
    first = take(rater)
    give(first)
    mark(Response.objects.filter(pk=first.response_id), use="check", actor=lead)
    rules(item, check_share=1)
    assert kinds(code_all(rater)) == ["live"]


def test_a_waiting_response_takes_the_code_that_its_lead_marks_it_with(item, lead):
    (exemplar,) = mark(Response.objects.filter(text="live one"), use="practice", code="0", actor=lead)
    assert state_of(exemplar.response) == ("0", "adjudication")


def test_a_retired_exemplar_is_taken_back(item, exemplars, rater, lead):
    (exemplar,) = exemplars("practice", 1)
    take(rater)
    retire(exemplar, actor=lead)
    assert take(rater).kind == "live"


@pytest.mark.parametrize(("code", "message"), [("", "no settled human code"), ("7", "not one of")])
def test_an_exemplar_needs_a_known_code(item, lead, code, message):
    with pytest.raises(OmethiError, match=message):
        mark(Response.objects.all(), use="check", code=code, actor=lead)
    assert not Exemplar.objects.exists()
