import csv
import json

import pytest

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.questions import Unanswered
from scoring.tables.reading.markup import shown_words
from tests.scoring.tables.files import asked, found, read, saved

ROTATED = "student_id,Name,gender,R1,R1_code,R2\ns1,Ann,f,because,1,\ns2,Bo,m,,9,42\n"


def test_an_unknown_wide_table_is_asked_about_and_gives_its_texts_and_codes(tmp_path):
    path = saved(tmp_path, ROTATED)
    assert asked(path, language="en") == {"answers": "yes", "empty": "not_administered"}
    expected = [("s1", "R1", "because", "1"), ("s2", "R1", "", "9"), ("s2", "R2", "42", "")]
    assert found(path, language="en", confirm=True) == expected
    assert found(path, language="en", answers={"R1": "", "R2": ""}, empty=Missing.NOT_ADMINISTERED) == expected


def test_an_empty_cell_can_mean_omitted(tmp_path):
    assert ("s1", "R2", "", "") in found(saved(tmp_path, ROTATED), language="en", empty=Missing.OMITTED, confirm=True)


def test_the_user_can_name_the_columns_and_their_items(tmp_path):
    path = saved(tmp_path, ROTATED)
    assert found(path, language="en", answers={"r1": "Reading"})[0] == ("s1", "Reading", "because", "1")
    with pytest.raises(OmethiError, match="2 columns are given to item 'A'"):
        read(path, language="en", answers={"R1": "A", "R2": "A"})


def test_a_second_attempt_is_another_response(tmp_path):
    rows = read(saved(tmp_path, "id,Q1\ns1,a\ns1,b\n"), language="en", confirm=True)[1]
    assert [(row.person_id, row.response_id) for row in rows] == [("s1", "s1"), ("s1", "s1#2")]


@pytest.mark.parametrize(
    "content",
    [
        "Timestamp,Your address,Total score,Explain,Explain [Score],Explain [Feedback]\n"
        "2026/03/01 9:00:00,l@example.org,1 / 2,heat,1.00 / 2,good\n",
        "Start time,Completion time,Email,Name,Total points,Explain,Points - Explain,Feedback - Explain\n"
        "3/1/26 9:00:00,3/1/26 9:05:00,anonymous,Lee,1,heat,1,good\n",
    ],
    ids=["google", "microsoft"],
)
def test_forms_give_only_their_questions(tmp_path, content):
    assert found(saved(tmp_path, content), language="en", confirm=True) == [("", "Explain", "heat", "")]


def test_testcenter_gives_each_text_variable_and_never_takes_the_login_code_for_a_score(tmp_path):
    def unit(login, **values):
        variables = [{"id": name, "status": status, "value": value} for name, (status, value) in values.items()]
        return ["g", login, "x7", "b", "U1", json.dumps([{"id": "elementCodes", "content": json.dumps(variables)}])]

    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [
                ["groupname", "loginname", "code", "bookletname", "unitname", "responses"],
                unit("a", why=("NOT_REACHED", None), box=("VALUE_CHANGED", True)),
                unit("b", why=("VALUE_CHANGED", 'sagt "ja"'), sketch=("VALUE_CHANGED", "data:image/png;base64,AA")),
                unit("c", skipped=("DISPLAYED", None), image_1=("DISPLAYED", None), why=("INVALID", "")),
            ]
        )
    reader, rows = read(tmp_path / "in.csv", language="de")
    assert [(row.person_id, row.item, row.entry.text, row.code, row.entry.missing) for row in rows] == [
        ("a@x7@g", "U1_why", "", "", Missing.NOT_REACHED),
        ("b@x7@g", "U1_why", 'sagt "ja"', "", None),
        ("c@x7@g", "U1_skipped", "", "", None),
        ("c@x7@g", "U1_why", "", "-98", None),
    ]
    assert "U1_box, U1_sketch" in reader.notes[0]


