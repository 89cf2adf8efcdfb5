import pytest

from scoring.cascade.records import Missing
from scoring.tables.questions import Unanswered
from scoring.tables.reading.layouts.item_names import StoredItem
from tests.scoring.tables.files import asked, found, read, saved

FINNISH = 'Sukunimi,Etunimi,Tunnistenumero,Sähköposti,Tila,Aloitettu,Suoritettu,Kesto,"Arvosana/2,00",'


def moodle(folder, header, *rows):
    people = (
        f"Aho,Iida,{70 + n},i{n}@example.org,Valmis,1.5. 9:00,1.5. 9:09,9 min,-,{row}\n" for n, row in enumerate(rows)
    )
    return saved(folder, f"{FINNISH}{header}\n" + "".join(people))


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Vastaus 1", ("heat", "-")),
        ("Vastaus 1,Muistiinpanot,", ("heat,late,", "-,,")),
        ("1. válasz", ("heat", "-")),
        ("問題1,解答1,正解1", ("Why?,heat,Sun", "Why?,-,Sun")),
        ("Kysymys 1,Vastaus 1", ("Why?,heat", "Why?,-", "Why?,cold")),
        ("Vastaus 1,Oikea vastaus 1", ("heat,Sun", "-,Sun", "cold,Sun")),
    ],
)
def test_moodle_is_read_by_position_in_any_language(tmp_path, header, rows):
    path = moodle(tmp_path, header, *rows)
    assert found(path, language="fi")[:2] == [("70", "Q1", "heat", ""), ("71", "Q1", "", "")]
    assert found(path, language="fi", layout="wide") == found(path, language="fi")


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("Surname,First name,Q1,Q1_code,Q1_time\nLee,Kim,heat,1,20\n", "wide"),
        ("Time,a,b,c,d,e,Work out 8/2,Explain in 2 lines\n1/5/2026 9:00,,,,,,4,halves\n", "wide"),
        ("response_id,saved,item,language,text\n1,2026-05-01 09:00,7,de,warm\n", "long"),
    ],
)
def test_a_table_that_only_resembles_a_systems_is_not_taken_for_it(tmp_path, content, layout):
    assert read(saved(tmp_path, content), language="en", confirm=True)[0].layout.name == layout


def test_moodles_apostrophe_is_no_part_of_an_answer(tmp_path):
    path = moodle(tmp_path, "Vastaus 1", "'-5", "'=x", "'@home", "'+1", "'tis so")
    assert [row[2] for row in found(path, language="fi")] == ["-5", "=x", "@home", "+1", "'tis so"]


def test_a_student_without_an_attempt_has_omitted_nothing(tmp_path):
    path = saved(tmp_path, moodle(tmp_path, "Vastaus 1", "heat").read_text() + "Oja,Eino,9,e@example.org,-,-,-,-,-,-\n")
    assert found(path, language="fi") == [("70", "Q1", "heat", "")]


def test_moodles_random_questions_are_separate_items_and_its_shuffled_choices_are_not(tmp_path):
    header = ",".join(f"{word} {n}" for n in (1, 2, 3) for word in ("Question", "Response"))
    path = moodle(tmp_path, header, "Why?,heat,Who?,Tim,Pick: a; b,a", "Who?,Ann,How?,slowly,Pick: b; a,b")
    reader, rows = read(path, language="fi")
    assert [row.item for row in rows] == ["Why?", "Who?", "Q3", "Who?", "How?", "Q3"]
    assert reader.layout.stems["How?"] == "How?"


def test_a_moodle_question_is_found_by_its_wording_and_another_quiz_is_asked_about(tmp_path):
    path = moodle(tmp_path, "Question 1,Response 1", "Why?,heat")
    stored = [StoredItem("Q1", wordings=("Who?",))]
    assert found(path, language="fi", stored=[*stored, StoredItem("Q2", wordings=("Why?",))])[0][1] == "Q2"
    with pytest.raises(Unanswered, match="worded otherwise than the stored item Q1"):
        read(path, language="fi", stored=stored)
    new = found(path, language="fi", stored=stored, confirm=True)[0][1]
    assert new != "Q1"
    assert found(path, language="fi", stored=[*stored, StoredItem(new, wordings=("Why?",))])[0][1] == new


def test_canvas_points_are_codes_only_on_request_and_tell_an_omission_from_a_question_not_drawn(tmp_path):
    path = saved(
        tmp_path, "name,id,section,81: Why?,1.0,82: Who?,1.0,score\nLee,7,A,heat,1.0,,0.0,1\nKim,8,A,,,Tim,1,1\n"
    )
    assert found(path, language="en") == [("7", "81", "heat", ""), ("7", "82", "", ""), ("8", "82", "Tim", "")]
    assert [row[3] for row in found(path, language="en", codes={"1.0": "81", "1.0 (2)": "82"})] == ["1", "0", "1"]


def test_new_quizzes_gives_an_item_for_each_id_and_its_essays_as_words(tmp_path):
    content = (
        "Name,ID,Attempt,ItemID,ItemType,Explain.,EarnedPoints,Status,ItemID,ItemType,Explain.,EarnedPoints,Status\n"
        "Lee,7,1,51,essay,<p>a &lt; b</p>,0,Graded,52,essay,,0,Graded\nKim,8,1,51,essay,<p> </p>,0,Graded,,,,,\n"
    )
    assert found(saved(tmp_path, content), language="en") == [
        ("7", "51", "a < b", ""),
        ("7", "52", "", ""),
        ("8", "51", "", ""),
    ]


