import random
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from raters.models import Assignment, Qualification, QualificationRules
from raters.services.grouping.chosen import give_code
from raters.services.qualification.exemplars import mark
from scoring.cascade.routing.calibration import draw_calibration
from scoring.models import Assessment, Item, Job, Meaning, Rating, Response, Subsample
from scoring.services.archives.packing import write_archive
from scoring.services.archives.unpacking import open_archive
from scoring.services.assessments.settings import configure
from scoring.services.coding.ledger import read_states
from scoring.services.coding.rescoring import request_training
from scoring.services.erasure import erase_person
from scoring.services.learning.cascades import examples_of
from scoring.services.upkeep import report_alive
from tests.builders import add_member, add_responses, score
from tests.invariants import assert_consistent
from tests.raters.groups.coder import DOGS, DRYING, Coder, grouped
from tests.raters.work import distinct, expire_leases, give, take


def texts(cards):
    return sorted(card["text"] for card in cards)


def retrain(assessment):
    request_training(Subsample.objects.filter(item__assessment=assessment))
    score(assessment)


@pytest.mark.long
def test_like_responses_share_a_page_and_each_gets_its_own_group_rating(assessment, rater):
    grouped(assessment, [text for pair in zip(DRYING, DOGS, strict=True) for text in pair])
    pages = Coder(rater).finish(lambda text: "2" if text == DRYING[3] else "1" if text in DRYING else "0")
    assert sorted(map(texts, pages)) == [DOGS, DRYING]
    assert set(pages[0][0]) == {
        "id",
        "item",
        "language",
        "text",
        "context",
        "mode",
        "subsample",
        "code",
        "revision",
        "page",
    }
    assert {card["code"] for page in pages for card in page} == {""}
    assert list(Rating.objects.values_list("purpose", "first_blind", "user")) == [("group", False, rater.pk)] * 16
    assert dict(Response.objects.values_list("text", "code")) == {
        **dict.fromkeys(DRYING, "1"),
        **dict.fromkeys(DOGS, "0"),
        DRYING[3]: "2",
    }
    assert_consistent()


def test_it_is_on_for_a_coordinator_alone_and_off_for_a_team(assessment, coordinator):
    add_responses(assessment, [(text, "") for text in DRYING + DOGS])
    score(assessment)
    teacher = Coder(coordinator)
    page = teacher.page()
    add_member(assessment, "colleague", "rater")
    reply = teacher.give(page)
    assert (len(page), reply["page"], len(reply["cards"])) == (8, [], 3)


def test_a_coordinator_turns_it_on_without_announcing_a_new_guide(assessment, coordinator, rater, client):
    add_responses(assessment, [(text, "") for text in DRYING])
    score(assessment)
    client.force_login(coordinator)
    client.post(f"/a/trial/items/{Item.objects.get().pk}/", {"action": "edit", "by_groups": "True"})
    assert texts(Coder(rater).page()) == DRYING
    assert Subsample.objects.get().guide_revision == 0


def test_a_repeated_page_changes_nothing_and_a_correction_stays_a_group_rating(assessment, rater):
    grouped(assessment, DRYING)
    coder = Coder(rater)
    page = coder.page()
    assert coder.page() == page
    for code, revision in (("1", 1), ("1", 1), ("0", 2), ("1", 1)):
        coder.give(page, code, revision)
    assert Rating.objects.count() == 16
    assert set(Rating.objects.filter(withdrawn_at=None).values_list("code", "purpose", "first_blind")) == {
        ("0", "group", False)
    }


@pytest.mark.matching_only
def test_one_decision_is_one_vote_towards_a_match(assessment, rater):
    grouped(assessment, ["it dries"] * 40)
    coder = Coder(rater)
    for _page in range(2):
        reply = coder.give(coder.page())
        retrain(assessment)
        assert not Response.objects.filter(source="flm").exists()
    assert list(Response.objects.votes()) == [("1", 2)]
    coder.give(reply["page"])
    assert Response.objects.filter(source="flm").count() == 16


