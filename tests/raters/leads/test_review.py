"""Disagreements, flags and reading behind a rater."""

import pytest

from raters.models import Flag, SpotCheck
from raters.services.qualification.exemplars import mark
from raters.services.queue.coding import flag
from raters.services.review.reading import unread
from raters.services.review.rulings import last_decision
from raters.services.selection import Selection
from scoring.services.coding.ratings import adjudicate, correct_rating
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_member, add_responses
from tests.raters.leads.centre import decide, double_coded, only, shown, words
from tests.raters.work import code_all, distinct, state_of, take, waiting

REVIEW, FLAGS = "/a/trial/review/", "/a/trial/review/flags/"


@pytest.fixture
def disputed(assessment, rater, other_rater):
    return double_coded(assessment, rater, other_rater, ["01", "11", "21"])[::2]


def test_a_ruling_settles_a_disagreement_and_brings_the_next(as_lead, disputed):
    page = as_lead.get(REVIEW)
    assert [(rating.user.username, rating.code) for rating, _ in page.context["case"]["opinions"]] == [
        ("rater", "0"),
        ("other_rater", "1"),
    ]
    page = decide(as_lead, REVIEW, shown(page), code="0")
    assert state_of(disputed[0]) == ("0", "adjudication")
    assert shown(page) == disputed[1]
    assert "No disagreements to settle" in words(decide(as_lead, REVIEW, disputed[1], code="2"))


@pytest.mark.parametrize(("at", "index"), [("1", 1), ("2", 0), ("-1", 0), ("x", 0), ("9" * 30, 0)])
def test_skipped_cases_come_round_again(as_lead, disputed, at, index):
    assert shown(as_lead.get(REVIEW, {"at": at, "last": at})) == disputed[index]


def test_a_lead_cannot_overrule_a_ruling_that_they_have_not_seen(as_lead, coordinator, disputed):
    seen = last_decision(disputed[0])
    adjudicate(disputed[0].pk, user=coordinator, code="1")
    assert "changed while you were reading" in words(decide(as_lead, REVIEW, disputed[0], code="0", seen=seen))
    assert state_of(disputed[0]) == ("1", "adjudication")


def test_a_ruling_can_be_changed_and_leads_back_only_within_the_site(as_lead, disputed):
    decide(as_lead, REVIEW, disputed[0], code="0")
    path = f"/a/trial/review/responses/{disputed[0].pk}/"
    assert decide(as_lead, f"{path}?next={REVIEW}", disputed[0], code="2").redirect_chain == [(REVIEW, 302)]
    assert state_of(disputed[0]) == ("2", "adjudication")
    assert as_lead.get(path, {"next": "//elsewhere.invalid/"}).context["back"] == ""


def test_an_unknown_code_and_a_closed_batch_change_nothing(as_lead, disputed):
    assert "is not one of item q1's codes" in words(decide(as_lead, REVIEW, disputed[0], code="7"))
    close_batch(disputed[0].batch, actor=None)
    for fields in ({"code": "0"}, {"action": "send_back"}):
        assert "batch is closed" in words(decide(as_lead, REVIEW, disputed[0], **fields))
    assert state_of(disputed[0]) == ("", "")
    assert disputed[0].ratings.filter(withdrawn_at=None).count() == 2


def test_a_disagreement_that_is_sent_back_goes_to_raters_again(as_lead, rater, disputed):
    decide(as_lead, REVIEW, disputed[0], action="send_back")
    assert take(rater).response == disputed[0]


@pytest.mark.parametrize("path", ["", "flags/", "groups/", "doubts/"])
def test_another_assessments_response_is_not_found(as_lead, outsider, path):
    foreign = add_responses(outsider.memberships.get().assessment, [("theirs", "1")]).responses.get()
    assert decide(as_lead, REVIEW + path, foreign, code="0").status_code == 404
    assert as_lead.post(REVIEW + path, {"response": "x"}).status_code == 400
    assert "theirs" not in words(as_lead.get(REVIEW + path, {"last": foreign.pk}))


