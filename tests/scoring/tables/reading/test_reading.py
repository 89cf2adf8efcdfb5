import csv
import datetime
import io
import zipfile

import pandas
import pyreadstat
import pytest
import xlsxwriter

from scoring.errors import OmethiError
from scoring.tables import limits
from scoring.tables.problems import BadRows
from scoring.tables.writing.formats import write_table
from tests.scoring.tables.files import found, read, saved

HEADER = ["person_id", "item", "language", "text", "code"]
TEXTS = ["Die Größe ändert sich, weil es wärmer wird", "NA", "None", "007", "-5", 'sagt "ja"; dann\nnein', " Bär "]
ROWS = [[f"p{number}", "q1", "deu", text, str(number % 2)] for number, text in enumerate(TEXTS)]
EXPECTED = [(person, item, text, code) for person, item, _, text, code in ROWS]


def delimited(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
        for name, (top, left, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_any_usual_separator_and_encoding_reads_alike(tmp_path, separator, encoding):
    assert found(saved(tmp_path, delimited([HEADER, *ROWS], delimiter=separator), encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "Test 2026, Klasse 8\n\n" + delimited([HEADER, *ROWS]),
        "Test 2026,,,,\n,,,,\n" + delimited([HEADER, *ROWS[:2], [""] * 5, [], *ROWS[2:]]),
        "sep=;\r\n" + delimited([HEADER, *ROWS], delimiter=";"),
        delimited([[" Person ID", "ITEM ", "Language", "Text", "Score"], *ROWS]),
        delimited([HEADER, *([*row, ""] for row in ROWS)]),
        delimited([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
        delimited([HEADER, *([*row[:4], f"{row[4]},0"] for row in ROWS)], delimiter=";"),
        delimited([HEADER, *([f" {row[0]}\xa0", "q1 ", " DEU", row[3], f" {row[4]}.00"] for row in ROWS)]),
    ],
    ids=["title", "empty rows", "sep", "typed header", "trailing separator", "joined", "decimal comma", "padding"],
)
def test_an_ordinary_file_reads_like_a_clean_one(tmp_path, content):
    assert found(saved(tmp_path, content)) == EXPECTED


def test_an_accent_far_into_a_file_decides_its_encoding(tmp_path):
    content = "item,language,text\n" + "q1,en,plain words\n" * 20_000 + "q1,en,café\n"
    assert found(saved(tmp_path, content))[-1][2] == "café"


def test_a_named_encoding_is_used_and_a_wrong_one_is_explained(tmp_path):
    path = saved(tmp_path, "item,language,text\nq1,ru,да\n", encoding="koi8-r")
    assert found(path, encoding="koi8-r")[0][2] == "да"
    with pytest.raises(OmethiError, match="line 2: the file is not utf-8 throughout"):
        read(path, encoding="utf-8")
    with pytest.raises(OmethiError, match="is not an encoding"):
        read(path, encoding="klingon")


def test_a_workbook_is_read_from_the_sheet_and_cell_where_the_table_is(tmp_path):
    rows = [["Results"], [], HEADER, [17, "q1", "de", 42, 1.0], [18, "q1", "de", 0.1 + 0.2, 0], [19, "", "de", "x"]]
    path = workbook(tmp_path / "in.xlsx", Notes=(0, 0, [["Read me"]]), Data=(2, 1, rows[:-1]))
    assert found(path) == [("17", "q1", "42", "1"), ("18", "q1", "0.3", "0")]
    with pytest.raises(BadRows, match="row 8: the item is empty"):
        read(workbook(tmp_path / "bad.xlsx", Data=(2, 1, rows)))


def test_two_sheets_of_responses_need_a_choice(tmp_path):
    path = workbook(tmp_path / "in.xlsx", A=(0, 0, [HEADER, ROWS[0]]), B=(0, 0, [HEADER, ROWS[1]]))
    with pytest.raises(OmethiError, match=r"several sheets.*A, B"):
        read(path)
    assert found(path, sheet="b") == [EXPECTED[1]]


def test_a_text_that_excel_made_a_date_is_asked_about(tmp_path):
    path = workbook(tmp_path / "in.xlsx", A=(0, 0, [HEADER, ["p", "q1", "de", datetime.date(2026, 1, 2), 1]]))
    with pytest.raises(OmethiError, match="a date or a time in row 2"):
        read(path)


def test_a_text_that_became_a_formula_is_no_omission(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data & more")
        sheet.write_row("B3", ["item", "text", "code"])
        formulas = [("=x<2", "#NAME?"), ("=1+1", ""), ("=1/0", "#DIV/0!"), ('=TRIM(" a")', "a")]
        for row, (formula, value) in enumerate(formulas, 3):
            sheet.write(row, 1, "q1")
            sheet.write_formula(row, 2, formula, None, value)
            sheet.write_formula(row, 3, "=NA()", None, "#N/A")
    reader, rows = read(tmp_path / "in.xlsx", language="en")
    assert [(row.entry.text, row.code) for row in rows] == [("=x<2", ""), ("=1+1", ""), ("#DIV/0!", ""), ("a", "")]
    assert "error value in row 6" in reader.notes[0]


@pytest.mark.parametrize("pasted", ["q1 \u200b", "\ufeff q1", "\u200e\xa0\u200bq1\u2003\u200f "])
def test_spaces_among_invisible_characters_make_no_other_item(tmp_path, pasted):
    assert found(saved(tmp_path, f"person_id,item,language,text,code\np1,{pasted},en,a,1\n")) == [
        ("p1", "q1", "a", "1")
    ]


def test_what_r_writes_for_an_empty_cell_is_no_language_source_or_kind(tmp_path):
    path = saved(tmp_path, "item,language,text,code,source,sampled,missing_kind\nq1,NA,NA,1,NA,NA,NA\n")
    [row] = read(path, language="de")[1]
    assert (row.language, row.entry.text, row.code, row.source) == ("de", "NA", "1", "imported")


def test_an_open_document_spreadsheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [HEADER, *ROWS[:5]])
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as ods:
        ods.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        ods.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        ods.writestr("content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>')
    assert found(tmp_path / "in.ods") == EXPECTED[:5]


def test_an_spss_file_is_read_in_several_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("scoring.tables.reading.files.formats._SAV_CELLS_AT_ONCE", 15)
    write_table(tmp_path / "in.sav", HEADER, [[*row[:4], int(row[4])] for row in ROWS[:6]])
    assert found(tmp_path / "in.sav") == EXPECTED[:6]


def test_a_key_on_the_last_json_line_is_a_column(tmp_path):
    lines = '{"item": 1, "text": "a"}\n' * 300 + '\n{"item": 1, "text": 5, "code": 0}\n'
    assert found(saved(tmp_path, lines, "in.jsonl"), language="en")[-1] == ("", "1", "5", "0")


def test_all_bad_rows_are_reported_together_by_their_spreadsheet_row(tmp_path):
    content = (
        'item,language,text,code\nq1,en,"two\nlines",1\n,en,no item,1\nq1,en,one, two,\n\nq1,e!,x,1\nq1,en\n'
        f"q1,en,{'x' * (limits.TEXT_LENGTH + 1)},1\nq1,en,a\0b,1\nq1,,x,1\nq1,en,fine,1\nq1,en,fine,1\n"
    )
    with pytest.raises(BadRows) as refusal:
        read(saved(tmp_path, content), encoding="utf-8")
    causes = ["item is empty", "5 cells", "language tag", "ends before", "over the limit", "NUL", "language is empty"]
    assert [problem.row for problem in refusal.value.problems] == [3, 4, 6, 7, 8, 9, 10]
    assert all(cause in problem.message for cause, problem in zip(causes, refusal.value.problems, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.pdf", "%PDF", r"\.pdf files cannot be read"),
        ("in.csv", "", "empty"),
        ("in.xlsx", "item,text\n", "not a readable workbook"),
        ("in.sav", "item,text\n", "not a readable SPSS file"),
        ("in.jsonl", '{"item": "q1"}\n[1]\n', "row 2: each line must be one object"),
        ("in.csv", 'item,language,text\nq1,en,"open\nq1,en,b\n', "row 2: a quotation mark"),
        ("in.csv", "item,language,text,Text\nq1,en,a,b\n", "two columns are called 'text'"),
        ("in.csv", "item,text\nq1,a\n", "--language"),
        ("in.csv", '"item,text"\n"q1,a"\n', "whole header is one cell"),
        ("in.csv", "item,language,text,code,source\nq1,en,a,1,school\n", "whether a person or a machine"),
        ("in.csv", "person_id,item,language,text\n1.23457E+11,q1,en,a\n", "rounded the id"),
        ("in.csv", "item,language,text" + ",x" * limits.COLUMNS, "over the limit of 16,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(OmethiError, match=f"(?s){name}.*{cause}"):
        read(saved(tmp_path, content, name))


def test_a_workbook_past_a_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item")
        sheet.write("XFD1048576", "x")
    with pytest.raises(OmethiError, match="reaches to row 1,048,576 and column 16,384"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(OmethiError, match="unpacks to over"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(OmethiError, match="is over the limit"):
        read(tmp_path / "far.xlsx")


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text\nhot, so dry\ncold\nwet; windy\n", ["hot, so dry", "cold", "wet; windy"]),
        ("Test, Class 8, May, 2026\nitem;text\nq1;a, b, c, d\nq1;e, f, g, h\n", ["a, b, c, d", "e, f, g, h"]),
        ('item\ttext\nq1\t"hot" is why\nq1\t"open\nq1\t5"\n', ['"hot" is why', '"open', '5"']),
        ('item\ttext\nq1\t"two\nlines"\nq1\t"say ""a"""\n', ["two\nlines", 'say "a"']),
        ('item, text\nq1, "a, b"\nq1, c\n', ["a, b", "c"]),
        ('item,"Note, short", text\nq1, x, a\n', ["a"]),
        ("item,text\nq1, a\nq1, b\n", [" a", " b"]),
        ("'item','text'\n'q1','it''s, \"hot\"'\n", ['it\'s, "hot"']),
    ],
    ids=[
        "one column",
        "commas in title",
        "unquoted tabs",
        "quoted tabs",
        "typed",
        "typed and quoted",
        "leading spaces",
        "apostrophes",
    ],
)
def test_students_punctuation_is_not_taken_for_the_files(tmp_path, content, texts):
    assert [row[2] for row in found(saved(tmp_path, content), language="en", item="q1")] == texts


def test_lists_inside_answers_do_not_decide_the_separator(tmp_path):
    text = "Steps:\n" + "warm; rise; cool\n" * 9 + 'then "rain"'
    path = saved(tmp_path, delimited([["Nr", "A1"], ["n1", text], ["n2", text]]))
    assert [row[2] for row in found(path, language="en", confirm=True)] == [text, text]


def test_a_named_separator_is_used_and_a_wrong_one_is_explained(tmp_path):
    path = saved(tmp_path, "item~text\nq1~a, b; c\n")
    assert found(path, language="en", separator="~")[0][2] == "a, b; c"
    with pytest.raises(OmethiError, match="'~~' is no separator"):
        read(path, separator="~~")


def test_spss_declares_its_missing_values_and_their_labels(tmp_path):
    frame = {"item": ["q1"] * 5, "text": ["a", "b", "c", "d", "XX"], "code": [1, 4, 5, 55, None]}
    pyreadstat.write_sav(
        pandas.DataFrame(frame),
        str(tmp_path / "in.sav"),
        missing_ranges={"code": [{"lo": 4, "hi": 60}], "text": ["XX"]},
        variable_value_labels={"code": {1: "Full", 4: "Not reached", 5: "Off task"}, "text": {"XX": "Not reached"}},
    )
    reader, rows = read(tmp_path / "in.sav", language="en")
    assert [(code.missing or code.score, code.label) for code in reader.schemes["q1"].codes.values()] == [
        (1, "Full"), ("not_reached", "Not reached"), ("invalid", "Off task"), ("invalid", "Invalid")
    ]  # fmt: skip
    assert (rows[-1].entry.text, rows[-1].entry.missing) == ("", "not_reached")


def test_a_guessed_legacy_encoding_is_named(tmp_path):
    reader, rows = read(saved(tmp_path, "item,language,text\nq1,de,Die Größe ändert sich\n", encoding="cp1252"))
    assert rows[0].entry.text == "Die Größe ändert sich"
    assert f"read as {reader.table.grid.encoding}, which gives 'Größe', 'ändert'" in reader.notes[0]


@pytest.mark.parametrize("text", ["it’s hot", "20 °C", "5 €", "café", "£5", "não", "naïve"])
def test_one_accent_in_a_tiny_windows_file_is_read(tmp_path, text):
    assert found(saved(tmp_path, f"item;language;text\r\nq1;en;{text}\r\n", encoding="cp1252"))[0][2] == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,text,code\nq1,a,1\nTotal,,1\n", "row of totals"),
        ("id,Q1,Q1_code\ns1,a,1\nTotal,,1\n", "row of totals"),
        ("Timestamp,pid,Why?\n1/5/2026 9:00,1,a\nTotal,1,\n", "row of totals"),
        ("item,text,code\nq1,a,1\nMittelwert,,0.5\n", "note under the table"),
        ("item,text\nq1,a\nExported on 2026-01-01,\n", "note under the table"),
        ("item,text,score\nq1,a,\nq1,b,1 / 2\n", "no plain number"),
        ("item,text,code\nq1,a,1\nq1,hot, dry\n", "code 'dry' stands among the numbers"),
    ],
)
def test_a_row_that_is_no_response_is_not_taken_for_one(tmp_path, content, cause):
    with pytest.raises(BadRows, match=f"row 3: .*{cause}"):
        read(saved(tmp_path, content), language="en")
