"""Long writes go in short transactions: whatever happens between two, and a crash there, leaves the right result."""

import json
import random
import threading
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from scoring.cascade.matching.flm import match
from scoring.cascade.routing.verdicts import AuditSample
from scoring.errors import OmethiError
from scoring.models import Activity, Code, Rating, Refutation, Response, Subsample
from scoring.services import turns
from scoring.services.assessments.codes import merge_code
from scoring.services.assessments.settings import configure
from scoring.services.assessments.switches import set_human_only
from scoring.services.coding import merging, ratings
from scoring.services.coding.rescoring import request_routing, request_verdict
from scoring.services.coding.tallies import counts
from scoring.services.exports import ExportRequest, export
from scoring.services.verdicts.closing import close_batch, closing_concerns
from scoring.services.verdicts.pools import pools_of
from scoring.services.verdicts.refuting import refute
from tests.builders import add_responses, lease, score
from tests.invariants import assert_consistent
from tests.waiting import wait_until

pytestmark = pytest.mark.matching_only
HISTORY = [("it melts", "1")] * 3 + [("no", "0")] * 3 + [("sun", "2")] * 2


@pytest.fixture
def between_turns(assessment, monkeypatch):
    """Makes each turn three responses long, and takes what is to happen between two."""
    monkeypatch.setattr(turns, "STEP", 3)
    monkeypatch.setattr(merging, "RENAMED_AT_ONCE", 3)
    monkeypatch.setattr(turns, "LONGEST_TURN", 0)

    def arrange(*actions):
        left = list(actions)
        monkeypatch.setattr(turns, "let_others_write", lambda: left and left.pop(0)())

    yield arrange
    assert_consistent()


@pytest.fixture
def batch(assessment):
    add_responses(assessment, HISTORY)
    return add_responses(assessment, [(text, "") for text in ("it melts", "no", "sun") * 8])


def crash():
    raise KeyboardInterrupt


def nothing():
    pass


def codes():
    return list(Response.objects.order_by("pk").values_list("code", "source", "reason", "match_key"))


@pytest.mark.parametrize("seed", range(8))
def test_people_act_between_the_turns_of_a_routing(assessment, batch, between_turns, rater, lead, seed):
    chance, ids = random.Random(seed), list(Response.objects.values_list("pk", flat=True))
    acts = (
        lambda pk: ratings.record_rating(pk, user=rater, code=chance.choice("0122")),
        lambda pk: ratings.adjudicate(pk, user=lead, code=chance.choice("0122")),
        lambda pk: lease(pk, timezone.now() + timedelta(hours=1)),
        lambda pk: ratings.set_flagged(pk, True),
        ratings.release,
    )

    def act():
        with suppress(OmethiError):
            chance.choice(acts)(chance.choice(ids))

    between_turns(*[act] * 9)
    score(assessment)
    for response in Response.objects.filter(source="flm"):
        assert match(dict(Response.objects.filter(match_key=response.match_key).votes())).code == response.code
    for rating in Rating.objects.filter(purpose="adjudication", withdrawn_at=None):
        assert (rating.response.code, rating.response.source) == (rating.code, "adjudication")
    found = codes()
    request_routing(Subsample.objects.all())
    score(assessment)
    assert codes() == found
    assert not Subsample.objects.get().outdated


def test_a_routing_writes_no_code_of_a_group_whose_votes_have_just_changed(assessment, batch, between_turns, lead):
    voter = Response.objects.filter(text="it melts", imported=True).first()
    between_turns(lambda: ratings.adjudicate(voter.pk, user=lead, code="0"))
    score(assessment)
    assert not batch.responses.filter(text="it melts", decisions__source="flm").exists()
    assert counts(assessment).machine == 8


def test_a_routing_that_is_killed_half_way_holds_up_closing_and_is_finished(assessment, batch, between_turns):
    between_turns(*[nothing] * 5, crash)
    with pytest.raises(KeyboardInterrupt):
        score(assessment)
    assert 0 < counts(assessment).machine < 16
    assert "outdated" in [concern.kind for concern in closing_concerns(batch)]
    assert_consistent()
    score(assessment)
    assert (counts(assessment).machine, Subsample.objects.get().versions.count()) == (16, 1)
    assert "outdated" not in [concern.kind for concern in closing_concerns(batch)]


