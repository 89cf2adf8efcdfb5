"""What people do once audits are coded neither flatters the verdict nor leaves a batch without one."""

import pytest

from scoring.models import Audit, Item, Job, Response, Subsample
from scoring.services.assessments.items import edit_item
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings
from scoring.services.erasure import erase_person
from scoring.services.figures.overview import overview
from scoring.services.imports import ImportRequest, OnConflict, import_responses
from scoring.services.verdicts.closing import close_if_ready
from scoring.services.verdicts.pools import verdicts_of
from scoring.tables.problems import BadRows
from tests.builders import add_responses, score
from tests.scoring.services.verdicts.analyst import exported
from tests.scoring.services.verdicts.cycle import queue, states, work_off


@pytest.fixture
def deliver(assessment):
    """One batch with so many responses to each item, which FLM gives the code 1."""

    def deliver(**sizes):
        for item in sizes:
            add_responses(assessment, [("heat", "1"), ("magic", "0")] * 60, item=item)
        rows = [
            {"response_id": n, "person_id": f"{item}{n}", "item": item, "language": "en", "text": "heat"}
            for item, size in sizes.items()
            for n in range(size)
        ]
        batch = import_responses(assessment.key, ImportRequest(rows=rows)).batch
        score(assessment)
        return assessment.batches.get(pk=batch)

    configure(assessment, actor=None, components=["flm"])
    return deliver


def agree(assessment, rater):
    return work_off(assessment, rater, lambda text: "1")


def machine_codes(item):
    return Response.objects.filter(subsample__item__key=item, source="flm")


@pytest.mark.parametrize("first", ["rater", "lead"])
@pytest.mark.long
def test_a_correction_after_sending_back_leaves_the_audit_alone(deliver, rater, other_rater, lead, first):
    deliver(a=100)
    audit = queue().first()
    if first == "rater":
        ratings.record_rating(audit.pk, user=rater, code="0")
    else:
        ratings.adjudicate(audit.pk, user=lead, code="0")
    ratings.send_back(Response.objects.filter(pk=audit.pk), actor=lead)
    ratings.correct_rating(ratings.record_rating(audit.pk, user=other_rater, code="2"), code="1", actor=other_rater)
    assert Audit.objects.get(response=audit).human_code == "0"


@pytest.mark.parametrize("left", [0, 20])
@pytest.mark.long
def test_the_audits_of_codes_that_were_sent_back_do_not_confirm_the_rest(assessment, deliver, rater, lead, left):
    batch = deliver(a=300, b=40)
    agree(assessment, rater)
    assert states(batch) == ["confirmed"]
    ratings.send_back(Response.objects.filter(pk__in=machine_codes("a").values("pk")[left:]), actor=lead)
    assert states(batch) == ["unconfirmed"]
    agree(assessment, rater)
    assert states(batch) == ["confirmed"]


@pytest.mark.long
def test_a_pool_that_a_new_domain_splits_gets_the_audits_that_it_lacks(assessment, deliver, rater):
    batch = deliver(a=80, b=80)
    agree(assessment, rater)
    edit_item(Item.objects.get(key="a"), actor=None, domain="reading")
    assert states(batch) == ["unconfirmed"] * 2
    score(assessment)
    agree(assessment, rater)
    assert states(batch) == ["confirmed"] * 2


def test_so_does_one_that_an_items_file_splits(assessment, deliver, rater, tmp_path):
    batch = deliver(a=80, b=80)
    agree(assessment, rater)
    (tmp_path / "items.csv").write_text("item,domain\na,reading\nb,science\n")
    import_responses(assessment.key, ImportRequest(items=tmp_path / "items.csv"))
    score(assessment)
    agree(assessment, rater)
    assert states(batch) == ["confirmed"] * 2


def test_a_ruling_on_a_machine_code_never_strands_the_verdict(assessment, deliver, rater, lead):
    batch = deliver(a=100)
    agree(assessment, rater)
    for response in machine_codes("a").order_by("-audit_draw")[:4]:
        ratings.adjudicate(response.pk, user=lead, code="1")
        assert Job.objects.filter(kind="verdict", state="queued").exists()
        score(assessment)
        assert states(batch) == ["confirmed"] or queue().exists()


def test_an_erased_audit_is_replaced(assessment, deliver, rater):
    batch = deliver(a=100)
    last, *others = queue()
    for response in others:
        ratings.record_rating(response.pk, user=rater, code="1")
    score(assessment)
    erase_person(assessment, person_id=last.person_id, actor=None)
    score(assessment)
    agree(assessment, rater)
    assert states(batch) == ["confirmed"]


@pytest.mark.long
def test_an_item_that_its_own_audits_refute_keeps_the_batch_open_before_the_job_has_run(assessment, deliver, rater):
    configure(assessment, actor=None, audit_rate=0.5)
    batch = deliver(a=400, b=14)
    for response in queue():
        ratings.record_rating(response.pk, user=rater, code="1" if response.subsample.item.key == "a" else "2")
    assert states(batch) == ["unconfirmed"]
    score(assessment)
    assert list(Subsample.objects.filter(paused=True).values_list("item__key", flat=True)) == ["b"]


def test_a_forced_close_keeps_the_verdict_and_the_figures_that_the_page_showed(assessment, deliver, rater, tmp_path):
    configure(assessment, actor=None, audit_rate=0.4)
    batch = deliver(a=150)
    first, *others = queue().order_by("audit__draw")
    for response in others:
        ratings.record_rating(response.pk, user=rater, code="1")
    score(assessment)
    [shown], agreement = verdicts_of(batch), overview(assessment).measured.audit.agreement
    close_if_ready(batch, force=True, actor=None)
    [kept] = verdicts_of(batch)
    assert (shown.state, kept.state, kept.total) == ("confirmed", "confirmed", shown.total + 1)
    assert overview(assessment).measured.audit.agreement == agreement
    [row] = [row for row in exported(assessment, tmp_path) if row["person_id"] == first.person_id]
    assert (row["code"], row["verdict"]) == ("1", "confirmed")


def test_no_file_replaces_a_response_whose_audit_was_discarded(assessment, deliver, rater, lead):
    deliver(a=100)
    audit = queue().first()
    ratings.record_rating(audit.pk, user=rater, code="1")
    ratings.send_back(Response.objects.filter(pk=audit.pk), actor=lead)
    configure(assessment, actor=None, target=0.96)
    rows = [{"response_id": audit.external_id, "item": "a", "language": "en", "text": "Heat!"}]
    with pytest.raises(BadRows, match="cannot be replaced"):
        import_responses(assessment.key, ImportRequest(rows=rows, on_conflict=OnConflict.REPLACE))
