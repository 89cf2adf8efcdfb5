"""What raters and leads have in hand, when something else happens to its response, batch or code."""

import pytest
from django.http import Http404

from raters.models import Exemplar
from raters.services.grouping import chosen
from raters.services.monitoring.observations import observe
from raters.services.monitoring.qualifications import raters_on
from raters.services.qualification.exemplars import mark, retire
from raters.services.qualification.judging import pass_share, set_rules
from raters.services.queue.coding import flag
from raters.services.queue.upkeep import end_expired_leases
from raters.services.review import pilots
from raters.services.review.history import correct_group
from raters.services.review.reading import read_behind, reading_results
from raters.services.review.replies import read_replies, replies_to
from raters.services.review.rulings import flagged, last_decision, return_to_raters, rule
from raters.services.selection import Selection
from scoring.errors import OmethiError
from scoring.models import Code, Item, Rating, Response
from scoring.services.assessments.amending import amend
from scoring.services.assessments.codes import merge_code
from scoring.services.assessments.items import edit_item
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating, send_back
from scoring.services.imports.removal import remove_batch
from scoring.services.imports.repeats.copies import make_copies
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.raters.leads.centre import double_coded, only
from tests.raters.work import code_all, expire_leases, give, member_of, state_of, take, waiting

pytestmark = pytest.mark.matching_only


@pytest.fixture
def response(assessment):
    return waiting(assessment, ["it melts"])[0]


def test_an_expired_lease_in_a_removed_batch_takes_no_code_and_stops_nobody(response, rater):
    held = take(rater)
    expire_leases()
    remove_batch(response.batch, actor=None)
    end_expired_leases()
    assert take(rater) is None
    with pytest.raises(Http404):
        give(held)


def test_the_exemplars_of_a_removed_batch_go_at_once_with_their_flags(assessment, rater, other_rater):
    history = add_responses(assessment, [("it melts", "1")])
    mark(history.responses.all(), use="anchor", actor=None)
    flag(take(rater).pk, user=rater, comment="1 or 2?")
    assert take(other_rater)
    remove_batch(history, actor=None)
    assert (take(other_rater), len(flagged(Selection(assessment)))) == (None, 0)


def test_an_anchor_that_became_a_copy_never_trains_again(assessment):
    original, copy = add_responses(assessment, [("it melts", "1")] * 2).responses.order_by("pk")
    mark(only(copy), use="anchor", actor=None)
    make_copies(copy.subsample_id, {copy.pk: original.external_id})
    mark(only(copy), use="practice", actor=None)
    assert list(Response.objects.voting()) == [original]


def test_an_amendment_never_trains_in_place_of_a_samples_blind_code(response, lead):
    only(response).update(in_sample=True)
    close_batch(response.batch, actor=None)
    amend(only(response), code="1", reason="Appeal", actor=lead)
    for use in ("practice", "anchor", "practice"):
        mark(only(response), use=use, actor=lead)
        assert not Response.objects.voting().exists()


@pytest.mark.parametrize(("use", "pairs"), [("anchor", 1), ("practice", 0)])
def test_an_exemplar_gets_its_second_code_which_is_not_blind_after_practice(
    assessment, response, rater, other_rater, use, pairs
):
    give(take(rater))
    mark(only(response), use=use, actor=None)
    code_all(other_rater)
    configure(assessment, actor=None, double_code_share=1)
    score(assessment)
    assert [one.kind for one in code_all(other_rater)] == ["live"]
    assert len(observe(Selection(assessment)).sample) == pairs


def test_a_response_that_a_late_code_took_from_its_pilot_gets_its_second_code(
    assessment, response, lead, rater, other_rater
):
    late = take(rater)
    expire_leases()
    pilots.start_round(response.subsample, size=1, actor=lead)
    configure(assessment, actor=None, double_code_share=1)
    score(assessment)
    give(late)
    assert [one.kind for one in code_all(other_rater)] == ["live"]


def test_an_exemplar_follows_a_correction_under_explore(response, lead):
    chosen.make_exemplars(response.subsample, [response.pk], code="1", use="check", actor=lead)
    chosen.give_code(response.subsample, [response.pk], code="2", actor=lead)
    assert (state_of(response)[0], Exemplar.objects.get().code) == ("2", "2")


def merge_two_into_one():
    merge_code(Code.objects.get(value="2"), into=Code.objects.get(value="1"), actor=None)


def test_a_merged_score_does_not_lower_the_pass_mark(response):
    merge_two_into_one()
    assert pass_share(Item.objects.get()) == 0.9


def read(rating, code, lead, **more):
    read_behind(rating, code=code, seen=last_decision(rating.response), actor=lead, **more)


