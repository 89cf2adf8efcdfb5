import shlex

import pytest

from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered
from scoring.tables.reading.items import read_items
from scoring.tables.reading.options import code_scores, missing_codes
from tests.scoring.tables.files import read, saved


def table(folder, codes, header="item,text,code"):
    """A code after `_` stands on a blank response."""
    rows = (f"q1,{'' if code[0] == '_' else 'words'},{code.lstrip('_')}\n" for code in codes.split())
    return saved(folder, f"{header}\n" + "".join(rows))


def meanings(path, schemes=None, **choices):
    reader, rows = read(path, schemes, language="en", **choices)
    codes = reader.schemes["q1"].codes
    return " ".join((codes[r.code].missing or f"{codes[r.code].score:g}") if r.code else "waits" for r in rows)


@pytest.mark.parametrize(
    ("codes", "known"),
    [
        ("0 0.5 2 5", "0 0.5 2 5"),
        ("0 3 5 6", "0 3 5 6"),
        ("0 4 6 7 8 9 10", "0 4 6 7 8 9 10"),
        ("3 12 15 20", "3 12 15 20"),
        ("0 50 88 99 100", "0 50 88 99 100"),
        ("0 1 _6 _7 _8 _9 _r _-99", "0 1 not_reached not_administered invalid omitted not_reached omitted"),
        ("None 1 NA", "waits 1 waits"),
    ],
)
def test_plain_codes_and_missing_codes_on_blank_responses_need_no_question(tmp_path, codes, known):
    assert meanings(table(tmp_path, codes)) == known


@pytest.mark.parametrize(
    ("codes", "proposed"),
    [
        ("0 1 8 9 _9", "0 1 invalid omitted omitted"),
        ("0 1 6", "0 1 not_reached"),
        ("2 4 7 8 9", "2 4 7 8 9"),
        ("0 4 7 _9", "0 4 not_administered omitted"),
        ("0 1 -1", "0 1 waits"),
        ("0 1 _-1", "0 1 omitted"),
        ("0 1 _5", "0 1 omitted"),
        ("0 1 77", "0 1 invalid"),
        ("1 -98 -97", "1 0 invalid"),
        ("0 0 0", "waits waits waits"),
        ("00 11 21 79 _99", "0 1 2 0 omitted"),
        ("0 11 12 21", "0 1 1 2"),
        ("0 10 20", "0 10 20"),
        ("correcto incorrecto", "1 0"),
        ("none partial full", "0 1 2"),
    ],
)
def test_any_other_code_is_asked_about_and_each_option_gives_what_it_says(tmp_path, codes, proposed):
    path = table(tmp_path, codes)
    with pytest.raises(Unanswered) as stop:
        meanings(path)
    assert meanings(path, confirm=True) == proposed
    options = {"--missing": [], "--score": []}
    for question in stop.value.to_json():
        flag, *values = shlex.split(question["option"])
        options[flag] += values
    assert (
        meanings(path, missing=missing_codes(options["--missing"]), scores=code_scores(options["--score"])) == proposed
    )


def test_confirming_never_scores_an_unknown_word(tmp_path):
    path = table(tmp_path, "oikein väärin")
    with pytest.raises(Unanswered, match="--score 'väärin=0'"):
        meanings(path, confirm=True)
    assert meanings(path, scores={"Oikein": 1, "väärin": 0}) == "1 0"


def test_a_reply_outranks_the_proposal(tmp_path):
    assert meanings(table(tmp_path, "0 1 9"), replies={"code:9:omitted": "9"}) == "0 1 9"
    assert meanings(table(tmp_path, "0 0"), replies={"zeros": "score"}) == "0 0"


def test_a_code_is_asked_about_once_and_again_only_when_the_scale_reaches_it(tmp_path):
    schemes = {}
    meanings(table(tmp_path, "0 1 9"), schemes, confirm=True)
    assert meanings(table(tmp_path, "1 9"), schemes) == "1 omitted"
    with pytest.raises(Unanswered, match="the scores now reach it"):
        meanings(table(tmp_path, "5 8.5 9 10"), schemes)


def test_an_item_with_declared_codes_takes_a_usual_missing_code_only_on_blank_responses(tmp_path):
    def schemes():
        return {"q1": read_items(saved(tmp_path, "item,max_score\nq1,2\n", "items.csv"))["q1"].scheme()}

    assert meanings(table(tmp_path, "2 _9"), schemes()) == "2 omitted"
    with pytest.raises(BadRows, match="row 3: code '9' is not one of"):
        meanings(table(tmp_path, "_9 9"), schemes())


def test_a_platforms_ungraded_essay_is_asked_about_beside_its_marked_questions(tmp_path):
    rows = "1,a,0\n1,b,0\n2,c,1\n"
    reader, rows_read = read(
        saved(tmp_path, "Q,text,score\n" + rows), language="en", columns={"item": "Q"}, confirm=True
    )
    assert ([row.code for row in rows_read], reader.schemes["1"].codes) == (["", "", "1"], {})
    assert read(saved(tmp_path, "item,text,score\n" + rows), language="en")[1][0].code == "0"


def test_every_row_with_a_stray_word_is_listed(tmp_path):
    with pytest.raises(BadRows) as refusal:
        meanings(table(tmp_path, "1" + " ?" * 40))
    assert [problem.row for problem in refusal.value.problems] == list(range(3, 43))
