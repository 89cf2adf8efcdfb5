import csv
import json

import pytest

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from tests.scoring.tables.files import found, read, saved

ROTATED = "student_id,Name,gender,R1,R1_code,R2\ns1,Ann,f,because,1,\ns2,Bo,m,,9,42\n"


def test_a_wide_table_gives_its_texts_and_codes_and_drops_the_rest(tmp_path):
    reader, _ = read(path := saved(tmp_path, ROTATED), language="en")
    assert found(path, language="en") == [("s1", "R1", "because", "1"), ("s2", "R1", "", "9"), ("s2", "R2", "42", "")]
    assert "taken as not administered: 1" in reader.notes[1]
    assert "with the items R1, R2." in reader.notes[0]


def test_an_empty_cell_can_mean_omitted(tmp_path):
    assert ("s1", "R2", "", "") in found(saved(tmp_path, ROTATED), language="en", empty=Missing.OMITTED)


def test_the_user_can_name_the_columns_and_their_items(tmp_path):
    path = saved(tmp_path, ROTATED)
    assert found(path, language="en", answers={"r1": "Reading"})[0] == ("s1", "Reading", "because", "1")
    with pytest.raises(OmethiError, match="2 columns are given to item 'A'"):
        read(path, language="en", answers={"R1": "A", "R2": "A"})


def test_a_second_attempt_is_another_response(tmp_path):
    rows = read(saved(tmp_path, "id,Q1\ns1,a\ns1,b\n"), language="en")[1]
    assert [(row.person_id, row.response_id) for row in rows] == [("s1", "s1"), ("s1", "s1#2")]


@pytest.mark.parametrize(
    "words",
    [("Question", "Response", "Right answer"), ("Frage", "Antwort", "Richtige Antwort"), ("問題", "解答", "正解")],
)
def test_moodle_is_read_in_any_language(tmp_path, words):
    header = ",".join(f"{word} {number}" for number in (1, 2) for word in words)
    content = f"Surname,Email address,{header}\nLee,l@example.org,Why?,heat,Heat,Who?,-,Bear\n"
    reader, _ = read(path := saved(tmp_path, content), language="en")
    assert found(path, language="en") == [("", "Q1", "heat", ""), ("", "Q2", "", "")]
    assert reader.layout.stems(reader.table, reader.mapping) == {"Q1": "Why?", "Q2": "Who?"}


def test_canvas_points_are_codes_only_on_request_and_are_read_by_position(tmp_path):
    path = saved(tmp_path, "name,id,section,1001: Why?,1.0,1002: Who?,1.0,score\nLee,77,A,heat,1.0,Tim,0.0,1\n")
    assert found(path, language="en") == [("77", "1001", "heat", ""), ("77", "1002", "Tim", "")]
    assert [row[3] for row in found(path, language="en", codes={"1.0": "1001", "1.0 (2)": "1002"})] == ["1", "0"]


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
    assert found(saved(tmp_path, content), language="en") == [("", "Explain", "heat", "")]


QUALTRICS = [
    "StartDate,EndDate,Status,IPAddress,ResponseId,UserLanguage,Q1,Q2,Q2 - Topics",
    "Start Date,End Date,Response Type,IP Address,Response ID,User Language,Choose,Why?,Topics",
    ",".join(f'"{{""ImportId"":""{name}""}}"' for name in [*"abcdef", "QID1", "QID2_TEXT", "QID2_TEXT_1aTopics"]),
    "2026-03-01 09:00:00,2026-03-01 09:05:00,1,,R_0,EN,1,trying it out,",
    "2026-03-01 09:00:00,2026-03-01 09:05:00,0,192.0.2.1,R_1,PT-BR,2,calor,weather",
]


@pytest.mark.parametrize("header_rows", [3, 2, 1])
def test_qualtrics_is_recognised_with_or_without_its_extra_header_rows(tmp_path, header_rows):
    reader, rows = read(saved(tmp_path, "\n".join(QUALTRICS[:header_rows] + QUALTRICS[3:])))
    assert reader.layout.name == "qualtrics"
    assert [(row.person_id, row.item, row.language, row.entry.text) for row in rows] == [
        ("R_1", "Q2", "pt-BR", "calor")
    ]


def test_the_legacy_qualtrics_export_is_recognised(tmp_path):
    content = "V1,V2,V8,Q1,Q2,\nResponseID,ResponseSet,StartDate,Choose,Why?,\nR_1,Default,2026-03-01 09:00,2,heat,\n"
    assert found(saved(tmp_path, content), language="en") == [("R_1", "Q2", "heat", "")]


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
            ]
        )
    reader, rows = read(tmp_path / "in.csv", language="de")
    assert [(row.person_id, row.item, row.entry.text, row.code, row.entry.missing) for row in rows] == [
        ("a@x7@g", "U1_why", "", "", Missing.NOT_REACHED),
        ("b@x7@g", "U1_why", 'sagt "ja"', "", None),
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
    assert [row[:3:2] for row in found(path, language="en")] == [(person, "heat"), (person, "argon"), (person, "8")]


def test_a_long_table_without_a_header_is_no_wide_one(tmp_path):
    with pytest.raises(OmethiError, match="no column is called text"):
        read(saved(tmp_path, "r1,q1,heat\nr2,q1,cold\n"), language="en")


def test_a_wide_rows_fault_is_reported_once(tmp_path):
    with pytest.raises(OmethiError, match="1 problem found"):
        read(saved(tmp_path, "id,language,Q1,Q2\ns1,e!,a,b\n"))


@pytest.mark.parametrize(("cell", "person"), [("s17", "s17"), ("Ann", ""), ("ann17@example.org", "")])
def test_a_column_of_students_gives_ids_but_no_names(tmp_path, cell, person):
    assert found(saved(tmp_path, f"Student,item,text\n{cell},q1,a\n"), language="en")[0][0] == person
