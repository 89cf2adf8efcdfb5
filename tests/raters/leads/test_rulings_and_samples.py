"""What a lead does must not bend the reliability sample, the checks or the anchors."""

import pytest

from raters.models import Assignment
from raters.services.monitoring.observations import observe
from raters.services.qualification.exemplars import mark
from raters.services.qualification.judging import set_rules
from raters.services.review.history import correct_group, mixed_groups, resolve_doubt
from raters.services.review.reading import read_behind, reading_results, unread
from raters.services.review.rulings import last_decision, rule
from raters.services.selection import Selection
from scoring.models import Code, Item, Rating, Response
from scoring.services.assessments.codes import merge_code
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating, send_back
from scoring.services.figures.humans import human_agreement
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_member, add_responses, score
from tests.raters.leads.centre import double_coded, only
from tests.raters.work import code_all, distinct, give, take, waiting


def test_review_offers_no_code_that_still_waits_for_its_second_rater(assessment, rater, other_rater):
    configure(assessment, actor=None, double_code_share=1)
    add_responses(assessment, [("it melts", "2")])
    waiting(assessment, ["it melts"])
    everything = Selection(assessment)
    for user, offered in ((rater, 0), (other_rater, 1)):
        code_all(user, "0")
        assert (len(unread(everything, rater)), len(mixed_groups(everything))) == (offered, offered)


def test_the_humans_own_agreement_is_the_monitors(as_lead, assessment, lead, rater, other_rater):
    returned, *_ = double_coded(assessment, rater, other_rater, ["02", "11", "22", "00"])
    send_back(only(returned), actor=lead)
    for user in (rater, other_rater):
        code_all(user, "2")
    configure(assessment, actor=None, double_code_share=0)
    (late,) = waiting(assessment, ["a late code met a fresh one"], item="q2")
    for user in (rater, other_rater):
        record_rating(late.pk, user=user, code="1")
    found = human_agreement(assessment)
    assert (found.value, found.n) == (0.75, 4)
    assert found == human_agreement(assessment, returned.subsample)
    assert found == as_lead.get("/a/trial/raters/").context["agreement"].exact


def test_the_humans_own_agreement_counts_every_pair_of_three_raters(as_lead, assessment, rater, other_rater):
    configure(assessment, actor=None, double_code_raters=3)
    double_coded(assessment, rater, other_rater, ["11"])
    code_all(add_member(assessment, "third", "rater"), "0")
    assert human_agreement(assessment).value == pytest.approx(1 / 3)
    assert human_agreement(assessment) == as_lead.get("/a/trial/raters/").context["agreement"].exact


def test_the_humans_own_agreement_includes_history_that_was_coded_twice(assessment):
    both, second_only, _ = add_responses(assessment, [(text, "1") for text in distinct(3)]).responses.order_by("pk")
    for response, purpose, code in [(both, "reliability", "0"), (both, "second", "1"), (second_only, "second", "1")]:
        Rating.objects.create(response=response, purpose=purpose, code=code)
    found = human_agreement(assessment)
    assert (found.value, found.n) == (0.5, 2)


def test_a_corrected_first_code_is_still_the_first(assessment, rater, other_rater):
    double_coded(assessment, rater, other_rater, ["01"])
    give(Assignment.objects.get(user=rater), "2")
    (pair,) = observe(Selection(assessment)).sample
    assert (pair.raters, pair.codes) == ((rater.pk, other_rater.pk), ("2", "1"))


@pytest.fixture
def answered_check(assessment, rater):
    """The rater gave 2 to a check that is marked 0."""
    history = add_responses(assessment, [("it melts", "0"), ("it melts", "2")])
    mark(history.responses.filter(code="0"), use="check", actor=None)
    set_rules(Item.objects.get(), actor=None, check_share=1)
    waiting(assessment, ["live"])
    answer = take(rater)
    give(answer, "2")
    answer.refresh_from_db()
    assert (answer.kind, answer.correct) == ("check", False)
    return answer


@pytest.mark.parametrize("door", ["ruling", "group", "closed group", "closed doubt", "merge"])
def test_a_check_follows_the_code_that_its_response_is_given(answered_check, lead, door):
    response = answered_check.response
    if door.startswith("closed"):
        close_batch(response.batch, actor=None)
    if door.endswith("group"):
        correct_group(response, firsts=[response.pk], code="2", actor=lead)
    elif door == "merge":
        merge_code(Code.objects.get(value="0"), into=Code.objects.get(value="2"), actor=lead)
    else:
        (rule if door == "ruling" else resolve_doubt)(response, code="2", seen=last_decision(response), actor=lead)
    answer = Assignment.objects.get(pk=answered_check.pk)
    assert (answer.exemplar.code, answer.correct) == ("2", True)


def test_merging_two_codes_keeps_a_reading_read_and_ends_its_disagreement(assessment, lead, rater):
    confirmed, overruled = waiting(assessment, ["it melts", "it thaws"])
    for response, code in ((confirmed, "1"), (overruled, "2")):
        rating = record_rating(response.pk, user=rater, code="1")
        read_behind(rating, code=code, seen=last_decision(response), actor=lead)
    merge_code(Code.objects.get(value="1"), into=Code.objects.get(value="2"), actor=lead)
    everything = Selection(assessment)
    assert (len(unread(everything, rater)), reading_results(everything)[rater.pk].value) == (0, 1)


@pytest.fixture
def anchored(assessment):
    """An anchor beside an ordinary response, both excluded from training."""
    batch = add_responses(assessment, [("anchor", "1"), ("plain", "1")])
    score(assessment)
    mark(batch.responses.filter(text="anchor"), use="anchor", actor=None)
    batch.responses.update(excluded=True)
    return batch


def voters():
    return list(Response.objects.voting().values_list("text", flat=True))


def test_an_anchor_that_is_sent_back_and_coded_again_does_not_train(anchored, lead, rater):
    send_back(anchored.responses.all(), actor=lead)
    for response in anchored.responses.all():
        record_rating(response.pk, user=rater, code="2")
    assert voters() == ["plain"]


def test_including_history_again_leaves_anchors_out(anchored, client, coordinator):
    client.force_login(coordinator)
    client.post("/a/trial/settings/history/", {"action": "include"})
    assert voters() == ["plain"]
