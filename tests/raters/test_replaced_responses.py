"""A later file replaces the code or text of a response that raters and leads have met."""

import numpy as np
import pytest
from django.http import Http404

from raters.models import Exemplar
from raters.services.grouping.chosen import add_to_guide
from raters.services.qualification.exemplars import mark
from raters.services.queue.coding import flag
from raters.services.review import pilots, rulings
from scoring.errors import OmethiError
from scoring.models import GuideVersion, Meaning, Response, Subsample
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ratings import record_rating
from scoring.services.grouping.themes import job_for_themes
from scoring.services.imports import ImportRequest, OnConflict, import_responses
from scoring.services.learning.cascades import blind_codes, resources
from scoring.tables.reading.mapping import ColumnMap
from tests.builders import score
from tests.invariants import assert_consistent
from tests.raters.work import expire_leases, give, take


def bring(*rows):
    cells = [
        {"response_id": name, "item": "q1", "language": "en", "text": text, "code": code} for name, text, code in rows
    ]
    return import_responses("trial", ImportRequest(rows=cells, on_conflict=OnConflict.REPLACE))


@pytest.fixture(autouse=True)
def stored(assessment):
    bring(("a", "it evaporates", "0"), ("b", "magic", "0"), ("c", "the sun", "1"), ("d", "no water", ""))
    score(assessment)


@pytest.fixture
def practice(lead):
    [exemplar] = mark(Response.objects.filter(external_id="a"), use="practice", actor=lead)
    return exemplar


def test_an_exemplar_takes_the_new_code_and_its_answers_are_judged_again(practice, rater):
    assert not give(take(rater), "1").feedback.correct
    assert bring(("a", "it evaporates", "1")).replaced == 1
    assert list(Exemplar.objects.values_list("code", "retired", "answers__correct")) == [("1", False, True)]


def test_an_exemplar_whose_text_is_replaced_is_served_no_more(practice, rater):
    assert take(rater).exemplar == practice
    bring(("a", "a dog drank it", "0"))
    assert take(rater).response.text == "no water"


def test_an_answer_to_the_old_text_is_not_judged_by_the_new_ones_code(practice, rater):
    assert give(take(rater), "0").feedback.correct
    bring(("a", "the sun dried it", "0"))
    bring(("a", "the sun dried it", "1"))
    assert not practice.answers.filter(correct=False).exists()


def test_a_pilot_round_proposes_no_code_that_was_agreed_for_the_old_text(lead, rater):
    subsample = Subsample.objects.get()
    number = pilots.start_round(subsample, size=1, actor=lead)
    give(take(rater), "0")
    bring(("d", "it turns to vapour", ""))
    assert [row.agreed for row in pilots.table_of(subsample, number).rows] == [""]


@pytest.mark.parametrize("flagged", [False, True])
def test_a_late_code_for_the_old_text_is_not_given_to_the_new_one(rater, flagged):
    old = take(rater)
    if flagged:
        flag(old.pk, user=rater, comment="Is it cut off?")
    expire_leases()
    bring(("d", "it turns to vapour", ""))
    with pytest.raises(Http404):
        give(old, "0")
    give(take(rater), "1")
    assert Response.objects.values_list("text", "code").get(external_id="d") == ("it turns to vapour", "1")
    assert_consistent()


@pytest.mark.parametrize(("name", "code"), [("d", ""), ("b", "0")])
def test_a_ruling_on_the_old_text_is_not_given_to_the_new_one(lead, name, code):
    response = Response.objects.get(external_id=name)
    seen = rulings.last_decision(response)
    bring((name, "it turns to vapour", code))
    with pytest.raises(OmethiError, match="changed while you were reading"):
        rulings.rule(response, code="0", seen=seen, actor=lead)
    assert_consistent()


def test_a_new_text_gets_its_own_meaning_and_the_old_ones_vector_is_gone(assessment):
    def meanings():
        job_for_themes(Subsample.objects.get())
        score(assessment)
        return {name: bytes(vector) for name, vector in Meaning.objects.values_list("response__external_id", "vector")}

    before = meanings()
    bring(("d", "the sun", ""))
    assert not Meaning.objects.filter(response__external_id="d").exists()
    assert meanings() == before | {"d": before["c"]}
    cache = resources().vectors
    [space] = [file.stem for file in cache.folder.glob("*.sqlite3")]
    kept = [cache.fetch(space, [text], lambda _: np.zeros((1, 32))).any() for text in ("magic", "no water")]
    assert kept == [True, False]


def test_the_old_texts_code_is_no_evidence_for_the_new_one(rater):
    bring(("b", "the heat dries it", ""))
    response = Response.objects.get(external_id="b")
    Response.objects.filter(pk=response.pk).update(in_sample=True)
    record_rating(response.pk, user=rater, code="1")
    assert blind_codes(response.subsample) == {response.pk: "1"}


def test_a_guide_stops_quoting_the_old_text(lead):
    subsample = Subsample.objects.get()
    add_to_guide(subsample, list(Response.objects.filter(code="0").values_list("pk", flat=True)), code="0", actor=lead)
    guide_of(Subsample.objects.get())
    bring(("b", "a spell", "0"))
    assert guide_of(Subsample.objects.get()).codes[0].example == "it evaporates"
    assert "magic" not in str(list(GuideVersion.objects.values_list("content")))


@pytest.mark.parametrize("about", [{}, {"gender": "f"}])
def test_a_response_that_goes_to_another_person_leaves_the_first_ones_variables(about):
    Response.objects.update(person_id="ann", subgroups={"gender": "f", "school": "north"}, sampling_weight=2)
    row = {"response_id": "d", "person_id": "bea", "item": "q1", "language": "en", "text": "no water", **about}
    import_responses(
        "trial", ImportRequest(rows=[row], on_conflict=OnConflict.REPLACE, mapping=ColumnMap(keep=tuple(about)))
    )
    stored = Response.objects.values_list("person_id", "subgroups", "sampling_weight").get(external_id="d")
    assert stored == ("bea", about or None, None)
