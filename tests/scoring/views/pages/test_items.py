from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from PIL import Image

from raters.models import Exemplar
from scoring.models import Audit, Code, Item, Rating, Response, Stimulus, Subsample
from scoring.services.accounts.tokens import issue_token
from scoring.services.assessments.settings import configure
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ratings import record_rating
from scoring.services.coding.tallies import counts
from scoring.services.imports import ImportRequest, import_responses
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score


def code(value):
    return Code.objects.get(value=value)


def edit(visitor, value, **data):
    return visitor.post("item_code", code(value).item_id, code(value).pk, **data)


def codes_of(batch):
    return list(batch.responses.order_by("pk").values_list("code", flat=True))


def png():
    file = BytesIO()
    Image.new("RGB", (4, 4)).save(file, "PNG")
    return file.getvalue()


def test_a_changed_guide_reaches_raters_and_an_unchanged_one_does_not_disturb_them(as_coordinator, subsample):
    for _ in range(2):
        as_coordinator.post("item", subsample.item_id, action="edit", guide="Be **fair**\r\nto all")
    guide = guide_of(Subsample.objects.get())
    assert (guide.text, Subsample.objects.get().guide_revision) == ("Be **fair**\nto all", 1)


def test_a_lead_words_the_guide_for_one_language_but_cannot_edit_the_item(visit, lead, subsample):
    visit(lead).post("wording", subsample.pk, stem="Why?", **{f"code{code('2').pk}-example": "It turns to vapour"})
    guide = guide_of(Subsample.objects.get())
    assert (guide.stem, guide.codes[2].example) == ("Why?", "It turns to vapour")
    assert Subsample.objects.get().guide_revision == 1
    assert code("2").example == ""
    assert visit(lead).post("item", subsample.item_id, action="edit", guide="x").status_code == 403


def test_relabelling_a_code_keeps_every_coding(as_coordinator, delivery):
    before = codes_of(delivery)
    edit(as_coordinator, "2", action="edit", score=2, label="Full credit")
    assert (code("2").label, codes_of(delivery)) == ("Full credit", before)


def test_a_score_is_final_once_a_closed_batch_holds_it(as_coordinator, history, delivery):
    close_batch(history, actor=None)
    assert "score is final" in edit(as_coordinator, "2", action="edit", score=3).text
    edit(as_coordinator, "2", action="edit", score=2, label="Full")
    edit(as_coordinator, "0", action="edit", score=0.5)
    assert (code("2").score, code("2").label, code("0").score) == (2, "Full", 0.5)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"value": "2.0", "score": 2}, "already"),
        ({"value": "3"}, "either a score"),
        ({"value": "3", "score": 1, "missing": "invalid"}, "either a score"),
        ({"value": "3", "score": "nan"}, "Enter a number"),
    ],
)
def test_a_bad_new_code_is_refused(as_coordinator, subsample, data, cause):
    assert cause in as_coordinator.post("new_code", subsample.item_id, **data).text
    assert Code.objects.count() == 4


def test_only_an_unused_code_can_be_removed(as_coordinator, subsample):
    as_coordinator.post("new_code", subsample.item_id, value="00", score=0)
    assert "in use" in edit(as_coordinator, "1", action="remove").text
    edit(as_coordinator, "00", action="remove")
    assert set(subsample.item.scores()) == {"0", "1", "2", "9"}


@pytest.mark.matching_only
def test_merging_changes_open_batches_through_their_history(as_coordinator, assessment, history, delivery, rater):
    rated = delivery.responses.get(text="no idea")
    record_rating(rated.pk, user=rater, code="1")
    Exemplar.objects.create(response=rated, item=rated.subsample.item, use="check", code="1")
    before = counts(assessment)
    assert "5 responses changed" in edit(as_coordinator, "1", action="merge", into=code("2").pk).text
    assert counts(assessment) == before
    score(assessment)
    assert (codes_of(history), codes_of(delivery)) == (["2"] * 6, ["2"] * 5 + ["", "9"])
    assert all(one.decisions.last().code == one.code for one in Response.objects.exclude(code=""))
    assert list(rated.ratings.values_list("code", "merged_from", "withdrawn_at")) == [("2", "1", None)]
    assert not Rating.objects.filter(code="1", withdrawn_at=None).exists()
    assert Exemplar.objects.get().code == "2"
    assert "1" not in [entry.code for entry in guide_of(Subsample.objects.get()).codes]


@pytest.mark.matching_only
def test_a_closed_batch_keeps_a_merged_code_and_teaches_the_new_one(as_coordinator, assessment, history, delivery):
    close_batch(history, actor=None)
    edit(as_coordinator, "1", action="merge", into=code("2").pk)
    as_coordinator.post("history", action="include")
    later = add_responses(assessment, [("it is wet", "")])
    score(assessment)
    assert (codes_of(history), code("1").score) == (["2"] * 3 + ["1"] * 3, 1)
    assert "1" not in codes_of(delivery)
    assert codes_of(later) == ["2"]