def test_a_reading_follows_the_leads_change_of_mind(assessment, response, lead, rater):
    def confirmed():
        return reading_results(Selection(assessment))[rater.pk].value

    read(record_rating(response.pk, user=rater, code="1"), "2", lead)
    rule(response, code="1", seen=last_decision(response), actor=lead)
    assert confirmed() == 1
    return_to_raters(response, seen=last_decision(response), actor=lead)
    assert confirmed() == 0


def test_a_reading_with_a_code_that_was_just_merged_confirms_its_successor(assessment, response, lead, rater):
    rating = record_rating(response.pk, user=rater, code="1")
    merge_two_into_one()
    read(rating, "2", lead)
    assert reading_results(Selection(assessment))[rater.pk].value == 1


def test_a_reading_that_sends_a_code_back_adds_nothing_to_the_share_read(client, assessment, lead, rater):
    kept, returned, _unread = (record_rating(one.pk, user=rater, code="1") for one in waiting(assessment, "abc"))
    read(kept, "1", lead)
    read(returned, None, lead)
    client.force_login(lead)
    assert client.get("/a/trial/review/raters/").context["rows"][0]["share"] == 0.5


def told(user):
    return [(reply.ruling, reply.assignment.reply) for reply in replies_to(member_of(user))]


def test_a_second_rater_is_told_when_the_lead_sides_with_the_first(assessment, lead, rater, other_rater):
    configure(assessment, actor=None, disagreement="first")
    double_coded(assessment, rater, other_rater, ["12"])
    read(Rating.objects.get(user=other_rater), "1", lead, reply="It names no cause.")
    assert (told(rater), told(other_rater)) == ([], [("1", "It names no cause.")])


def test_a_merge_makes_no_ruling_against_a_pilot_answer_of_a_closed_batch(response, lead, rater):
    pilots.start_round(response.subsample, size=1, actor=lead)
    give(take(rater), "2")
    pilots.settle(response.subsample, 1, {response.pk: ("", "2")}, actor=lead)
    close_batch(response.batch, actor=None)
    merge_two_into_one()
    assert told(rater) == []


def test_the_words_of_a_ruling_go_when_a_groups_correction_replaces_it(response, lead, rater):
    give(take(rater), "1")
    rule(response, code="2", seen=last_decision(response), actor=lead, reply="It earns full credit.")
    correct_group(response, firsts=[response.pk], code="0", actor=lead)
    assert told(rater) == [("0", "")]


def test_a_flag_that_sending_back_ended_is_not_reopened_by_another_flag(assessment, response, lead, rater, other_rater):
    flag(take(rater).pk, user=rater, comment="1 or 2?")
    send_back(only(response), actor=lead)
    read_replies(member_of(rater))
    flag((second := take(other_rater)).pk, user=other_rater, comment="0?")
    give(second)
    assert len(flagged(Selection(assessment))) == 0
    assert [reply.unread for reply in replies_to(member_of(rater))] == [False]


def test_a_code_given_again_leaves_the_guide_version_in_a_closed_batch(response, rater):
    give(assignment := take(rater), "1")
    close_batch(response.batch, actor=None)
    edit_item(Item.objects.get(), actor=None, guide="Melting earns no credit.")
    give(assignment, "1", revision=2)
    assert Rating.objects.get().guide_version == 1


def test_a_retired_check_counts_against_nobody_on_its_items_page(assessment, response, rater):
    [check] = mark(add_responses(assessment, [("it thaws", "1")]).responses.all(), use="check", actor=None)
    set_rules(check.item, actor=None, check_share=1)
    give(take(rater), "0")
    assert raters_on(check.item)[0].scores == {"check": (0, 1)}
    retire(check, actor=None)
    assert raters_on(check.item)[0].scores == {}


def test_a_batch_stays_once_raters_have_answered_its_pilot_round(response, lead, rater):
    pilots.start_round(response.subsample, size=1, actor=lead)
    give(take(rater))
    with pytest.raises(OmethiError, match="in a pilot round"):
        remove_batch(response.batch, actor=None)


@pytest.mark.parametrize(("use", "retired"), [("practice", True), ("check", True), ("anchor", False)])
def test_an_exemplar_that_is_sent_back_judges_no_rater_any_more(response, lead, use, retired):
    mark(Response.objects.all(), use=use, code="1", actor=lead)
    send_back(Response.objects.all(), actor=lead)
    assert Exemplar.objects.get().retired is retired


def test_an_amendment_does_not_show_beside_the_words_of_the_ruling_that_it_replaces(response, lead, rater):
    give(take(rater), "1")
    rule(response, code="0", seen=last_decision(response), actor=lead, reply="It earns nothing.")
    close_batch(response.batch, actor=None)
    assert rater.assignments.get().reply == "It earns nothing."
    amend(Response.objects.all(), code="2", reason="An appeal", actor=lead)
    assert rater.assignments.get().reply == ""
