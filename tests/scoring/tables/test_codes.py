import pytest

from scoring.cascade.records import Missing
from scoring.tables.codes import canonical_code, guess_missing
from scoring.tables.problems import BadRows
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
    assert history(tmp_path, "0", "00")[0] == ["0", "00"]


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


@pytest.mark.parametrize(
    ("codes", "missing"),
    [("0 1 2 7 8 9 r", "7 8 9 r"), ("0 3 6 7 8 9", ""), ("0 9 10", ""), ("10 11 70 79 99", "99"), ("0 1 -99", "-99"),
     ("0 50 90 99 100", ""), ("9", "9"), ("correct wrong 9", "9"), ("0 3 5 7 8 9", ""), ("0 1 2 3 4 5 6 9", "9"),
     ("0 1 2 3 4 7 8 9", "7 8 9"), ("00 11 21 9", "9")],
)  # fmt: skip
def test_usual_missing_codes_are_guessed_only_where_they_cannot_be_scores(codes, missing):
    assert list(guess_missing(codes.split())) == missing.split()


def test_the_user_can_say_that_no_code_is_missing(tmp_path):
    assert history(tmp_path, "0", "9")[1]["9"] is Missing.OMITTED
    assert history(tmp_path, "0", "9", missing={"9": None})[1]["9"] == 9


def test_two_digit_codes_are_not_taken_for_their_scores(tmp_path):
    assert history(tmp_path, "00", "11", "21", "79")[1] == {"00": 0, "11": 1, "21": 2, "79": 0}
    assert history(tmp_path, "0", "10", "20")[1] == {"0": 0, "10": 10, "20": 20}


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


def study(folder, header, *rows, items=None):
    path = saved(folder, f"language,text,{header}\n" + "".join(f"en,x,{row}\n" for row in rows))
    return read_coded_table(path, items=items and saved(folder, items, "items.csv"))


def test_an_item_out_of_ten_does_not_make_a_short_items_missing_code_a_score(tmp_path):
    rows = [*(f"essay,{n}" for n in range(11)), "short,0", "short,1", "short,9", "sparse,4", "sparse,9"]
    rows += [f"hard,{n}" for n in (0, 1, 2, 3, 4, 5, 9)]
    questions = study(tmp_path, "item,code", *rows).questions
    assert [questions[item, "en"].scores["9"] for item in ("essay", "short", "sparse", "hard")] == [9, None, 9, 9]


@pytest.mark.parametrize(
    ("codes", "said"),
    [("0 1 2 3 4 5 7 9", "Taken as scores: 7, 9 of item q1"), ("0 1 11 21", "leap"), ("0 1 6 9", "leap")],
)
def test_a_doubtful_score_is_never_guessed_in_silence(tmp_path, codes, said):
    assert said in " ".join(study(tmp_path, "item,code", *(f"q1,{code}" for code in codes.split())).warnings)


def test_the_word_none_is_not_dropped_from_codes_that_are_words(tmp_path):
    with pytest.raises(BadRows, match=r"row 2: among the codes of item q1 \(full\), 'none' may be a code"):
        history(tmp_path, "none", "full")
    assert history(tmp_path, "None", "1")[0] == ["", "1"]
    scored = study(tmp_path, "item,code,score", "q1,none,0", "q1,full,2")
    assert scored.questions["q1", "en"].scores == {"none": 0, "full": 2}


def test_a_labelled_scale_that_reaches_seven_keeps_its_top_score(tmp_path):
    listed = "item,code,label\n" + "".join(f"q1,{n},Level {n}\n" for n in range(7, 0, -1)) + "q1,9,No response\n"
    scores = history(tmp_path, "7", items=listed)[1]
    assert (scores["7"], scores["9"]) == (7, Missing.OMITTED)


def test_a_second_raters_missing_code_or_empty_cell_is_no_rating(tmp_path):
    table = study(tmp_path, "item,score,score_1,score_2", "q1,0,0,9", "q1,1,NaN,1.0", "q1,1,2,-99")
    assert [(row.score_1, row.score_2) for row in table.rows] == [("0", None), (None, "1"), ("2", None)]
    listed = study(tmp_path, "item,code,score_2", "q1,1,1", items="item,code,score\nq1,01,0\nq1,11,1\n")
    assert (listed.rows[0].code, listed.rows[0].score_2) == ("01", "01")


@pytest.mark.parametrize(
    ("codes", "scores"), [("0 11 12 21", [0, 1, 1, 2]), ("0 10 20", [0, 10, 20]), ("0 5 11 12", [0, 5, 11, 12])]
)
def test_two_digit_codes_are_known_after_a_spreadsheet_has_turned_00_into_0(tmp_path, codes, scores):
    reader, _ = read(saved(tmp_path, "item,text,code\n" + "".join(f"q1,a,{c}\n" for c in codes.split())), language="en")
    assert [code.score for code in reader.schemes["q1"].codes.values()] == scores


@pytest.mark.parametrize(
    ("rows", "note"),
    [("q1,a,1,\nq1,b,-1,\n", "Taken as scores: -1 of item q1"), ("q1,a,1,1\nq1,b,1,0\n", "differs within a code")],
)
def test_a_doubtful_score_is_pointed_out(tmp_path, rows, note):
    assert note in read(saved(tmp_path, "item,text,code,score\n" + rows), language="en")[0].notes[0]
