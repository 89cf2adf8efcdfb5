import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from django.db import connection
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from raters.models import Flag
from raters.services.queue import assigning as queue
from raters.services.queue import coding
from raters.services.queue.candidates import subsamples_of
from raters.services.queue.own_work import obstacles_of
from raters.services.review.flags import close_flag, open_flags
from scoring.models import Batch, Item, Rating, Response, Subsample
from scoring.services.accounts.access import coded_by, membership
from scoring.services.assessments.switches import set_held
from scoring.services.coding.ratings import send_back
from tests.builders import add_member, add_responses, score
from tests.raters.work import code_all, distinct, expire_leases, give, member_of, state_of, take, texts, waiting


def code_twice(responses):
    Response.objects.filter(pk__in=[response.pk for response in responses]).update(raters_needed=2, wanted=2)


def test_two_raters_never_hold_one_response(assessment, rater, other_rater):
    waiting(assessment, ["only"])
    assert take(rater).response.text == "only"
    assert take(other_rater) is None


def test_a_rater_gets_their_oldest_lease_again_unless_they_hold_it(assessment, rater):
    waiting(assessment, distinct(3))
    first = take(rater)
    assert take(rater) == first
    second = take(rater, first)
    assert second != first
    assert (take(rater), take(rater, first)) == (first, second)


def test_a_double_coded_response_reaches_a_second_rater_and_never_the_first_again(assessment, rater, other_rater):
    code_twice(waiting(assessment, distinct(2)))
    assert texts(code_all(rater)) == texts(code_all(other_rater)) == distinct(2)
    assert Rating.objects.count() == 4


def test_responses_that_others_hold_are_not_called_done(assessment, rater, other_rater):
    waiting(assessment, ["only"])
    held = take(other_rater)
    assert obstacles_of(member_of(rater)).held_by_others == 1
    give(held)
    assert obstacles_of(member_of(rater)).held_by_others == 0


def test_an_abandoned_lease_returns(assessment, rater, other_rater):
    waiting(assessment, ["only"])
    abandoned = take(rater)
    expire_leases()
    assert take(other_rater).response == abandoned.response
    assert take(rater) is None


def test_a_lease_is_renewed_while_its_rater_is_at_work(assessment, rater):
    (response,) = waiting(assessment, ["only"])
    take(rater)
    soon = timezone.now() + timedelta(minutes=1)
    Response.objects.update(leased_until=soon)
    take(rater)
    response.refresh_from_db()
    assert response.leased_until > soon + timedelta(minutes=5)


def test_a_skip_is_not_done_and_comes_back_last(assessment, rater):
    waiting(assessment, ["hard", "easy"])
    skipped = take(rater)
    coding.skip(skipped.pk, user=rater)
    assert state_of(skipped.response) == ("", "")
    assert texts(code_all(rater)) == ["easy", "hard"]


def test_a_skipped_response_is_free_for_others_at_once(assessment, rater, other_rater):
    waiting(assessment, ["hard", "easy"])
    coding.skip(take(rater).pk, user=rater)
    assert take(other_rater).response.text == "hard"


def test_a_flagged_response_waits_for_a_lead(assessment, rater, other_rater, lead):
    waiting(assessment, ["odd"])
    flagged = take(rater)
    coding.flag(flagged.pk, user=rater, comment="Off topic?")
    assert take(rater) is take(other_rater) is None
    close_flag(open_flags(assessment).get(comment="Off topic?"), actor=lead)
    coding.flag(flagged.pk, user=rater, comment="Off topic?")
    assert texts(code_all(rater)) == ["odd"]


def test_coding_a_response_after_all_closes_ones_flag(assessment, rater):
    (response,) = waiting(assessment, ["odd"])
    flagged = take(rater)
    coding.flag(flagged.pk, user=rater, comment="")
    give(flagged, "2")
    assert Flag.objects.get().resolved_by == rater
    assert (state_of(response), Response.objects.get().flagged) == (("2", "rater"), False)