@pytest.mark.matching_only
def test_after_a_merge_a_rater_can_correct_and_a_late_code_follows_it(as_coordinator, delivery, rater):
    api = Client(headers={"Authorization": f"Token {issue_token(rater, name='test', actor=None)}"})
    lease = api.post(reverse("api_queue_next", args=["trial"])).json()["id"]

    def give(value):
        return api.post(reverse("api_assignment_code", args=[lease]), {"code": value}, "application/json")

    give("1")
    edit(as_coordinator, "1", action="merge", into=code("2").pk)
    assert give("0").status_code == 200
    give("1")
    assert rater.ratings.get(withdrawn_at=None).response.code == "0"
    edit(as_coordinator, "2", action="merge", into=code("0").pk)
    assert record_rating(delivery.responses.get(code="").pk, user=rater, code="1").code == "0"


def test_merging_ends_a_disagreement_between_the_two_codes(as_coordinator, assessment, delivery, rater, other_rater):
    configure(assessment, actor=None, double_code_share=1)
    score(assessment)
    disputed = delivery.responses.get(text="no idea")
    record_rating(disputed.pk, user=rater, code="1")
    record_rating(disputed.pk, user=other_rater, code="2")
    edit(as_coordinator, "1", action="merge", into=code("2").pk)
    disputed.refresh_from_db()
    assert (disputed.code, disputed.disputed) == ("2", False)


@pytest.mark.matching_only
def test_merging_does_not_turn_an_audit_into_a_disagreement(as_coordinator, assessment, history, rater):
    configure(assessment, actor=None, audit_rate=1)
    batch = add_responses(assessment, [("it is wet", "")])
    score(assessment)
    record_rating(batch.responses.get().pk, user=rater, code="1")
    edit(as_coordinator, "1", action="merge", into=code("2").pk)
    assert list(Audit.objects.values_list("code", "human_code")) == [("2", "2")]


def test_a_rater_gets_the_stimulus_until_it_is_removed(as_coordinator, visit, rater, subsample):
    as_coordinator.post("item", subsample.item_id, action="stimulus", image=SimpleUploadedFile("a.html", png()))
    served = visit(rater).get("stimulus", subsample.item_id)
    assert (served.content, served["Content-Type"]) == (png(), "image/png")
    as_coordinator.post("item", subsample.item_id, action="remove_stimulus")
    assert visit(rater).get("stimulus", subsample.item_id).status_code == 404


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"<svg><script/></svg>", "cannot be read"), (png()[:50], "cannot be read"), (png() + bytes(5 * 2**20), "5 MB")],
    ids=["svg", "cut short", "large"],
)
def test_a_bad_stimulus_is_refused(as_coordinator, subsample, content, cause):
    page = as_coordinator.post("item", subsample.item_id, action="stimulus", image=SimpleUploadedFile("a.png", content))
    assert cause in str(page.context["form"].errors)
    assert not Stimulus.objects.exists()


def test_items_without_codes_need_attention_and_get_a_scale_at_once(as_coordinator, assessment, delivery):
    for key in ("a", "b"):
        add_responses(assessment, [("text", ""), ("", "")], item=key, codes=())
    first, second = assessment.items.filter(key__in=["a", "b"]).order_by("key")
    assert "Nobody can code 2 items" in as_coordinator.get("assessment").text
    assert "has a code &#x27;9&#x27; already" in as_coordinator.post("scale", items=[first.pk], highest=10).text
    as_coordinator.post("scale", items=[first.pk, second.pk], highest=2)
    assert dict(second.codes.values_list("value", "score")) == {"0": 0, "1": 1, "2": 2, "9": None}
    assert "Nobody can code" not in as_coordinator.get("assessment").text


def test_items_are_listed_with_their_numbers_in_order(as_coordinator, assessment):
    for key in ("q10", "Q9", "2b", "q1"):
        add_responses(assessment, [("text", "")], item=key)
    listed = [item.key for item, _ in as_coordinator.get("items").context["page"]]
    mapped = [key for key, _cells in as_coordinator.get("assessment").context["heat_rows"]]
    assert listed == mapped == ["2b", "q1", "Q9", "q10"]


@pytest.mark.parametrize("content", [png(), b"no image"], ids=["good", "bad"])
def test_uploading_a_picture_never_loses_the_typed_guide(as_coordinator, subsample, content):
    image = SimpleUploadedFile("a.png", content)
    page = as_coordinator.post("item", subsample.item_id, action="stimulus", guide="Typed guide", image=image)
    saved = Item.objects.get().guide == "Typed guide"
    assert saved == Stimulus.objects.exists() == (content == png())
    assert saved or "Typed guide" in page.text


@pytest.mark.matching_only
def test_a_renamed_item_keeps_its_cascade_and_answers_to_its_old_name(as_coordinator, assessment):
    def bring(*rows):
        records = [{"item": item, "language": "en", "text": text, "code": code} for item, text, code in rows]
        return import_responses("trial", ImportRequest(rows=records))

    history = [("old", "heat", "1")] * 3 + [("taken", "cold", "0")]
    bring(*history)
    score(assessment)
    item = Item.objects.get(key="old")
    assert "an item taken already" in as_coordinator.post("item", item.pk, action="edit", key="taken").text
    as_coordinator.post("item", item.pk, action="edit", key=" R12 ")
    assert bring(*history).added == 0
    assert bring(("old", "heat", ""), ("R12", "heat", ""), ("old", "", "")).new_items == 0
    score(assessment)
    delivered = Response.objects.filter(subsample__item__key="R12", imported=False).order_by("pk")
    assert list(delivered.values_list("source", flat=True)) == ["flm", "flm", "blank"]
    assert item.subsamples.get().versions.count() == 1
