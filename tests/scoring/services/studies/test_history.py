import pytest

from scoring.errors import OmethiError
from scoring.models import Rating, Response
from scoring.services.studies.history import history_table
from tests.builders import add_responses, score


def texts(table):
    return [row.answer.text for row in table.rows]


@pytest.mark.matching_only
def test_machine_codes_and_excluded_history_stay_out(assessment):
    add_responses(assessment, [("sun", "1")] * 3 + [("old", "0"), ("Sun!", ""), ("waits", "")])
    Response.objects.filter(text="old").update(excluded=True)
    score(assessment)
    assert Response.objects.get(text="Sun!").source == "flm"
    assert texts(history_table(assessment)) == ["sun"] * 3


def test_codes_that_are_no_random_sample_are_left_out_and_counted(assessment):
    add_responses(assessment, [("easy", "1"), ("hard", "0")])
    Response.objects.filter(text="hard").update(in_sample=False)
    table = history_table(assessment)
    assert texts(table) == ["easy"]
    assert table.warnings[0].endswith("left out: 1.")


def test_one_batch_can_be_studied_alone(assessment):
    first, uncoded = add_responses(assessment, [("a", "1")]), add_responses(assessment, [("b", "")])
    add_responses(assessment, [("c", "0")])
    assert texts(history_table(assessment, first.pk)) == ["a"]
    with pytest.raises(OmethiError, match="no human-coded responses"):
        history_table(assessment, uncoded.pk)


def test_second_codes_come_along_for_the_humans_agreement(assessment):
    _, twice, mean = add_responses(assessment, [("once", "1"), ("twice", "1"), ("mean", "1")]).responses.order_by("pk")
    for response, purpose, code in [(twice, "second", "0"), (mean, "reliability", "0"), (mean, "second", "2")]:
        Rating.objects.create(response=response, purpose=purpose, code=code)
    assert [(row.score_1, row.score_2) for row in history_table(assessment).rows] == [
        ("1", None),
        ("1", "0"),
        ("0", "2"),
    ]
