"""A cell reads as its sheet shows it."""

import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from scoring.errors import OmethiError
from scoring.tables.reading.files.workbooks import read_sheets

SHOWN = [
    (0.5, "0%", "50%"),
    (0.5, 9, "50%"),
    (0.07, 10, "7.00%"),
    (0.125, "0%", "12.5%"),
    (0.5, 12, "1/2"),
    (-1.75, "# ??/??", "-1 3/4"),
    (1 / 3, "#\\ ?/?", "1/3"),
    (1.5, "?/?", "3/2"),
    (0.5, "# ?/4", "2/4"),
    (2, "# ?/?", "2"),
    (0.12345678, "# ?/?", "0.12345678"),
    (2.5, "0.00", "2.50"),
    (0.5, "0", "0.5"),
    (1.25, "0.0", "1.25"),
    (7, "000", "007"),
    (1200, "0.00E+00", "1.20E+03"),
    (1234, "#,##0", "1234"),
    (5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "$5.00"),
    (5, "0.00\\ [$€-407]", "5.00 €"),
    (3, 'General "kg; dry"', "3 kg; dry"),
    (0, '_-* #,##0_-;-* #,##0_-;_-* "-"_-', "0"),
    (0.5, "@", "0.5"),
    (46024, "d-mmm", "2026-01-02"),
]


def column(path):
    [grid] = read_sheets(path, path.name)
    return [cells[-1] for _, cells in grid.rows() if cells[-1]]


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, change(content.decode()) if "worksheets/" in name else content)


def without_places(xml):
    for row in range(1, len(SHOWN) + 1):
        xml = xml.replace(f' r="A{row}"', "")
    return xml


@pytest.mark.parametrize(
    "spelling",
    [
        str,
        without_places,
        lambda xml: xml.replace("><", ">\n <").replace('"', "'"),
        lambda xml: xml.replace("<", "<x:").replace("<x:/", "</x:").replace("<x:?", "<?").replace("xmlns=", "xmlns:x="),
    ],
    ids=["plain", "no places", "indented", "prefixed"],
)
def test_an_xlsx_number_reads_as_it_is_shown_but_is_never_rounded(tmp_path, spelling):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for row, (value, code, _) in enumerate(SHOWN):
            sheet.write_number(row, 0, value, book.add_format({"num_format": code}))
    rewrite(tmp_path / "in.xlsx", spelling)
    assert column(tmp_path / "in.xlsx") == [text for *_, text in SHOWN]


def test_an_xls_number_does_too():
    assert column(Path(__file__).with_name("formats.xls")) == ["text", "50%", "1/2", "0.5", "007"]


def ods(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>')
    return path


def ods_row(kind, value, text, rows=1, gap=1):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{gap}"/>'
        f'<table:table-cell office:value-type="{kind}" office:value="{value}"><text:p>{text}</text:p>'
        "</table:table-cell></table:table-row>"
    )


def test_an_ods_number_does_too(tmp_path):
    rows = ods_row("percentage", 0.5, "50%", rows=2) + ods_row("float", 0.5, "1/2") + ods_row("float", 1.25, "1,3")
    assert column(ods(tmp_path / "in.ods", rows)) == ["50%", "50%", "1/2", "1.25"]


def test_a_stray_cell_far_away_is_refused_whatever_the_sheet_declares(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item")
        sheet.write("CQ1048576", "x")
    rewrite(tmp_path / "far.xlsx", lambda xml: xml.replace('<dimension ref="A1:CQ1048576"/>', ""))
    for path in (tmp_path / "far.xlsx", ods(tmp_path / "far.ods", ods_row("float", 1, "1", rows=1048576, gap=94))):
        with pytest.raises(OmethiError, match="reaches to row 1,048,576 and column 95"):
            column(path)


def test_empty_cells_that_only_have_a_format_do_not_count(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item")
        sheet.write_blank("CQ1048576", None, book.add_format({"bold": True}))
    assert column(tmp_path / "in.xlsx") == ["item"]


def test_a_small_file_cannot_take_much_memory_by_repeating_a_text(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 1000)
    rows = ods_row("string", "", "x" * 30_000, rows=1000)
    spaces = ods_row("string", "", '<text:s text:c="2000000000"/>')
    for path in (tmp_path / "in.xlsx", ods(tmp_path / "rows.ods", rows), ods(tmp_path / "spaces.ods", spaces)):
        with pytest.raises(OmethiError, match="unpacks to over the limit of 20 MB"):
            column(path)


def test_the_sheets_of_a_workbook_share_one_limit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        for _ in range(3):
            book.add_worksheet().write(1000, 1000, "x")
    with pytest.raises(OmethiError, match="2 of the workbook's 2,004,002 cells"):
        column(tmp_path / "in.xlsx")