LIME_ROWS = (
    "1,2026-05-01 09:00:00,2,de,55,tK9x,Wärme,AO01,,,,31.5\n"
    "2,2026-05-01 09:02:00,2,fr,56,zQ1y,chaud,-oth-,vent,bof,,12\n"
)


@pytest.mark.parametrize(
    "header",
    [
        "id,submitdate,lastpage,startlanguage,seed,token,A,B,B[other],C[comment],D,interviewtime",
        "Response ID,Date submitted,Last page,Start language,Seed,Access code,Why so?,Which one?,"
        "Which one? [Other],And you? [Comment],Thank you,Total time",
    ],
)
def test_limesurvey_gives_its_languages_and_its_other_and_comment_texts(tmp_path, header):
    rows = read(saved(tmp_path, f"{header}\n{LIME_ROWS}"))[1]
    assert [(row.person_id, row.language, row.entry.text) for row in rows] == [
        ("1", "de", "Wärme"), ("2", "fr", "chaud"), ("2", "fr", "vent"), ("2", "fr", "bof")
    ]  # fmt: skip


def test_limesurvey_with_headers_in_another_language_is_recognised_and_asked_about(tmp_path):
    header = (
        "Antwort ID,Datum,Letzte Seite,Start-Sprache,Startwert,Zugangscode,"
        "Warum so?,Was denn?,Was denn? [Sonstiges],Und du?,Danke sehr,Zeit"
    )
    path = saved(tmp_path, f"{header}\n{LIME_ROWS}")
    rows = read(path, confirm=True, empty=Missing.NOT_ADMINISTERED)[1]
    assert [(row.language, row.entry.text) for row in rows][:2] == [("de", "Wärme"), ("fr", "chaud")]
    assert "answers" in asked(path)


def test_limesurvey_asks_about_columns_of_numbers(tmp_path):
    rows = "1,2026-05-01 09:00:00,2,de,55,Wärme,3,12.5\n2,2026-05-01 09:02:00,2,de,56,Wind,5,40\n"
    path = saved(tmp_path, f"id,submitdate,lastpage,startlanguage,seed,Why,Liking,Litres\n{rows}")
    assert "answers" in asked(path)
    assert [row.entry.text for row in read(path, confirm=True)[1]] == ["Wärme", "12.5", "Wind", "40"]
    assert [row.entry.text for row in read(path, answers={"Liking": ""})[1]] == ["3", "5"]


def qualtrics(ids, *rows):
    names = ",".join(f"Q{n}" for n in range(1, len(ids) + 1))
    return [
        f"StartDate,EndDate,Status,ResponseId,UserLanguage,{names}",
        f"Start Date,End Date,Response Type,Response ID,User Language,{names.replace('Q', 'Why ')}",
        ",".join(f'"{{""ImportId"":""{name}""}}"' for name in [*"abcde", *ids]),
        *(f"2026-03-01 09:00:00,2026-03-01 09:05:00,{row}" for row in rows),
    ]


@pytest.mark.parametrize("header_rows", [3, 2, 1])
def test_qualtrics_is_recognised_with_or_without_its_extra_header_rows(tmp_path, header_rows):
    lines = qualtrics(["QID1", "QID2_TEXT"], "1,R_0,EN,1,trying it out", "0,R_1,PT-BR,2,calor")
    reader, rows = read(saved(tmp_path, "\n".join(lines[:header_rows] + lines[3:])))
    assert reader.layout.name == "qualtrics"
    assert [(row.person_id, row.item, row.language, row.entry.text) for row in rows] == [
        ("R_1", "Q2", "pt-BR", "calor")
    ]


def test_each_text_entry_of_a_side_by_side_or_a_loop_is_an_item_and_its_topics_are_not(tmp_path):
    lines = qualtrics(["QID1#1-1-1-TEXT", "QID1#2_1_1", "2_QID3_TEXT", "QID3_TEXT_1aTopics"], "0,R_1,EN,a,b,c,weather")
    assert [row[2] for row in found(saved(tmp_path, "\n".join(lines)))] == ["a", "b", "c"]


def test_where_qualtrics_marks_what_was_seen_and_left_an_empty_cell_was_not_shown(tmp_path):
    path = saved(tmp_path, "\n".join(qualtrics(["QID1_TEXT", "QID2_TEXT"], "0,R_1,EN,,-99", "0,R_2,EN,a,b")))
    assert asked(path) == {"mark:-99": "omitted"}
    assert found(path, missing={"-99": Missing.OMITTED})[:2] == [("R_1", "Q2", "", ""), ("R_2", "Q1", "a", "")]


def test_the_legacy_qualtrics_export_is_read_without_its_previews(tmp_path):
    content = (
        "V1,V7,V8,Q1,Q2,\nResponseID,Status,StartDate,Choose,Why?,\n"
        "R_0,1,2026-03-01 08:00,1,asdf,\nR_1,0,2026-03-01 09:00,2,heat,\n"
    )
    assert found(saved(tmp_path, content), language="en") == [("R_1", "Q2", "heat", "")]