def test_a_response_that_was_sent_back_can_be_coded_again_by_a_lone_rater(assessment, rater, lead):
    (response,) = waiting(assessment, ["only"])
    (first,) = code_all(rater, "0")
    send_back(Response.objects.all(), actor=lead)
    give(first, "0")
    assert state_of(response) == ("", "")
    code_all(rater, "2")
    assert state_of(response) == ("2", "rater")


@pytest.mark.matching_only
def test_only_deferred_responses_of_open_batches_are_served(assessment, rater):
    add_responses(assessment, [("yes", "1")] * 3 + [("yes", ""), ("", ""), ("new", "")])
    (loading,) = waiting(assessment, ["loading"])
    Batch.objects.filter(pk=loading.batch_id).update(state="loading")
    assert texts(code_all(rater)) == ["new"]


def test_a_rater_gets_only_their_languages_items_and_domains(assessment, rater):
    for item, language in [("q1", "en-US"), ("q1", "de"), ("q2", "en"), ("q3", "en")]:
        waiting(assessment, [f"{item} {language}"], item=item, language=language)
    Item.objects.filter(key="q3").update(domain="science")
    member = member_of(rater)
    member.items.add(Item.objects.get(key="q1"))
    member.domains = ["science"]
    member.save()
    assert set(subsamples_of(member)) == set(coded_by(member, Subsample.objects.all()))
    assert texts(code_all(rater)) == ["q1 en-US", "q3 en"]


def test_nothing_crosses_between_assessments(assessment, rater, outsider, admin):
    waiting(assessment, ["ours"])
    assert take(outsider) is None
    assert queue.next_assignment(membership(admin, "trial", "rater")) is None
    with pytest.raises(Http404):
        queue.switch(member_of(outsider), subsample_id=Subsample.objects.get().pk)


def test_a_held_subsample_gives_nothing_and_takes_its_leases_back(assessment, rater, lead):
    waiting(assessment, ["only"])
    take(rater)
    set_held(Subsample.objects.get(), True, actor=lead)
    assert take(rater) is None
    assert obstacles_of(member_of(rater)).held_items == ["q1"]
    set_held(Subsample.objects.get(), False, actor=lead)
    assert take(rater).response.text == "only"


def test_priority_deadline_and_samples_order_subsamples_and_unrouted_ones_come_last(assessment, rater):
    for item in ("plain", "sampled", "due", "urgent"):
        waiting(assessment, [item], item=item)
    add_responses(assessment, [("unrouted", "")], item="unrouted")
    Subsample.objects.filter(item__key__in=["urgent", "unrouted"]).update(priority=1)
    Subsample.objects.filter(item__key="due").update(deadline=date(2030, 1, 1))
    Response.objects.filter(text="sampled").update(rank=0.5)
    assert texts(code_all(rater)) == ["urgent", "due", "sampled", "plain", "unrouted"]


def test_a_rater_stays_on_an_item_through_its_languages(assessment):
    rater = add_member(assessment, "bilingual", "rater", ["en", "de"])
    waiting(assessment, ["one", "two"], item="q1")
    waiting(assessment, ["other"], item="q2")
    waiting(assessment, ["drei"], item="q1", language="de")
    give(take(rater))
    Subsample.objects.filter(item__key="q2").update(priority=9)
    assert texts(code_all(rater)) == ["two", "drei", "other"]


def test_switching_gives_back_the_leases_of_the_old_item(assessment, rater, other_rater):
    waiting(assessment, ["one"], item="q1")
    waiting(assessment, ["other"], item="q2")
    take(rater)
    queue.switch(member_of(rater), subsample_id=Subsample.objects.get(item__key="q2").pk)
    assert (take(rater).response.text, take(other_rater).response.text) == ("other", "one")