def test_a_lead_starts_in_their_own_languages_and_is_told_of_the_rest(as_lead, assessment, coordinator):
    first, second = (add_member(assessment, name, "rater", ["de"]) for name in ("de1", "de2"))
    (german,) = double_coded(assessment, first, second, ["01"], language="de")
    page = as_lead.get(REVIEW)
    assert shown(page) is None
    assert "1 waits in another language" in words(page)
    assert shown(as_lead.get(REVIEW, {"language": "all"})) == german
    as_lead.force_login(coordinator)
    assert shown(as_lead.get(REVIEW)) == german


def test_a_flag_shows_its_comment_and_a_code_answers_it(as_lead, assessment, rater, lead):
    (response,) = waiting(assessment, ["hm"])
    flag(take(rater).pk, user=rater, comment="Is this sarcasm?")
    assert "Is this sarcasm?" in words(as_lead.get(FLAGS))
    assert "No open flags" in words(decide(as_lead, FLAGS, response, code="0"))
    assert state_of(response) == ("0", "adjudication")
    assert Flag.objects.get().resolved_by == lead


def test_closing_a_flag_returns_its_response_to_the_queue(as_lead, assessment, rater, other_rater):
    (response,) = waiting(assessment, ["hm"])
    flag(take(rater).pk, user=rater, comment="")
    assert take(other_rater) is None
    decide(as_lead, FLAGS, response, action="dismiss")
    assert take(other_rater).response == response
    assert assessment.activities.filter(action="flag.closed").count() == 1


def test_a_flag_on_an_anchor_offers_no_way_to_recode_it(as_lead, assessment, rater):
    anchor = add_responses(assessment, [("old", "1")]).responses.get()
    mark(only(anchor), use="anchor", actor=None)
    flag(take(rater).pk, user=rater, comment="odd")
    page = as_lead.get(FLAGS)
    assert shown(page) == anchor
    assert b'name="code"' not in page.content
    assert shown(decide(as_lead, FLAGS, anchor, action="dismiss")) is None


def test_reading_behind_confirms_overrules_and_sends_back(as_lead, assessment, rater):
    waiting(assessment, distinct(3))
    code_all(rater, "0")
    path = f"/a/trial/review/raters/{rater.pk}/"
    page, states = as_lead.get(path), []
    for fields in ({"code": "0"}, {"code": "2"}, {"action": "send_back"}):
        response = shown(page)
        page = decide(as_lead, path, response, **fields)
        states.append(state_of(response))
    assert states == [("0", "rater"), ("2", "adjudication"), ("", "")]
    assert "Read so far: 3, with 33.3%" in words(page)
    assert shown(page) is None
    assert "33.3%" in words(as_lead.get("/a/trial/review/raters/"))


def test_a_repeated_confirmation_counts_once(as_lead, assessment, rater):
    (response,) = waiting(assessment, ["one"])
    code_all(rater, "1")
    for _ in range(2):
        decide(as_lead, f"/a/trial/review/raters/{rater.pk}/", response, code="1")
    assert SpotCheck.objects.count() == 1


def test_a_code_that_changed_after_it_was_read_can_be_read_again(as_lead, assessment, rater):
    (response,) = waiting(assessment, ["one"])
    code_all(rater, "1")
    decide(as_lead, f"/a/trial/review/raters/{rater.pk}/", response, code="1")
    corrected = correct_rating(response.ratings.get(), code="2", actor=rater)
    assert list(unread(Selection(assessment), rater)) == [corrected]


def test_the_sample_is_spread_over_a_raters_work(assessment, rater):
    waiting(assessment, distinct(40))
    given = [assignment.response_id for assignment in code_all(rater)]
    sample = unread(Selection(assessment), rater)[:10]
    assert {given.index(rating.response_id) // 10 for rating in sample} == {0, 1, 2, 3}


def test_nobody_reads_behind_themselves(as_lead, assessment, lead):
    (response,) = waiting(assessment, ["one"])
    code_all(lead)
    assert "behind yourself" in words(decide(as_lead, f"/a/trial/review/raters/{lead.pk}/", response, code="1"))
    assert not SpotCheck.objects.exists()
