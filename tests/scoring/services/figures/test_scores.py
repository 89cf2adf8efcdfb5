"""Means, item statistics and trends against worked cases, and against the exports."""

from io import BytesIO
from statistics import correlation, fmean

import pytest
from python_calamine import CalamineWorkbook

from scoring.models import Assessment, Response
from scoring.services.archives.packing import write_archive
from scoring.services.archives.unpacking import open_archive
from scoring.services.assessments.amending import amend
from scoring.services.coding.audits import draw_audits
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.ratings import record_rating, send_back
from scoring.services.figures.audit import audit_cells, summarise
from scoring.services.figures.fairness import comparisons
from scoring.services.figures.item_statistics import item_statistics
from scoring.services.figures.overview import overview
from scoring.services.figures.scores import pool_means
from scoring.services.figures.trends import trends
from scoring.services.imports import ImportRequest, import_responses
from scoring.services.verdicts.closing import close_batch
from scoring.services.verdicts.pools import unaudited
from tests.builders import add_member, add_responses, score
from tests.raters.leads.centre import words
from tests.scoring.services.verdicts.analyst import exported

pytestmark = pytest.mark.matching_only


@pytest.fixture
def batch(assessment, rater):
    """History's mean is 1. FLM gives `heat` a 2, where raters give the first two of ten audits a 1."""
    add_responses(assessment, [("heat", "2"), ("cold", "0")] * 50)
    batch = add_responses(assessment, [("heat", "")] * 40 + [("wet", "")] * 2 + [("", "")] * 8)
    score(assessment)
    drawn = list(unaudited(batch).values_list("pk", flat=True)[:10])
    with ledger_for(assessment.items.get().subsamples.get().pk) as ledger:
        draw_audits(ledger, drawn)
    for position, response in enumerate(drawn):
        record_rating(response, user=rater, code="1" if position < 2 else "2")
    for response in batch.responses.filter(text="wet"):
        record_rating(response.pk, user=rater, code="0")
    return batch


def test_the_worked_case(batch):
    [found], [pool], [trend] = item_statistics(batch), pool_means(batch), trends(batch).values()
    assert {name: dict(part.codes) for name, part in found.parts.items()} == {
        "all": {"0": 2, "1": 2, "2": 38, "9": 8},
        "machine": {"2": 30},
        "people": {"0": 2, "1": 2, "2": 8},
    }
    assert [part.mean.value for part in found.parts.values()] == pytest.approx([78 / 42, 2, 18 / 12])
    assert found.omission_rate == 8 / 50
    assert found.corrected.value == pool.corrected.value == pytest.approx((78 - 30 * 2 / 10) / 42)
    assert [one.value for one in trend.changes.values()] == [pytest.approx(78 / 42 - 1), None, 0.5]
    assert trend.corrected.value == pytest.approx(72 / 42 - 1)


def test_weighted_figures_follow_from_the_exports(assessment, batch, tmp_path):
    for response in batch.responses.all():
        about = {"subgroups": {"all": "yes"}, "sampling_weight": response.pk % 7 or None}
        Response.objects.filter(pk=response.pk).update(**about)
    assessment.batches.filter(pk=batch.pk).update(weighted=True)
    batch.refresh_from_db()
    rows = {row["response_id"]: row for row in exported(assessment, tmp_path, batches=(batch.name,))}
    scored = [row for row in rows.values() if row["sampling_weight"] and row["score"] is not None]
    mean = fmean([row["score"] for row in scored], [row["sampling_weight"] for row in scored])
    audits = [row for row in exported(assessment, tmp_path, "ratings") if row["audit"] == "counted"]
    weights = [rows[row["response_id"]]["sampling_weight"] or 0 for row in audits]
    shift = fmean([row["score"] - int(row["blind_code"]) for row in audits], weights)
    share = fmean([row["source"] == "flm" for row in scored], [row["sampling_weight"] for row in scored])
    [pool], [group] = pool_means(batch), comparisons(assessment)[1].groups
    assert (pool.mean.value, pool.corrected.value) == pytest.approx((mean, mean - share * shift))
    assert (group.mean, group.corrected) == (pytest.approx(mean), pool.corrected)
    assert summarise(audit_cells(assessment)).shift.value == pytest.approx(shift)


def test_an_error_that_was_amended_is_not_corrected_twice(batch, coordinator):
    close_batch(batch, actor=None)
    amend(batch.responses.filter(text="heat"), code="1", reason="The guide was wrong", actor=coordinator)
    [pool] = pool_means(batch)
    assert (pool.mean.value, pool.corrected.value) == pytest.approx((40 / 42, 40 / 42))


def test_item_rest_is_the_corrected_item_total_correlation(assessment):
    scores = {"a": [0, 1, 2, 2, 0], "b": [0, 1, 1, 0, 0], "c": [1, 3, 2, 3, 0]}
    rows = [
        {"person_id": f"p{n}", "item": item, "language": "en", "text": f"{item} {n}", "code": code}
        for item, codes in scores.items()
        for n, code in enumerate(codes)
    ]
    import_responses("trial", ImportRequest(rows=rows))
    [found] = item_statistics(assessment.batches.get(), assessment.items.get(key="a"))
    assert found.parts["all"].item_rest == pytest.approx(correlation(scores["a"], [1, 4, 3, 3, 0]))


