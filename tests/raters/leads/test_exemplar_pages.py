"""Marking exemplars, an item's rules, pauses, and drift on anchors."""

import pytest

from raters.models import Exemplar
from raters.services.qualification.exemplars import mark
from raters.services.qualification.judging import pause, rules_of
from scoring.models import Item, Response
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_member, add_responses
from tests.raters.leads.centre import only, words
from tests.raters.work import code_all, distinct, take, waiting

RULES = {"set_size": 10, "pass_share": "", "attempts": 2, "check_share": 5, "miss_limit": 3, "miss_window": 10}
ANCHORS = "/a/trial/raters/anchors/"


@pytest.fixture
def item(assessment):
    add_responses(assessment, [(text, "1") for text in distinct(12)])
    return Item.objects.get()


def post(client, item, action, **fields):
    posted = {f"{action}-{name}": value for name, value in fields.items()}
    return client.post(f"/a/trial/exemplars/items/{item.pk}/", {"action": action, **posted}, follow=True)


def draw(client, item, **fields):
    return post(client, item, "draw", subsample=item.subsamples.get(language="en").pk, **fields)


def test_the_panel_marks_and_retires_a_response(as_lead, item, rater):
    response = Response.objects.first()
    path, htmx = f"/a/trial/exemplars/responses/{response.pk}/", {"HX-Request": "true"}
    fields = {"exemplar-use": "practice", "exemplar-code": "0", "exemplar-explanation": "No cause is named."}
    panel = as_lead.post(path, fields, headers=htmx, follow=True)
    assert b"<html" not in panel.content
    assert "No cause is named." in words(panel)
    assert take(rater).exemplar.code == "0"
    assert "Retired" in words(as_lead.post(path, {"action": "retire"}, follow=True))
    assert take(rater) is None


def test_an_uncoded_response_needs_its_right_code(as_lead, assessment):
    (response,) = waiting(assessment, ["new"])
    page = as_lead.post(f"/a/trial/exemplars/responses/{response.pk}/", {"exemplar-use": "check"})
    assert "Choose the right code" in words(page)
    assert not Exemplar.objects.exists()


def test_an_uncoded_anchor_leaves_the_queue_and_never_trains(as_lead, assessment):
    (response,) = waiting(assessment, ["new"])
    as_lead.post(f"/a/trial/exemplars/responses/{response.pk}/", {"exemplar-use": "anchor", "exemplar-code": "0"})
    assert only(response).values_list("code", "wanted", "excluded").get() == ("0", 0, True)


def test_drawn_sets_do_not_overlap_and_anchors_stop_teaching(as_lead, item):
    assert "Marked 5 responses." in words(draw(as_lead, item, use="anchor", count=5))
    draw(as_lead, item, use="check", count=6)
    assert "has 1 human-coded responses" in words(draw(as_lead, item, use="practice", count=2))
    assert Exemplar.objects.count() == 11
    assert set(Response.objects.filter(excluded=True)) == set(Response.objects.filter(exemplar__use="anchor"))


def test_rules_are_typed_in_percent_and_checked(as_lead, item):
    page = post(as_lead, item, "rules", **RULES | {"required": "on", "pass_share": 70, "check_share": 7})
    assert (page.context["rules"].initial["check_share"], rules_of(Item.objects.get()).pass_share) == ("7", 0.7)
    assert "No whole set in their languages" in words(page)
    assert "Required, but no set" in words(as_lead.get("/a/trial/exemplars/"))
    assert "Widen the window" in words(post(as_lead, item, "rules", **RULES | {"miss_limit": 11}))
    assert post(as_lead, item, "rules", **RULES | {"pass_share": 170}).context["rules"].errors
    assert rules_of(Item.objects.get()).required


def test_a_lead_sees_a_pause_and_lifts_it(as_lead, assessment, item, rater, outsider):
    waiting(assessment, ["new"])
    pause(rater, item=item, actor=None)
    assert "Paused since" in words(as_lead.get("/a/trial/exemplars/"))
    path = f"/a/trial/exemplars/items/{item.pk}/raters/"
    assert as_lead.post(f"{path}{outsider.pk}/", {"action": "pause"}).status_code == 404
    assert as_lead.post(f"{path}{rater.pk}/", {"action": "other"}).status_code == 400
    assert take(rater) is None
    as_lead.post(f"{path}{rater.pk}/", {"action": "lift"})
    assert take(rater).response.text == "new"


def test_a_lead_sees_who_failed_and_gives_another_set(as_lead, item, rater):
    draw(as_lead, item, use="qualifying", count=4)
    post(as_lead, item, "rules", **RULES | {"required": "on", "set_size": 2, "attempts": 1})
    code_all(rater, "0")
    assert "rater q1 Did not qualify" in words(as_lead.get("/a/trial/exemplars/"))
    path = f"/a/trial/exemplars/items/{item.pk}/"
    as_lead.post(f"{path}raters/{rater.pk}/", {"action": "attempt"})
    code_all(rater, "1")
    assert "rater Qualified – 2 of 2" in words(as_lead.get(path))


def test_english_anchors_show_which_country_drifts(as_lead, assessment, item, rater):
    add_responses(assessment, [("alt", "1")], language="de")
    draw(as_lead, item, use="anchor", count=10, all_languages="on")
    code_all(rater, "1")
    code_all(add_member(assessment, "german", "rater", ["de"]), "2")
    page = as_lead.get(ANCHORS)
    by_language = {tag: (one.shift.value, one.direction) for tag, one in page.context["languages"]}
    assert by_language == {"de": (1, 1), "en": (0, 0)}
    assert (page.context["drift"].answers, page.context["drift"].agreement.n) == (20, 10)
    assert "More lenient" in words(page)


def test_an_anchor_without_a_code_is_held_to_the_other_raters(as_lead, assessment):
    (response,) = waiting(assessment, ["new"])
    mark(only(response), use="anchor", actor=None)
    close_batch(response.batch, actor=None)
    for name, code in zip("abcd", "1112", strict=True):
        code_all(add_member(assessment, name, "rater"), code)
    shifts = {name: one.shift.value for name, one in as_lead.get(ANCHORS).context["raters"]}
    assert shifts == {"a": 0, "b": 0, "c": 0, "d": 1}
