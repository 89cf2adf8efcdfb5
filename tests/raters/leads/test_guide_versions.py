import pytest

from raters.services.queue.leases import note_guide
from raters.services.review.guide_versions import changes
from scoring.models import Code, GuideVersion, Item, Rating, Response, Subsample
from scoring.services.assessments.items import edit_item, edit_wording
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ratings import adjudicate
from scoring.services.erasure import erase_person
from tests.raters.leads.centre import words
from tests.raters.work import code_all, give, take, texts, waiting


@pytest.fixture
def responses(assessment):
    found = waiting(assessment, ["rain", "snow", "hail", "fog"])
    rewrite("Credit for rain.")
    return found


def rewrite(guide):
    """Edit the guide, and read it."""
    edit_item(Item.objects.get(), guide=guide, actor=None)
    return guide_of(Subsample.objects.get()).version


def versions():
    return list(Rating.objects.filter(withdrawn_at=None).order_by("response").values_list("guide_version", flat=True))


def test_a_version_begins_only_when_what_raters_read_has_changed(responses):
    edit_item(Item.objects.get(), guide="A draft that nobody read.", actor=None)
    assert (rewrite("Credit for snow."), rewrite("Credit for rain.")) == ("2", "3")
    edit_wording(Subsample.objects.get(), guide="Credit for rain.", actor=None)
    assert rewrite("For other languages.") == "3"


def test_a_rating_records_the_version_that_its_rater_had(responses, rater, lead):
    first = take(rater)
    second = take(rater, first)
    third = take(rater, first, second)
    note_guide(second, rewrite("Credit for snow."))
    give(first), give(second), give(third, guide_version="no such")
    adjudicate(responses[3].pk, user=lead, code="0")
    assert versions() == [1, 2, 2, 2]
    rewrite("Credit for hail.")
    give(first, "1", revision=2), give(second, "0")
    assert versions() == [3, 3, 2, 2]


def test_changes_are_marked_word_by_word_and_long_unchanged_passages_are_cut(responses):
    rewrite("An opening line.\n" * 50 + "Credit for rain. 下雨得分")
    Code.objects.filter(value="2").delete()
    rewrite("An opening line.\n" * 50 + "Credit for snow. 下雪得分")
    text, code = changes(Subsample.objects.get(), 2, 3)
    marked = [piece for piece in text.pieces if piece[0] != "same"]
    assert marked == [("removed", "rain"), ("added", "snow"), ("removed", "雨"), ("added", "雪")]
    assert len(text.pieces[0][1]) < 100
    assert (code.code, code.pieces) == ("2", [("removed", "Score 2")])


def test_a_lead_sends_back_what_was_coded_before_a_version(as_lead, responses, rater, lead):
    give(take(rater), "1"), give(take(rater), "0")
    adjudicate(responses[2].pk, user=lead, code="1")
    rewrite("Credit for <snow>.")
    code_all(rater)
    address = f"/a/trial/review/guides/{responses[0].subsample_id}/"

    def listed(**query):
        return [response.text for response in as_lead.get(address, query).context["page"]]

    assert "<del>rain</del><ins>&lt;snow&gt;</ins>" in as_lead.get(address).text
    assert (listed(), listed(code="1", rulings="on"), listed(newer=9)) == (["rain", "snow"], ["rain", "hail"], [])
    assert "Sent back 0" in words(as_lead.post(address, {"response": responses[3].pk}, follow=True))
    assert "Sent back 2" in words(as_lead.post(address, {"action": "all"}, follow=True))
    assert (sorted(texts(code_all(rater))), listed()) == (["rain", "snow"], [])


def test_an_erased_text_leaves_the_examples_of_earlier_versions(assessment, responses):
    for example in ("snow\nsleet", ""):
        Code.objects.filter(value="1").update(example=example)
        guide_of(Subsample.objects.get())
    erase_person(assessment, person_id=Response.objects.get(text="snow").person_id, actor=None)
    assert GuideVersion.objects.get(number=2).content["codes"][1]["example"] == "sleet"