@pytest.mark.matching_only
def test_a_groups_first_responses_go_to_different_raters_and_release_the_rest(assessment):
    raters = [add_member(assessment, f"rater{number}", "rater") for number in range(3)]
    add_responses(assessment, [(text, "") for text in ["sun"] * 20 + ["moon"] * 10 + distinct(6)])
    score(assessment)
    held = [take(rater) for rater in raters]
    give(held[0])
    # The quickest rater has now seen "sun", whose other openers are taken, and then "moon".
    give(take(raters[0]))
    assert take(raters[0]).response.text not in ("sun", "moon")
    for rater in reversed(raters):
        give(take(rater))
    for rater in raters[1:]:
        give(take(rater))
    by_text = Rating.objects.filter(response__text__in=["sun", "moon"]).values_list("response__text", "user")
    assert len(by_text) == len(set(by_text)) == 6
    assert Response.objects.filter(source="flm").count() == 24


@pytest.mark.matching_only
def test_a_lone_rater_codes_a_groups_openers_first(assessment, rater):
    add_responses(assessment, [(text, "") for text in distinct(3) + ["sun"] * 20])
    score(assessment)
    done = texts(code_all(rater))
    assert (done[:3], len(done)) == (["sun"] * 3, 6)


def test_the_queries_of_code_and_next_do_not_grow_with_the_assessment(assessment, rater):
    def queries():
        assignment = take(rater)
        with CaptureQueriesContext(connection) as captured:
            queue.switch(member_of(rater), subsample_id=assignment.subsample_id)
            give(assignment)
            take(rater)
        return len(captured)

    waiting(assessment, distinct(10))
    give(take(rater))
    before = queries()
    for number in range(15):
        add_responses(assessment, [(text, "") for text in distinct(20)], item=f"more{number}")
    assert queries() <= before + 2


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_events_loses_a_code_or_serves_a_response_twice(assessment, seed):
    chance = random.Random(seed)
    raters = [add_member(assessment, f"rater{number}", "rater") for number in range(3)]
    code_twice(waiting(assessment, distinct(12))[:5])
    held, given = [], {}
    for _ in range(70):
        event, rater = chance.random(), chance.choice(raters)
        if event < 0.5 and (assignment := take(rater, *held)):
            assert (rater.pk, assignment.response_id) not in given
            held.append(assignment)
        elif event < 0.8 and held:
            assignment = held.pop(chance.randrange(len(held)))
            given[assignment.user_id, assignment.response_id] = give(assignment).code
        elif event < 0.93 and held:
            assignment = held.pop(chance.randrange(len(held)))
            coding.skip(assignment.pk, user=assignment.user)
        elif event >= 0.93:
            expire_leases()
    assert set(Rating.objects.values_list("user", "response")) == set(given)
    expire_leases()
    for rater in raters:
        code_all(rater)
    assert not Response.objects.filter(wanted__gt=0).exists()


@pytest.mark.django_db(transaction=True)
def test_a_room_of_raters_codes_each_response_once(assessment):
    raters = [add_member(assessment, f"rater{number}", "rater") for number in range(16)]
    waiting(assessment, distinct(64))

    def work(rater):
        try:
            return texts(code_all(rater))
        finally:
            connection.close()

    with ThreadPoolExecutor(len(raters)) as pool:
        done = Counter(text for share in pool.map(work, raters) for text in share)
    assert done == Counter(distinct(64))
    assert Rating.objects.count() == Response.objects.filter(source="rater").count() == 64


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps.")
def test_looking_for_work_does_not_read_an_import_that_is_loading(assessment, rater):
    def steps(hidden):
        batch = add_responses(assessment, [(text, "") for text in distinct(hidden)])
        batch.tallies.all().delete()
        Batch.objects.filter(pk=batch.pk).update(state="loading")
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 10)
        assert take(rater) is None
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    small = steps(10)
    assert steps(1000) < 2 * small