def test_a_shifted_item_needs_attention_until_its_batch_closes(assessment, batch, coordinator, client):
    client.force_login(coordinator)
    assert "The mean score has moved" in words(client.get("/a/trial/"))
    assert "Shifted items" in words(client.get(f"/a/trial/batches/{batch.pk}/close/"))
    close_batch(batch, actor=None)
    assert not overview(assessment).measured.shifted


def test_neither_a_like_batch_nor_a_half_coded_one_has_shifted(assessment):
    add_responses(assessment, [("heat", "2"), ("cold", "0")] * 10)
    alike = add_responses(assessment, [("heat", "")] * 22 + [("cold", "")] * 18)
    half_coded = add_responses(assessment, [("heat", ""), ("wet", "")] * 20)
    score(assessment)
    assert [trend.shifted for trend in trends(alike).values()] == [False]
    assert trends(half_coded) == {}


def test_no_mean_is_corrected_while_the_harder_responses_wait(batch):
    send_back(batch.responses.filter(text="wet"), actor=None)
    assert pool_means(batch)[0].corrected.value == pytest.approx(72 / 40)
    send_back(batch.responses.filter(pk=batch.responses.filter(source="flm").first().pk), actor=None)
    assert pool_means(batch)[0].corrected.value is None


def test_another_cycle_can_be_compared_only_by_those_who_lead_it(assessment, batch, lead, client):
    other = Assessment.objects.create(key="old", name="Old")
    earlier = add_responses(other, [("cold", "0")] * 12)
    client.force_login(lead)
    url = f"/a/trial/items/{assessment.items.get().pk}/statistics/?against={earlier.pk}"
    for role, change in (("rater", "+0.86"), ("lead", "+1.86")):
        add_member(other, "lead", role)
        assert change in words(client.get(url))


@pytest.mark.parametrize(("opener", "changes"), [("coordinator", [-78 / 42]), ("outsider", [])])
def test_the_next_cycle_is_set_against_the_one_that_its_archive_came_from(request, batch, tmp_path, opener, changes):
    close_batch(batch, actor=None)
    write_archive(batch.assessment, tmp_path / "trial.zip")
    open_archive(tmp_path / "trial.zip", "next", actor=request.getfixturevalue(opener))
    cycle = Assessment.objects.get(key="next")
    new = add_responses(cycle, [("cold", "")] * 20)
    score(cycle)
    found = trends(new).values()
    assert [trend.changes["all"].value for trend in found] == pytest.approx(changes)
    assert all(trend.against == f"{batch.assessment.name}: {batch.name}" for trend in found)
    assert len(overview(cycle).measured.shifted) == len(changes)
    assert trends(cycle.batches.first()) == {}


def test_a_change_is_weighted_only_if_both_batches_are(assessment, batch, lead, client):
    history = assessment.batches.first()
    for one, expected in ((batch, 78 / 42 - 1), (history, 78 / 46 - 100 / 200)):
        one.responses.update(sampling_weight=1)
        one.responses.filter(code="0").update(sampling_weight=3)
        assessment.batches.filter(pk=one.pk).update(weighted=True)
        batch.refresh_from_db()
        assert [trend.changes["all"].value for trend in trends(batch).values()] == pytest.approx([expected])
        client.force_login(lead)
        page = words(client.get(f"/a/trial/items/{assessment.items.get().pk}/statistics/"))
        assert ("the change is unweighted" in page) == (one == batch)


def test_an_items_page_counts_its_own_responses_without_a_weight(assessment, batch, lead, client):
    other = add_responses(assessment, [("heat", "")] * 3, item="q0")
    other.responses.update(batch=batch)
    batch.responses.filter(subsample__item__key="q1").exclude(text="wet").update(sampling_weight=1)
    assessment.batches.filter(pk=batch.pk).update(weighted=True)
    client.force_login(lead)
    page = client.get(f"/a/trial/items/{assessment.items.get(key='q1').pk}/statistics/")
    assert "for want of a weight: 2." in words(page)


def test_the_workbook_has_the_reports_figures(batch, coordinator, client):
    client.force_login(coordinator)
    book = CalamineWorkbook.from_filelike(BytesIO(client.get(f"/a/trial/batches/{batch.pk}/report.xlsx").getvalue()))

    def rows(name):
        header, *others = book.get_sheet_by_name(name).to_python()
        return [dict(zip(header, row, strict=True)) for row in others]

    assert {row["figure"]: row["value"] for row in rows("Summary")}["agreement"] == pytest.approx(0.8)
    assert rows("Item statistics")[0]["corrected_mean"] == pytest.approx(72 / 42)
    assert [(row["rater"], row["codes"]) for row in rows("Raters")] == [("rater", 12)]
    assert sorted(row["count"] for row in rows("Pairs of codes")) == [2, 8]


def test_the_items_table_sorts_with_undefined_figures_last(assessment, batch, lead, client):
    add_responses(assessment, [("heat", "")] * 3, item="q0")
    client.force_login(lead)
    for sort, order in (("", "q0 q1"), ("-responses", "q1 q0"), ("responses", "q0 q1"), ("agreement", "q1 q0")):
        assert [item.key for item, _ in client.get("/a/trial/items/", {"sort": sort}).context["page"]] == order.split()