def test_a_routing_stops_once_its_subsample_is_human_only(assessment, batch, between_turns):
    between_turns(*[nothing] * 4, lambda: set_human_only(Subsample.objects.get(), True, actor=None))
    score(assessment)
    assert counts(assessment).machine == 0
    assert batch.responses.filter(decisions__source="flm").count() < 8


@pytest.mark.parametrize("afterwards", ["routing", "closing", "exporting"])
def test_a_merge_that_is_killed_half_way_is_never_seen_so(assessment, batch, between_turns, tmp_path, afterwards):
    score(assessment)
    between_turns(crash)
    with pytest.raises(KeyboardInterrupt):
        merge_code(Code.objects.get(value="1"), into=Code.objects.get(value="2"), actor=None)
    assert batch.responses.filter(code="1").exists()
    if afterwards == "exporting":
        export(assessment, tmp_path / "out.jsonl", ExportRequest())
        rows = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
        assert {row["code"] for row in rows if row["text"] == "it melts"} == {"2"}
    elif afterwards == "closing":
        close_batch(batch, actor=None)
    else:
        score(assessment)
    assert not Response.objects.filter(code="1").exists()
    assert not Rating.objects.filter(code="1").exists()


def test_a_merge_takes_as_many_queries_for_ten_times_the_ratings_and_disputes(assessment, rater, other_rater):
    configure(assessment, actor=None, disagreement="lead")
    taken = []
    for item, size in (("small", 1), ("large", 10)):
        add_responses(assessment, [(f"text {n}", "1") for n in range(20 * size)], item=item)
        for response in add_responses(assessment, [("disputed", "")] * size, item=item).responses.all():
            ratings.record_rating(response.pk, user=rater, code="1")
            ratings.record_rating(response.pk, user=other_rater, code="2")
        assert Response.objects.filter(disputed=True).count() == size
        old, new = Code.objects.filter(item__key=item, value__in="12")
        with CaptureQueriesContext(connection) as queries:
            merge_code(old, into=new, actor=None)
        taken.append(len(queries))
        assert set(Response.objects.values_list("code", flat=True)) == {"2"}
    assert taken[0] == taken[1]
    assert_consistent()


def test_a_refutation_that_is_killed_half_way_is_finished_and_counted_whole(assessment, batch, between_turns):
    score(assessment)
    between_turns(*[nothing] * 4, crash)
    [pool] = pools_of(batch, "en")
    with pytest.raises(KeyboardInterrupt):
        refute(batch, pool, AuditSample.all_of(pool.strata[0]))
    assert 0 < counts(assessment).machine < 16
    request_verdict(Subsample.objects.get())
    score(assessment)
    assert (counts(assessment).machine, Refutation.objects.get().returned) == (0, 16)
    assert not Response.objects.filter(in_sample=True).exists()


def test_taking_back_that_is_killed_half_way_is_finished(assessment, batch, between_turns):
    score(assessment)
    between_turns(crash)
    with pytest.raises(KeyboardInterrupt):
        set_human_only(Subsample.objects.get(), True, actor=None)
    assert counts(assessment).machine == 13
    score(assessment)
    assert counts(assessment).machine == 0


def test_sending_back_spares_a_code_that_arrives_meanwhile_and_logs_once(assessment, batch, between_turns, rater):
    score(assessment)
    coded = batch.responses.filter(source="flm")
    last = coded.latest("pk")
    between_turns(lambda: ratings.record_rating(last.pk, user=rater, code="0"))
    assert ratings.send_back(coded, actor=None) == 15
    assert Activity.objects.get(action="code.returned").summary.startswith("Sent back 15 ")
    assert batch.responses.get(source="rater") == last


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL queues its writers itself")
def test_a_turn_ends_as_soon_as_another_writer_waits(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_TURN", 1000)
    monkeypatch.setattr(turns, "LONGEST_PAUSE", 1000)

    def write():
        Activity.objects.create(action="other")
        connection.close()

    other = threading.Thread(target=write)
    for turn in turns.in_turns(range(4), 1):
        with transaction.atomic():
            for [step] in turn:
                Activity.objects.create(action=str(step))
                if step == 1:
                    other.start()
                    wait_until(turns._somebody_waits)
    other.join()
    assert list(Activity.objects.order_by("pk").values_list("action", flat=True)) == ["0", "1", "other", "2", "3"]