def test_coding_box_history_is_its_manual_coding_and_no_random_sample(tmp_path):
    content = (
        "unit_key;person_login;person_code;variable_id;value;status_v1;code_v1;score_v1;code_v2;score_v2\n"
        "U1;a;x;v;auto;CODING_COMPLETE;1;1;;\nU1;b;x;v;manual;CODING_INCOMPLETE;;;12;1\n"
    )
    reader, rows = read(saved(tmp_path, content), language="de")
    assert [(row.item, row.code, row.sampled) for row in rows] == [("U1_v", "", False), ("U1_v", "12", False)]
    assert reader.schemes["U1_v"].codes["12"].score == 1


def test_in_coding_box_an_invalid_response_scores_0_and_one_that_cannot_be_coded_is_missing(tmp_path):
    content = "unit_key;person_login;variable_id;value;code_v2;score_v2\nU;a;v;lol;-98;\nU;b;v;##;-97;0\nU;c;v;;-99;0\n"
    codes = read(saved(tmp_path, content), language="de")[0].schemes["U_v"].codes
    meanings = {value: code.missing or code.score for value, code in codes.items()}
    assert meanings == {"-99": Missing.OMITTED, "-98": 0, "-97": Missing.INVALID}


def test_a_coding_box_export_without_texts_is_explained(tmp_path):
    with pytest.raises(OmethiError, match="coding-box export has no column value"):
        read(saved(tmp_path, "Person Login;Kodierer;Unit;Variable;Code\na;k;U1;v;1\n"), language="de")


@pytest.mark.parametrize(
    ("header", "row", "person"),
    [
        ("Schüler-ID,Vorname und Nachname,Klassen ID", "s1,Ann Lee,8a", "s1"),
        ("student,What is your full name?,Remarks", "Ann Lee,Ann Lee,late", ""),
        ("pid,schoolID,Q1_time", "s1,north,12", "s1"),
    ],
)
def test_names_ids_and_timings_in_a_wide_table_are_no_items(tmp_path, header, row, person):
    path = saved(tmp_path, f"{header},Q1,Name the gas in it?,How many legs has it\n{row},heat,argon,8\n")
    assert [row[:3:2] for row in found(path, language="en", confirm=True)] == [
        (person, "heat"),
        (person, "argon"),
        (person, "8"),
    ]


@pytest.mark.parametrize("content", ["r1,q1,heat\nr2,q1,cold\n", "4\t2\t太热了\n5\t1\t不知道\n"])
def test_a_table_without_a_header_is_asked_about_and_loses_no_row(tmp_path, content):
    path = saved(tmp_path, content)
    with pytest.raises(Unanswered, match="Is the header missing"):
        read(path, language="en")
    with pytest.raises(Unanswered, match="Which column holds the responses"):
        read(path, language="en", confirm=True)
    assert len(found(path, language="en", header="no", columns={"item": "column 2", "text": "column 3"})) == 2


def test_no_pupils_row_becomes_the_header_of_a_form_without_titles(tmp_path):
    path = saved(tmp_path, "Time,Student ID,,,\n1/5/2026 8:00:00,71,warm,wet,dry\n1/5/2026 8:02:00,72,hot,damp,arid\n")
    with pytest.raises(Unanswered, match="These have no title: column 3, column 4, column 5"):
        read(path, language="en", confirm=True)
    assert found(path, language="en", answers={"column 3": "A"}) == [("71", "A", "warm", ""), ("72", "A", "hot", "")]


def test_a_long_table_under_unknown_headers_is_no_wide_one(tmp_path):
    with pytest.raises(Unanswered, match="--column text=Essay"):
        read(saved(tmp_path, "Nr,Set,Score1,Score2,Essay\n1,4,2,2,It melts\n"), language="en", confirm=True)


def test_a_question_that_is_answered_with_names_is_not_proposed_in_any_language(tmp_path):
    rows = "".join(f"1.5.2026 9:00:00,{name},heat\n" for name in ("Aino Koski", "Eino Laine"))
    path = saved(tmp_path, "Aikaleima,Kuka olet?,Miksi?\n" + rows)
    assert {row[1] for row in found(path, language="fi", confirm=True)} == {"Miksi?"}


def test_a_second_header_row_is_no_person(tmp_path):
    content = "Respondent ID,Start Date,Why?\n,,Open-Ended Response\n51,05/01/2026 09:00:00 AM,heat\n"
    assert found(saved(tmp_path, content), language="en", confirm=True) == [("51", "Why?", "heat", "")]


