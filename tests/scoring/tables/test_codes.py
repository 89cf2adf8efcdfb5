import pytest

from scoring.cascade.records import Missing
from scoring.tables.codes import canonical_code
from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered
from scoring.tables.reading.coded import read_coded_table
from scoring.tables.reading.items import read_items
from tests.scoring.tables.files import read, saved


def history(folder, *codes, items=None, **choices):
    """The codes as they are read, and the item's scores."""
    schemes = (
        {key: item.scheme() for key, item in read_items(saved(folder, items, "items.csv")).items()} if items else {}
    )
    path = saved(folder, "item;language;text;code\n" + "".join(f"q1;en;x;{code}\n" for code in codes))
    rows = read(path, schemes, **choices)[1]
    return [row.code for row in rows], {code.value: code.missing or code.score for code in schemes["q1"].codes.values()}


@pytest.mark.parametrize(
    ("cell", "code"),
    [("1.0", "1"), ("1,0", "1"), ("+1", "1"), ("１", "1"), ("٢", "2"), ("0,50", "0.5"), (".5", "0.5"), ("00", "00"),
     ("10", "10"), ('="01"', "01"), ("1.5E+00", "1.5"), ("−99", "-99"), ("-0", "0"), (" r ", "r")],
)  # fmt: skip
def test_spellings_of_a_number_are_one_code(cell, code):
    assert canonical_code(cell) == code


def test_double_zero_stays_apart_from_zero_where_the_item_has_both(tmp_path):
    assert history(tmp_path, "0", "00", "0.0", items="item,code,score\nq1,0,0\nq1,00,0\n")[0] == ["0", "00", "0"]
    assert history(tmp_path, "0", "00", confirm=True)[0] == ["0", "00"]


def test_a_zero_that_a_spreadsheet_dropped_is_restored_from_the_codebook(tmp_path):
    assert history(tmp_path, "1", "11", items="item,code,score\nq1,01,0\nq1,11,1\n")[0] == ["01", "11"]


def test_a_code_outside_the_declared_ones_is_refused_and_a_half_point_is_not(tmp_path):
    items = "item,min_score,max_score\nq1,0,2\n"
    assert history(tmp_path, "1,5", items=items)[1] == {"0": 0, "1": 1, "2": 2, "1.5": 1.5}
    with pytest.raises(
        BadRows, match=r"row 3: code '9' is not one of item q1's codes \(0, 1, 2\).*--missing 9=omitted"
    ):
        history(tmp_path, "1", "9", items=items)
    assert history(tmp_path, "9", items=items, missing={"9": Missing.INVALID})[1]["9"] is Missing.INVALID


def test_r_s_spelling_of_an_empty_cell_is_no_code(tmp_path):
    assert history(tmp_path, "NA", "0") == (["", "0"], {"0": 0})


def test_a_score_beside_the_code_is_that_codes_score(tmp_path):
    schemes = {}
    read(saved(tmp_path, "item,language,text,code,score\nq1,en,a,B,1\nq1,en,b,9,2\nq1,en,c,A,0\n"), schemes)
    assert {code.value: code.score for code in schemes["q1"].codes.values()} == {"A": 0, "B": 1, "9": 2}


def test_a_codebook_gives_labels_scores_and_missing_codes(tmp_path):
    content = "Item;Code;Score;Label;Missing\nq1;21;2,0;Full;\nq1;9;;No answer;\nq1;x;;Spoilt;invalid\n"
    codes = read_items(saved(tmp_path, content))["q1"].codes.values()
    assert [(code.value, code.score, code.label, code.missing) for code in codes] == [
        ("21", 2, "Full", None),
        ("9", None, "No answer", Missing.OMITTED),
        ("x", None, "Spoilt", Missing.INVALID),
    ]


def test_a_wording_falls_back_from_the_country_to_the_language_to_the_general_one(tmp_path):
    content = "item,language,question,guide,reference_answer\nq1,,Why?,Be fair,\nq1,ger,Warum?,,a || b\n"
    wording = read_items(saved(tmp_path, content))["q1"].wording("de-AT")
    assert (wording.stem, wording.guide, wording.references) == ("Warum?", "Be fair", ("a", "b"))


