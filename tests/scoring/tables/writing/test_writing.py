import csv
import random
import zipfile

import pyreadstat
import pytest

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.codes import CodeSpec, missing_code
from scoring.tables.writing.conquest import write_conquest
from scoring.tables.writing.formats import write_table
from scoring.tables.writing.matrices import Matrix, MatrixItem, Person, write_codes, write_scores
from scoring.tables.writing.spss import variable_names
from tests.scoring.tables.files import read

AWKWARD = [
    *"=+-@'\"\\,;|\t\r\n <>&\x01\x1b\x7f\x85\xa0\u2028\u200f\ufeff\ufffe\uffff",
    *("\r\n", "NA", "007", "1.0", "_x000D_", "_x005F_", "<r>", "</r>", "é", "e\u0301", "水", "👩‍💻", "كتاب"),
]


def arbitrary_texts(seed):
    draw = random.Random(seed)

    def piece():
        point = draw.randrange(1, draw.choice([0x80, 0xD800, 0x110000]))
        return chr(point) if draw.random() < 0.4 and not 0xD800 <= point < 0xE000 else draw.choice(AWKWARD)

    return ["<r>a&b</r>", *("".join(piece() for _ in range(draw.choice([0, 1, 2, 3, 8, 200]))) for _ in range(400))]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "jsonl", "sav"])
def test_any_text_comes_back_from_an_export_within_the_stated_losses(tmp_path, extension, seed):
    texts, path = arbitrary_texts(seed), tmp_path / f"out.{extension}"
    header = ["response_id", "item", "language", "text", "source", "cascade_version", "final"]
    write_table(path, header, ([f"r{n}", "q1", "en", text, "", None, False] for n, text in enumerate(texts)))
    kept = [text.rstrip(" ") for text in texts] if extension == "sav" else texts
    assert [row.entry.text for row in read(path)[1]] == kept


def test_a_formula_is_disarmed_and_a_negative_code_is_not(tmp_path):
    write_table(tmp_path / "out.csv", ["=a"], [["=1+1"], [" @x"], ["-2+3"], ["-99"], [2.0]])
    content = (tmp_path / "out.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert content.decode("utf-8-sig").split("\r\n") == ["'=a", "'=1+1", "' @x", "'-2+3", "-99", "2", ""]
    write_table(tmp_path / "out.xlsx", ["a"], [["=1+1"]])
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def rows():
        yield ["new"]
        raise OmethiError("stopped")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(OmethiError, match="stopped"):
        write_table(tmp_path / "out.csv", ["a"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(OmethiError, match="cannot be written"):
        write_table(tmp_path / "nowhere" / "out.csv", ["a"], [])
    with pytest.raises(OmethiError, match="must end in"):
        write_table(tmp_path / "out.doc", ["a"], [])


FULL, NONE = CodeSpec("21", 2.0, "Full credit"), CodeSpec("00", 0.0, "No credit")
OMITTED, UNREACHED = missing_code("9", Missing.OMITTED), missing_code("r", Missing.NOT_REACHED)


def matrix(*zero, full=FULL):
    items = [MatrixItem(key, f"Why {key}?", [NONE, full, OMITTED, UNREACHED]) for key in ("q1", "2 b")]
    people = [
        Person("ann", (), {"q1": full, "2 b": OMITTED}),
        Person("bö", (), {"q1": None}),
        Person("cy", (), {"q1": NONE, "2 b": UNREACHED}),
    ]
    return Matrix(items, people, zero=zero)


def cells(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_only_the_chosen_kinds_of_missing_score_zero_and_a_waiting_response_never_does(tmp_path):
    write_scores(tmp_path / "s.csv", matrix(Missing.OMITTED))
    assert cells(tmp_path / "s.csv")[1:] == [["ann", "2", "0"], ["bö", "NA", "NA"], ["cy", "0", "NA"]]
    write_scores(tmp_path / "s.csv", matrix(*Missing))
    assert cells(tmp_path / "s.csv")[2] == ["bö", "NA", "0"]


def test_the_matrix_of_codes_keeps_every_kind_apart(tmp_path):
    write_codes(tmp_path / "c.csv", matrix(Missing.OMITTED))
    assert cells(tmp_path / "c.csv")[1:] == [["ann", "21", "9"], ["bö", "waiting", ""], ["cy", "00", "r"]]


@pytest.mark.parametrize(
    ("write", "top", "label"), [(write_scores, 2, "Full credit"), (write_codes, 21, "21 Full credit")]
)
def test_an_spss_file_has_labels_and_declared_missing_values(tmp_path, write, top, label):
    write(tmp_path / "m.sav", matrix())
    data, about = pyreadstat.read_sav(tmp_path / "m.sav", user_missing=True, output_format="dict")
    assert (data["q1"], data["v_2_b"]) == ([top, -90, 0], [-99, -94, -96])
    assert about.column_names_to_labels["v_2_b"] == "Why 2 b?"
    assert about.variable_value_labels["q1"].items() >= {top: label, -99: "Omitted", -90: "Waiting"}.items()
    assert pyreadstat.read_sav(tmp_path / "m.sav")[0]["v_2_b"].isna().all()


def test_spss_names_are_legal_and_distinct():
    assert variable_names(["q 1", "Q_1", "to", "1", "水?", ""]) == ["q_1", "Q_1_2", "v_to", "v_1", "水", "v"]


def test_conquest_data_matches_the_format_in_its_command_file(tmp_path):
    write_conquest(tmp_path / "run.dat", matrix())
    assert (tmp_path / "run.dat").read_text("utf-8").splitlines() == ["2o ann", "wn bö", "0r cy"]
    commands = (tmp_path / "run.cqc").read_text()
    assert "format responses 1-2 (a1) pid 4-6;\nlabels << run.nam;\ncodes 0,1,2;" in commands
    write_conquest(tmp_path / "wide.zip", matrix(full=CodeSpec("10", 10.0)))
    assert zipfile.ZipFile(tmp_path / "wide.zip").read("wide.dat").splitlines()[::2] == [b"10oo ann", b"00rr cy"]
    with pytest.raises(OmethiError, match=r"score 1\.5"):
        write_conquest(tmp_path / "half.zip", matrix(full=CodeSpec("1.5", 1.5)))
