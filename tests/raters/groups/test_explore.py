import subprocess
import sys

import pytest

from raters.models import Exemplar
from scoring.models import Item, Job, Rating, Response, Subsample
from scoring.services.coding.guides import guide_of
from scoring.services.grouping.themes import themes_in
from tests.builders import add_responses, score
from tests.invariants import assert_consistent
from tests.raters.groups.coder import DOGS, DRYING
from tests.raters.work import give, take


@pytest.fixture
def url(assessment, client, lead):
    client.force_login(lead)
    add_responses(assessment, [(DRYING[0], "1"), (" ", "")] + [(text, "") for text in DRYING[1:] + DOGS[:2]])
    Item.objects.update(references=["the water evaporates"])
    score(assessment)
    return f"/a/trial/items/explore/{Subsample.objects.get().pk}/"


def act(client, url, action, texts, code="1", **more):
    ticked = list(Response.objects.filter(text__in=texts).values_list("pk", flat=True))
    sent = {"action": action, "ticked": ticked, "code": code, "use": "practice", **more}
    return client.post(f"{url}?q=e", sent, follow=True).text


def codes():
    return dict(Response.objects.exclude(code="").exclude(source="blank").values_list("text", "code"))


def test_themes_have_sizes_words_examples_codes_and_closeness(assessment, client, url):
    assert "Finding responses" in client.get(url).text
    score(assessment)
    assert "go by spelling" in client.get(url).text
    drying, dogs = themes_in(Subsample.objects.get())
    assert (drying.size, drying.codes, drying.waiting, dogs.size, dogs.codes) == (8, [("1", 1)], 7, 2, [])
    assert (drying.words[:2], "dog" in dogs.words) == (["water", "evaporates"], True)
    assert "the" not in drying.words
    assert set(drying.typical) < set(DRYING)
    assert drying.closeness > dogs.closeness
    listed = client.get(url, {"theme": dogs.number}).text
    assert [text for text in DRYING + DOGS if text in listed] == DOGS[:2]


def test_themes_are_found_again_only_after_a_change(assessment, client, url):
    def jobs():
        client.get(url)
        score(assessment)
        return Job.objects.filter(kind="group").count()

    assert [jobs(), jobs()] == [1, 1]
    Item.objects.update(references=["a dog"])
    assert jobs() == 2
    add_responses(assessment, [("new", "")])
    assert [jobs(), jobs()] == [3, 3]


def test_a_code_for_many_is_one_decision_which_the_lead_can_correct(client, url):
    assert "now have code 2: 7" in act(client, url, "code", DRYING[1:], "2")
    act(client, url, "code", DRYING[1:], "2")
    assert list(Rating.objects.exclude(user=None).values_list("purpose", "first_blind")) == [("group", False)] * 7
    assert list(Response.objects.votes()) == [("1", 1), ("2", 1)]
    act(client, url, "code", DRYING[1:3], "0")
    assert codes() == {DRYING[0]: "1", **dict.fromkeys(DRYING[3:], "2"), **dict.fromkeys(DRYING[1:3], "0")}
    assert_consistent()


def test_it_leaves_others_codes_leases_and_samples_and_says_so(client, url, rater):
    give(coded := take(rater), "0")
    held = take(rater)
    free = [text for text in DRYING[1:] + DOGS[:2] if text not in (coded.response.text, held.response.text)]
    Response.objects.filter(text=free[0]).update(raters_needed=2)
    assert "Left as they were: 4" in act(client, url, "code", DRYING + DOGS, "2")
    assert codes() == {DRYING[0]: "1", coded.response.text: "0", **dict.fromkeys(free[1:], "2")}


def test_exemplars_take_the_code_as_one_decision(client, url):
    act(client, url, "exemplars", DRYING[:4], use="check")
    assert list(Exemplar.objects.values_list("use", "code")) == [("check", "1")] * 4
    assert list(Response.objects.votes()) == [("1", 2)]


def test_an_example_joins_the_guide_once(client, url):
    Item.objects.get().codes.filter(value="0").update(example="magic")
    for _press in range(2):
        act(client, url, "guide", DOGS[:2], "0")
    subsample = Subsample.objects.get()
    assert (guide_of(subsample).codes[0].example, subsample.guide_revision) == ("\n".join(["magic", *DOGS[:2]]), 1)
    assert "at most 5" in act(client, url, "guide", DRYING)


def test_a_refusal_keeps_the_ticks(client, url):
    page = act(client, url, "code", DRYING[1:3], code="")
    assert ("Choose a code." in page, page.count(" checked>"), codes()) == (True, 2, {DRYING[0]: "1"})
    assert "Tick at least one" in act(client, url, "code", [])


def test_the_ticked_results_of_any_search_lead_here(assessment, client, url):
    other = add_responses(assessment, [("elsewhere", "")], item="q2").responses.get().pk
    ids = list(Response.objects.filter(text__in=DOGS).values_list("pk", flat=True))
    assert client.post("/a/trial/items/explore/", {"ticked": ids}, follow=True).text.count(" checked>") == 2
    assert (
        "one item in one language"
        in client.post("/a/trial/items/explore/", {"ticked": [*ids, other]}, follow=True).text
    )


def test_choosing_a_page_loads_no_learning_library():
    code = """import sys, numpy
from scoring.cascade.grouping import pages, telling
pages.next_page(pages.similarities([pages.Answer("a")], "en", numpy.ones((1, 2))), [None])
telling.telling_words({0: ["a"]}, "en")
print({"torch", "sklearn"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_equal_responses_share_a_row_a_tick_and_one_exemplar(assessment, client, url, monkeypatch):
    add_responses(assessment, [(DRYING[0], "")] * 4 + [(DOGS[0], "")] * 2)
    page = client.get(url, {"q": " 0"})
    drying, dog = page.context["rows"]
    assert (page.context["total"], drying.size, drying.codes, dog.size) == (8, 5, [("1", "imported", 1)], 3)
    sent = {"code": "1", "use": "practice"}
    client.post(f"{url}?q=0", sent | {"action": "exemplars", "ticked": dog.first})
    assert (Exemplar.objects.count(), Response.objects.filter(text=DOGS[0], code="1").count()) == (1, 3)
    monkeypatch.setattr("raters.services.grouping.chosen.MOST_CODED", 3)
    for coded in (4, 5):
        told = client.post(f"{url}?q=0", sent | {"action": "code", "ticked": drying.first}, follow=True).text
        assert ("hold 5 responses" in told, Response.objects.filter(text=DRYING[0], code="1").count()) == (True, coded)


def test_a_partly_coded_row_leads_to_a_response_that_waits(assessment, client, url):
    waits = add_responses(assessment, [(DRYING[0], "")] * 2).responses.earliest("pk")
    page = client.get(url, {"q": DRYING[0]})
    assert [(row.size, row.waiting, row.first_waiting) for row in page.context["rows"]] == [(3, 2, waits.pk)]
    assert f'/responses/{waits.pk}/"><bdi>Waiting: 2' in page.text


def test_an_item_without_codes_says_who_adds_them(client, url):
    assert "no codes yet" not in client.get(url, {"q": "e"}).text
    Item.objects.get().codes.all().delete()
    assert "no codes yet" in client.get(url, {"q": "e"}).text