@pytest.mark.matching_only
def test_an_archive_keeps_a_page_as_one_vote(assessment, rater, tmp_path):
    grouped(assessment, ["it dries"] * 8)
    Coder(rater).finish()
    write_archive(assessment, tmp_path / "trial.zip")
    open_archive(tmp_path / "trial.zip", "later")
    later = Assessment.objects.get(key="later")
    arrived = add_responses(later, [("it dries", "")])
    retrain(later)
    assert (arrived.responses.get().source, later.items.get().by_groups) == ("", True)


def test_a_group_code_trains_but_joins_no_sample(assessment, rater):
    grouped(assessment, distinct(30))
    coder = Coder(rater)
    coder.give(coder.page())
    # As if a version had drawn one while it lay on the page.
    Response.objects.filter(pk=Response.objects.exclude(page=None).first().pk).update(in_sample=True)
    subsample, paged = Subsample.objects.get(), set(Response.objects.exclude(page=None).values_list("pk", flat=True))
    assert [example.representative for example in examples_of(subsample)] == [False] * 8
    drawn = draw_calibration([state.case(timezone.now()) for state in read_states(subsample)], 30)
    assert len(drawn) == 22
    assert not drawn & paged
    configure(assessment, actor=None, double_code_share=1.0)
    score(assessment)
    assert set(Response.objects.filter(raters_needed=1).values_list("pk", flat=True)) == paged


def test_samples_stay_single_and_come_mixed_with_ordinary_responses(assessment, rater, other_rater):
    random.seed(1)
    configure(assessment, actor=None, double_code_count=6)
    grouped(assessment, distinct(40))
    sampled = set(Response.objects.filter(raters_needed=2).values_list("text", flat=True))
    dealt = Coder(rater).finish()
    singles = [cards[0]["text"] for cards in dealt if "page" not in cards[0]]
    assert (len(sampled), len(singles)) == (6, 9)
    assert sampled < set(singles)
    assert set(singles[:6]) != sampled
    assert {cards[0]["text"] for cards in Coder(other_rater).finish()} == sampled
    purposes = Rating.objects.filter(response__raters_needed=2).values_list("purpose", "first_blind")
    assert set(purposes) == {("reliability", True), ("second", True)}


@pytest.mark.long
def test_the_default_policys_calibration_sample_is_coded_singly(assessment, rater):
    configure(assessment, actor=None, target=0.8)
    grouped(assessment, ["it dries", "a dog"] * 40)
    sampled = set(Response.objects.filter(reason="calibration").values_list("pk", flat=True))
    assert sampled
    assert any(len(cards) == 8 for cards in Coder(rater).finish(lambda text: str(int(text == "it dries"))))
    assert set(Rating.objects.filter(response__in=sampled).values_list("purpose", "first_blind")) == {
        ("calibration", True)
    }


def test_checks_come_singly_between_pages(assessment, rater):
    history = add_responses(assessment, [("known answer", "1")])
    grouped(assessment, distinct(24))
    mark(history.responses.all(), use="check", actor=None)
    QualificationRules.objects.create(item=Item.objects.get(), check_share=1)
    dealt = Coder(rater).finish()
    assert [len(cards) for cards in dealt] == [8, 1, 1, 1, 8, 6]
    assert Assignment.objects.get(kind="check").correct


def test_a_paused_rater_gets_no_page(assessment, rater):
    grouped(assessment, distinct(24))
    coder = Coder(rater)
    assert coder.page()
    Qualification.objects.create(user=rater, item=Item.objects.get(), paused_at=timezone.now())
    assert coder.page() == []
    assert not Assignment.objects.filter(state="open").exists()


def test_two_raters_hold_different_pages(assessment, rater, other_rater):
    grouped(assessment, DRYING + DOGS)
    assert texts(Coder(rater).page() + Coder(other_rater).page()) == DOGS + DRYING