def test_of_numbered_columns_only_the_answers_are_proposed(tmp_path):
    content = "Username,Question 1,Answer 1,Possible Points 1,Manual Score 1\nu1,Why?,heat,2,\nu2,Why?,cold,2,\n"
    assert found(saved(tmp_path, content), language="en", confirm=True)[0] == ("u1", "Q1", "heat", "")


def test_an_unknown_column_of_ids_is_asked_about(tmp_path):
    path = saved(tmp_path, "Kennung,Q1\nk1,heat\nk2,cold\n")
    assert asked(path, language="en", answers={"Q1": ""}) == {"column:person_id": "=Kennung"}
    assert found(path, language="en", answers={"Q1": ""}, replies={"column:person_id": "="})[0][0] == ""


def test_one_odd_cell_does_not_turn_the_ids_into_an_item(tmp_path):
    path = saved(tmp_path, "Matrikelnummer,Q1\nn/a,heat\n52,cold\n53,sun\n")
    assert [row[:2] for row in found(path, language="en", confirm=True)] == [("", "Q1"), ("52", "Q1"), ("53", "Q1")]


def test_in_a_form_an_empty_cell_is_proposed_as_an_omission(tmp_path):
    path = saved(tmp_path, "Horodateur,Pourquoi ?,Qui ?\n01/05/2026 09:00:00,,lui\n01/05/2026 09:01:00,chaud,\n")
    assert asked(path, language="fr")["empty"] == "omitted"
    assert len(found(path, language="fr", confirm=True)) == 4


def test_what_r_writes_for_an_empty_cell_of_a_wide_table_is_asked_about(tmp_path):
    path = saved(tmp_path, "person_id,Q1,Q2\n1,heat,NA\n2,NA,cold\n3,sun,NA\n")
    assert [row[2] for row in found(path, language="en", confirm=True)] == ["heat", "cold", "sun"]
    assert len(found(path, language="en", confirm=True, missing={"NA": None})) == 6


@pytest.mark.parametrize(
    ("cell", "person"), [("1001.0", "1001"), ('"1001,00"', "1001"), ("10.10", "10.10"), ("007", "007")]
)
def test_a_persons_id_is_the_same_after_it_was_a_number(tmp_path, cell, person):
    assert found(saved(tmp_path, f"person_id,item,text\n{cell},q1,a\n"), language="en")[0][0] == person
    assert found(saved(tmp_path, f"person_id,Q1\n{cell},a\n"), language="en", answers={"Q1": ""})[0][0] == person


def test_html_is_asked_about_except_in_the_documented_column(tmp_path):
    path = saved(tmp_path, "item,answer\nq1,<p>hot &amp; dry</p>\n")
    assert asked(path, language="en") == {"html": "words"}
    assert found(path, language="en", html="words")[0][2] == "hot & dry"
    assert found(saved(tmp_path, "item,text\nq1,<p>hot</p>\n"), language="en")[0][2] == "<p>hot</p>"


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<p>one\n<b>two</b></p><ul><li>a</li><li>b<br>c</li></ul>", "one two\na\nb\nc"),
        ("<p>&nbsp;</p><style>p {}</style>", ""),
        ('<p>10<sup>2</sup> <img alt="x+1" src="e.png"></p>', "10^2 x+1"),
        ('<p><img src="sketch.png"></p>', "[image]"),
    ],
)
def test_markup_becomes_the_words_that_it_shows(markup, words):
    assert shown_words(markup) == words


def test_a_wide_rows_fault_is_reported_once(tmp_path):
    with pytest.raises(OmethiError, match="1 problem found"):
        read(saved(tmp_path, "id,language,Q1,Q2\ns1,e!,a,b\n"))


@pytest.mark.parametrize(("cell", "person"), [("s17", "s17"), ("Ann", ""), ("ann17@example.org", "")])
def test_a_column_of_students_gives_ids_but_no_names(tmp_path, cell, person):
    assert found(saved(tmp_path, f"Student,item,text\n{cell},q1,a\n"), language="en", confirm=True)[0][0] == person
