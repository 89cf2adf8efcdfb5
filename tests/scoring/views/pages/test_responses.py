import pytest

from scoring.models import Assessment, Response
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score

pytestmark = pytest.mark.matching_only


def found(visitor, **query):
    return [response.text for response in visitor.get("responses", **query).context["page"]]


def returned():
    return Response.objects.filter(reason="returned")


def test_search_finds_texts_ids_codes_and_raters(as_coordinator, assessment, delivery, rater):
    add_responses(assessment, [("Вода испаряется (100%)", "")], language="ru")
    record_rating(delivery.responses.get(text="no idea").pk, user=rater, code="0")
    assert found(as_coordinator, q="SUN") == found(as_coordinator, q="p2-5") == ["the sun"]
    assert found(as_coordinator, q="вода испаряется (") == found(as_coordinator, q="%") == ["Вода испаряется (100%)"]
    assert found(as_coordinator, code="0") == found(as_coordinator, rater=rater.pk) == ["no idea"]
    assert found(as_coordinator, source="flm", code="1") == ["it is wet"]


def test_a_lead_sends_back_a_whole_search(visit, lead, delivery):
    visit(lead).post("send_back", query="source=flm&code=2", all=3)
    assert list(returned().values_list("text", "code", "wanted")) == [("it evaporates", "", 1)] * 3


@pytest.mark.parametrize(("query", "seen"), [("source=flm", 3), ("item=nonsense", 13), ("item=nonsense", 0)])
def test_a_changed_or_invalid_search_sends_nothing_back(as_coordinator, delivery, query, seen):
    assert "sent back" in as_coordinator.post("send_back", query=query, all=seen).text
    assert not returned().exists()


def test_ticks_reach_neither_a_closed_batch_nor_another_assessment(as_coordinator, history, delivery, outsider):
    close_batch(history, actor=None)
    foreign = add_responses(Assessment.objects.get(key="other"), [("theirs", "1")]).responses.get()
    own = delivery.responses.get(text="it is wet")
    as_coordinator.post("send_back", ticked=[own.pk, foreign.pk, history.responses.first().pk, "x", "9" * 30])
    assert list(returned()) == [own]
    assert as_coordinator.get("response", foreign.pk).status_code == 404


def test_sending_back_is_offered_only_for_results_in_an_open_batch(as_coordinator, history, delivery):
    close_batch(history, actor=None)
    pages = [as_coordinator.get("responses", batch=batch.pk).text for batch in (history, delivery)]
    assert [("Send ticked back" in page, "Amend ticked" in page) for page in pages] == [(False, True), (True, False)]


def test_a_responses_page_explains_its_codes(as_coordinator, delivery, rater):
    response = delivery.responses.get(text="it is wet")
    record_rating(response.pk, user=rater, code="0")
    page = as_coordinator.get("response", response.pk)
    assert [(entry["decision"].source, entry["version"]) for entry in page.context["history"]] == [
        ("flm", 1),
        ("rater", None),
    ]
    assert "FLM found 3 human-coded responses" in page.text
    assert page.context["group"].votes == [("1", 3), ("0", 1)]
    assert page.context["neighbours"][0][0].answer.text == "it evaporates"


def test_an_audits_machine_code_shows_only_once_a_person_has_coded_it(as_coordinator, assessment, history, rater):
    configure(assessment, actor=None, audit_rate=1)
    response = add_responses(assessment, [("it is wet", "")]).responses.get()
    score(assessment)
    assert as_coordinator.get("response", response.pk).context["audit"] is None
    record_rating(response.pk, user=rater, code="0")
    assert as_coordinator.get("response", response.pk).context["audit"].code == "1"
    assert found(as_coordinator, only="audit_differs") == ["it is wet"]