@pytest.mark.parametrize("meanwhile", ["audit", "coded"])
def test_a_late_page_is_saved_but_is_no_audit_and_no_second_coding(assessment, rater, other_rater, meanwhile):
    grouped(assessment, DRYING)
    coder = Coder(rater)
    page = coder.page()
    expire_leases()
    taken = take(other_rater)
    if meanwhile == "coded":
        give(taken, "0")
    else:
        Response.objects.filter(pk=taken.response_id).update(audited=True)
    refused = [receipt["text"] for receipt in coder.give(page)["receipts"] if "refused" in receipt]
    assert refused == [taken.response.text]
    assert list(Rating.objects.filter(user=rater).values_list("purpose", flat=True)) == ["group"] * 7


def test_a_response_left_for_later_comes_back_singly(assessment, rater):
    grouped(assessment, DRYING + DOGS)
    coder = Coder(rater)
    aside, *others = coder.page()
    coder.sync({"id": aside["id"], "action": "skip"})
    coder.give(others)
    Assignment.objects.filter(pk=aside["id"]).update(skipped_at=timezone.now() - timedelta(hours=1))
    page, [single] = coder.finish()
    assert (len(page), single["text"], "page" in single) == (8, aside["text"], False)
    assert Rating.objects.get(response__text=aside["text"]).purpose == "coding"


@pytest.mark.long
def test_a_page_waits_for_sentence_vectors_which_go_with_an_erasure(assessment, rater, settings, tiny_models):
    settings.OMETHI_MODELS["sentence_model"] = tiny_models
    batch = grouped(assessment, DRYING + DOGS)
    report_alive("quick")
    coder = Coder(rater)
    assert [coder.sync()["preparing"] for _poll in range(2)] == [True, True]
    assert Job.objects.filter(kind="group").count() == 1
    score(assessment)
    assert len(coder.page()) == 8
    assert [len(vector) > 0 for vector in Meaning.objects.values_list("vector", flat=True)] == [True] * 16
    erase_person(assessment, person_id=batch.responses.first().person_id, actor=None)
    assert Meaning.objects.count() == 15


@pytest.fixture
def pooled(assessment):
    """Items share their evidence. 30 single codes without an error clear the floor, and 90 the target."""
    configure(assessment, actor=None, floor=0.9, components=["flm"], audit_rate=0)
    return assessment


def test_group_codes_are_no_evidence_for_a_pool(pooled, lead):
    for item in "abc":
        batch = add_responses(pooled, [("sun", "")] * 45, item=item)
        for ids in np.array_split(batch.responses.values_list("pk", flat=True)[:40], 5):
            give_code(Subsample.objects.get(item__key=item), ids.tolist(), code="1", actor=lead)
    score(pooled)
    evidence = [subsample.live_version.evidence for subsample in Subsample.objects.all()]
    assert [(one["trained_on"], one["sample_size"], one["automated"]) for one in evidence] == [(40, 0, False)] * 3
    assert not Response.objects.filter(source="flm").exists()


@pytest.mark.long
def test_a_pools_promise_lets_three_pages_release_a_match_and_no_fewer(pooled, rater):
    for item in "abc":
        add_responses(pooled, [("sun", "1")] * 100, item=item)
    grouped(pooled, ["moon"] * 30 + ["sun"] * 300, item="a")
    coder, released = Coder(rater), []
    for _page in range(3):
        coder.give(coder.page(), "0")
        score(pooled)
        released.append(Response.objects.filter(text="moon", source="flm", code="0").count())
    assert released == [0, 0, 6]
    assert Subsample.objects.get(item__key="a").live_version.evidence["sample_size"] == 100


@pytest.mark.matching_only
@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps.")
def test_the_databases_work_for_a_page_grows_no_faster_than_the_item(assessment, rater):
    def steps(size):
        grouped(assessment, distinct(size))
        coder, counted = Coder(rater), []
        page = coder.page()
        connection.connection.set_progress_handler(lambda: counted.append(1), 100)
        assert coder.give(page)["page"]
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    small = steps(50)
    assert steps(150) < 5 * small