def test_an_items_files_bad_rows_are_reported_together(tmp_path):
    content = "item,code,score,max_score\n,1,1,\nq1,1,one,\nq1,2,2,\nq1,2,1,\nq1,3,,\nq2,,,-1\n"
    with pytest.raises(BadRows) as refusal:
        read_items(saved(tmp_path, content))
    assert [problem.row for problem in refusal.value.problems] == [2, 3, 5, 6, 7]


def test_a_study_gets_only_human_codes_and_is_told_of_the_rest(tmp_path):
    content = (
        "item,language,text,code,source,split,Age\nq1,eng,a,1.0,,Train,9\nq1,eng,b,0,svm,test,9\nq1,eng,c,,,test,\n"
    )
    items = saved(tmp_path, "item,domain,question,max_score\nq1,Reading,Why?,2\n", "items.csv")
    table = read_coded_table(saved(tmp_path, content), items=items, keep=["age"])
    assert [(row.answer.text, row.code, row.split, row.subgroups) for row in table.rows] == [
        ("a", "1", "train", {"age": "9"})
    ]
    assert table.questions["q1", "en"].scores == {"0": 0, "1": 1, "2": 2}
    assert (table.domains, table.warnings) == ({"q1": "Reading"}, ("Rows without a human code were left out: 2.",))


def test_a_domain_typed_in_another_case_is_the_same_domain(tmp_path):
    items = read_items(saved(tmp_path, "item,domain\nq1,Science\nq2,science \nq3,Reading\n"))
    assert [item.domain for item in items.values()] == ["Science", "Science", "Reading"]


def study(folder, header, *rows, items=None, **options):
    path = saved(folder, f"language,text,{header}\n" + "".join(f"en,x,{row}\n" for row in rows))
    return read_coded_table(path, items=items and saved(folder, items, "items.csv"), **options)


def test_a_study_goes_on_with_the_proposals_and_says_so(tmp_path):
    rows = [*(f"essay,{n}" for n in range(11)), "short,0", "short,1", "short,9", "short,-1", "w,correct", "w,wrong"]
    table = study(tmp_path, "item,code", *rows)
    assert [table.questions[item, "en"].scores["9"] for item in ("essay", "short")] == [9, None]
    assert table.questions["w", "en"].scores == {"wrong": 0, "correct": 1}
    assert "-1" not in [row.code for row in table.rows]
    assert sum(warning.startswith("Assumed") for warning in table.warnings) == 4


def test_a_study_guesses_no_score_for_an_unknown_word(tmp_path):
    rows = ("item,code", "w,correct", "w,oikein")
    with pytest.raises(Unanswered, match=r"(?s)study has 1 question.*--score oikein=1"):
        study(tmp_path, *rows)
    assert study(tmp_path, *rows, scores={"oikein": 1}).questions["w", "en"].scores == {"correct": 1, "oikein": 1}
    assert study(tmp_path, *rows, as_classes=True).questions["w", "en"].scores == {"correct": 1, "oikein": None}


def test_a_labelled_scale_that_reaches_seven_keeps_its_top_score(tmp_path):
    listed = "item,code,label\n" + "".join(f"q1,{n},Level {n}\n" for n in range(7, 0, -1)) + "q1,9,No response\n"
    scores = history(tmp_path, "7", items=listed)[1]
    assert (scores["7"], scores["9"]) == (7, Missing.OMITTED)


def test_a_second_raters_missing_code_or_empty_cell_is_no_rating(tmp_path):
    table = study(tmp_path, "item,score,score_1,score_2", "q1,0,0,9", "q1,1,NaN,1.0", "q1,1,2,-99")
    assert [(row.score_1, row.score_2) for row in table.rows] == [("0", None), (None, "1"), ("2", None)]
    listed = study(tmp_path, "item,code,score_2", "q1,1,1", items="item,code,score\nq1,01,0\nq1,11,1\n")
    assert (listed.rows[0].code, listed.rows[0].score_2) == ("01", "01")


def test_a_column_of_scores_that_differs_within_a_code_is_pointed_out(tmp_path):
    reader, _ = read(saved(tmp_path, "item,text,code,score\nq1,a,1,1\nq1,b,1,0\n"), language="en")
    assert "differs within a code" in reader.notes[0]
