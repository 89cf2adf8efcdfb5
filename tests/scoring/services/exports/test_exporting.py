import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import connections

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Code, Item, Rating, Response, Subsample
from scoring.services.assessments.amending import amend
from scoring.services.assessments.codes import add_code, merge_code
from scoring.services.assessments.settings import configure
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ratings import record_rating
from scoring.services.exports import ExportRequest, export, selection
from scoring.services.imports import ImportRequest, import_responses
from scoring.services.verdicts.closing import close_batch
from scoring.tables.reading.mapping import ColumnMap
from tests.builders import add_responses, score
from tests.scoring.tables.files import saved

ITEMS = (
    "item,domain,language,question,code,score,label\nq1,Science,,Why?,00,0,No credit\nq1,,,,21,2,Full credit\n"
    "q1,,,,9,,Omitted\nq1,,de,Warum?,,,\nq2,Reading,,=Who?,0,0,\nq2,,,,1,1,\n"
)
HEADER = "response_id,person_id,item,language,text,code,gender\n"
HISTORY = HEADER + "".join(f"h{n},old{n},q1,en,heat,21,\n" for n in range(3))
DELIVERY = (
    HEADER + 'a,ann,q1,en,Heat!,,f\nb,bo,q1,en,"=1+1\r\n",,m\nc,cy,q1,en,,,\nd,ann,q2,en,Tim,,f\ne,di,q2,de,Tom,,\n'
)


@pytest.fixture
def coded(assessment, rater, tmp_path, monkeypatch):
    """Ann's q1 is coded by FLM and Bo's by a rater; Cy's is blank, and both answers to q2 wait."""
    monkeypatch.setattr(selection, "_CHUNK", 2)
    items = saved(tmp_path, ITEMS, "items.csv")
    for name, content in (("history", HISTORY), ("delivery", DELIVERY)):
        request = ImportRequest(saved(tmp_path, content), items=items, batch=name, mapping=ColumnMap(keep=("gender",)))
        import_responses("trial", request)
    score(assessment)
    record_rating(Response.objects.get(external_id="b").pk, user=rater, code="00", seconds=4.5)
    return assessment


@pytest.fixture
def exported(tmp_path):
    def exported(assessment, *columns, **choices):
        export(assessment, tmp_path / "read.jsonl", ExportRequest(**choices))
        rows = [json.loads(line) for line in (tmp_path / "read.jsonl").read_text("utf-8").splitlines()]
        return [tuple(row[column] for column in columns) if columns else row for row in rows]

    return exported


@pytest.mark.matching_only
def test_the_long_layout_says_where_each_code_came_from_and_whether_it_is_final(coded, exported):
    columns = ("response_id", "code", "score", "source", "missing_kind", "cascade_version", "final", "gender")
    assert exported(coded, *columns, batches=("delivery",)) == [
        ("a", "21", 2, "flm", "", 1, False, "f"),
        ("b", "00", 0, "rater", "", None, False, "m"),
        ("c", "9", None, "blank", "omitted", None, False, ""),
        ("d", "", None, "", "", None, False, "f"),
        ("e", "", None, "", "", None, False, ""),
    ]
    close_batch(Batch.objects.last(), actor=None)
    assert exported(coded, "final", history=False) == [(True,), (True,), (True,), (False,), (False,)]


def test_filters_select_and_a_wrong_one_lists_what_there_is(coded, exported):
    assert exported(coded, "response_id", domains=("Reading",), languages=("ger",)) == [("e",)]
    for wrong, cause in (("batches", "history"), ("domains", "Reading, Science"), ("languages", "de, en")):
        with pytest.raises(OmethiError, match=cause):
            exported(coded, **{wrong: ("fr",)})


@pytest.mark.matching_only
def test_a_matrix_leaves_history_out_and_never_scores_a_waiting_response(coded, tmp_path):
    result = export(coded, tmp_path / "s.csv", ExportRequest("scores"))
    lines = (tmp_path / "s.csv").read_text("utf-8-sig").split()
    assert lines == ["person_id,q1,q2", "ann,2,NA", "bo,0,NA", "cy,0,NA", "di,NA,NA"]
    assert (result.waiting, result.provisional) == (2, 3)
    assert "still wait" in result.warnings[0]


@pytest.mark.matching_only
def test_a_matrix_takes_history_subgroups_and_the_users_choice_for_missing(coded, exported):
    rows = exported(coded, layout="scores", history=True, zero=(Missing.NOT_ADMINISTERED,), keep=("gender", "language"))
    assert rows[2] == {"person_id": "cy", "gender": "", "language": "en", "q1": None, "q2": 0}
    assert (rows[0]["gender"], rows[0]["q2"], len(rows)) == ("f", None, 7)
    assert exported(coded, "q1", "q2", layout="codes") == [
        ("21", "waiting"),
        ("00", None),
        ("9", None),
        (None, "waiting"),
    ]


def test_a_matrix_refuses_a_second_answer_a_nameless_response_and_to_be_empty(coded, exported, tmp_path):
    import_responses("trial", ImportRequest(saved(tmp_path, HEADER + "f,ann,q1,de,x,,\n"), batch="late"))
    with pytest.raises(OmethiError, match=r"'ann' on q1 \(batch delivery and late\)"):
        export(coded, tmp_path / "s.csv", ExportRequest("scores"))
    assert not (tmp_path / "s.csv").exists()
    with pytest.raises(OmethiError, match="--history"):
        exported(coded, layout="scores", batches=("history",))
    import_responses("trial", ImportRequest(saved(tmp_path, HEADER + "g,,q1,de,x,,\n")))
    with pytest.raises(OmethiError, match="no person_id"):
        exported(coded, layout="codes")


@pytest.mark.matching_only
def test_ratings_have_the_machines_code_beside_the_auditors(coded, rater, exported):
    columns = ("response_id", "rater", "machine", "code", "purpose", "seconds")
    assert exported(coded, *columns, layout="ratings")[2:] == [
        ("h2", "history", False, "21", "imported", None),
        ("a", "flm", True, "21", "coding", None),
        ("b", "rater", False, "00", "coding", 4.5),
    ]
    configure(coded, audit_rate=1.0, actor=None)
    score(coded)
    record_rating(Response.objects.get(external_id="a").pk, user=rater, code="00")
    assert exported(coded, *columns[:5], layout="ratings", history=False)[:2] == [
        ("a", "flm", True, "21", "audit"),
        ("a", "rater", False, "00", "audit"),
    ]
    assert all(time.endswith("Z") for (time,) in exported(coded, "time", layout="ratings"))


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
@pytest.mark.matching_only
def test_an_export_imports_again_and_machine_codes_never_become_history(coded, exported, tmp_path, extension):
    path = tmp_path / f"out.{extension}"
    export(coded, path, ExportRequest())
    assert import_responses("trial", ImportRequest(path)).unchanged == 8
    import_responses("copy", ImportRequest(path))
    copy, same = Assessment.objects.get(key="copy"), ("response_id", "text", "code", "score", "missing_kind", "gender")
    assert sorted(exported(copy, *same)) == sorted(exported(coded, *same))
    responses = Response.objects.filter(batch__assessment=copy)
    assert dict(responses.voting().values_list("external_id", "in_sample")) == {"h0": 1, "h1": 1, "h2": 1, "b": 0}
    assert responses.get(external_id="a").source == "flm"
    assert not Rating.objects.filter(response__in=responses, response__external_id="a").exists()
    configure(copy, policy_name="paper", components=["flm"], audit_rate=0, actor=None)
    score(copy)
    assert responses.get(external_id="a").version is not None


def test_a_codebook_imports_as_the_same_items(coded, tmp_path):
    call_command("export", "-a", "trial", "--layout", "codebook", "--out", tmp_path / "book.csv")
    call_command("import", "-a", "copy", "--items", tmp_path / "book.csv")

    def items(key):
        codes = Code.objects.filter(item__assessment__key=key).order_by("item__key", "value")
        german = Item.objects.get(assessment__key=key, key="q1").subsamples.get(language="de").stem
        return german, list(
            codes.values_list("item__key", "item__domain", "item__stem", "value", "score", "label", "missing")
        )

    assert items("copy") == items("trial")


@pytest.mark.parametrize(("history", "people"), [("", ["ann", "bo"]), ("old,q1,x,1\nold,q2,,9\n", ["ann"])])
def test_omissions_that_the_delivery_system_coded_stay_in_the_matrix(assessment, exported, tmp_path, history, people):
    path = saved(tmp_path, "person_id,item,text,code\nann,q1,,9\nann,q2,x,\nbo,q1,,9\n" + history)
    import_responses("trial", ImportRequest(path, mapping=ColumnMap(language="en", missing={"9": Missing.OMITTED})))
    assert exported(assessment, "person_id", "q1", layout="scores") == [(person, 0) for person in people]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("layout", ["long", "ratings", "scores"])
def test_an_export_is_one_state_and_blocks_no_writer(coded, tmp_path, layout):
    def merge():
        item = Item.objects.get(key="q1")
        merge_code(item.codes.get(value="21"), into=add_code(item, value="3", score=3, actor=None), actor=None)
        connections.close_all()

    def meanwhile(share, message):
        Assessment.objects.update(name=message)  # as a job notes its progress
        if message == "Read 2 responses":
            with ThreadPoolExecutor(1) as other:
                other.submit(merge).result(timeout=20)

    files, request = [tmp_path / f"{n}.jsonl" for n in range(3)], ExportRequest(layout, history=True)
    export(coded, files[0], request)
    export(coded, files[1], request, progress=meanwhile)
    export(coded, files[2], request)
    assert files[0].read_text() == files[1].read_text() != files[2].read_text()


def bring(tmp_path, rows, items=None):
    path, mapping = saved(tmp_path, f"person_id,item,text,code\n{rows}"), ColumnMap(language="en", confirm=True)
    import_responses("trial", ImportRequest(path, items=items and saved(tmp_path, items, "items.csv"), mapping=mapping))


def test_hand_coded_answers_of_a_partly_coded_delivery_are_in_the_matrix_and_history_is_not(
    assessment, exported, tmp_path
):
    bring(tmp_path, "old,q1,x,1\nold,q2,,\nolder,q1,,\n")
    bring(tmp_path, "ann,q1,a,1\nann,q2,b,\nbo,q1,c,0\nbo,q2,d,1\n")
    assert exported(assessment, "person_id", "q1", "q2", layout="codes") == [("ann", "1", "waiting"), ("bo", "0", "1")]


@pytest.mark.parametrize(("attempt", "row", "waiting"), [("first", "ann,0,1", 0), ("last", "ann,NA,1", 1)])
def test_the_first_or_last_attempt_settles_a_second_answer(assessment, tmp_path, capsys, attempt, row, waiting):
    bring(tmp_path, "ann,q1,a,0\nann,q2,b,1\nann,q1,c,1\n")
    bring(tmp_path, "ann,q1,d,\n")
    options = ("-a", "trial", "--history", "--attempt", attempt, "--out", tmp_path / "s.csv", "--json")
    call_command("export", "--layout", "scores", *options)
    result = json.loads(capsys.readouterr().out)
    assert ((tmp_path / "s.csv").read_text("utf-8-sig").split()[1:], result["waiting"]) == ([row], waiting)
    assert f"{attempt} attempt was taken: 2" in " ".join(result["warnings"])


@pytest.mark.matching_only
@pytest.mark.parametrize(("attempt", "counts"), [("first", (1, 1)), ("last", (0, 0))])
def test_a_matrix_counts_only_the_unconfirmed_and_amended_codes_that_it_holds(coded, rater, tmp_path, attempt, counts):
    for batch in Batch.objects.filter(state=Batch.State.OPEN):
        close_batch(batch, actor=None)
    amend(Response.objects.filter(external_id__in=("h0", "b")), code="9", reason="Empty after all", actor=rater)
    bring(tmp_path, "ann,q1,sunshine,\nbo,q1,wind,\n")
    result = export(coded, tmp_path / "s.csv", ExportRequest("codes", attempt=attempt))
    assert (result.unconfirmed, result.amended) == counts


def test_scales_that_tam_would_misread_are_named(assessment, tmp_path):
    items = "item,code,score\nq1,0,0\nq1,h,0.5\nq2,1,1\nq2,2,2\nq3,0,0\nq3,1,1\n"
    bring(tmp_path, "ann,q1,a,\nann,q2,b,\nann,q3,c,\n", items)
    notes = [note for note in export(assessment, tmp_path / "s.csv", ExportRequest("scores")).warnings if "TAM" in note]
    assert [note.rpartition(": ")[2] for note in notes] == ["q1.", "q2."]


def test_conquest_keeps_names_apart(assessment, tmp_path):
    bring(tmp_path, "a b,q 1,x,\na_b,q_1,y,\na;b,q_1,z,\n")
    result = export(assessment, tmp_path / "run.dat", ExportRequest("conquest"))
    assert (tmp_path / "run.dat").read_text().splitlines() == ["wn a_b_2", "nw a_b_3", "nw a_b"]
    assert (tmp_path / "run.nam").read_text().splitlines()[1:] == ["1 q_1_2", "2 q_1"]
    assert "'a b' is a_b_2" in " ".join(result.warnings)


@pytest.mark.parametrize("guide", ["x" * 32_768, "😀" * 16_384], ids=["letters", "emoji"])
def test_xlsx_refuses_a_text_that_it_would_cut(coded, tmp_path, guide):
    Item.objects.update(guide=guide)
    with pytest.raises(OmethiError, match="Row 2, column guide"):
        export(coded, tmp_path / "book.xlsx", ExportRequest("codebook"))


def test_each_language_keeps_its_labels_also_through_a_codebook_export(assessment, tmp_path):
    def labels(key):
        subsamples = Subsample.objects.filter(item__assessment__key=key)
        return {one.language: [code.label for code in guide_of(one).codes] for one in subsamples}

    items = "item,language,code,score,label\nq1,ar,0,0,خطأ\nq1,ar,1,1,صحيح\nq1,de,0,0,Falsch\nq1,de,1,,Richtig\n"
    bring(tmp_path, "ann,q1,a,\n", items)
    assert labels("trial") == {"ar": ["خطأ", "صحيح"], "de": ["Falsch", "Richtig"], "en": ["", ""]}
    bring(tmp_path, "ann,q1,a,\n", "item,code,score,label\nq1,0,0,Wrong\n")
    bring(tmp_path, "ann,q1,a,\n", "item,language,code,score,label\nq1,de,0,0,Nein\n")
    assert (labels("trial")["de"], labels("trial")["en"]) == (["Nein", "Richtig"], ["Wrong", ""])
    export(assessment, tmp_path / "book.csv", ExportRequest("codebook"))
    import_responses("copy", ImportRequest(items=tmp_path / "book.csv"))
    assert labels("copy").items() <= labels("trial").items()
    assert len(labels("copy")) == 2


@pytest.mark.matching_only
def test_a_gradebook_totals_only_what_no_longer_waits(coded, exported, rater):
    columns = ("person_id", "q1", "q2", "total", "possible", "percentage", "waiting")
    assert exported(coded, *columns, layout="gradebook") == [
        ("ann", 2, "waiting", None, 3, None, 1),
        ("bo", 0, None, 0, 2, 0, 0),
        ("cy", 0, None, 0, 2, 0, 0),
        ("di", None, "waiting", None, 1, None, 1),
    ]
    record_rating(Response.objects.get(external_id="d").pk, user=rater, code="0")
    assert exported(coded, *columns, layout="gradebook", zero=())[:3] == [
        ("ann", 2, 0, 2, 3, 66.7, 0),
        ("bo", 0, None, 0, 2, 0, 0),
        ("cy", None, None, None, 0, None, 0),
    ]


def test_a_merge_leaves_a_closed_batch_its_full_marks(assessment, exported):
    close_batch(add_responses(assessment, [("warm", "1"), ("sun", "2")]), actor=None)
    add_responses(assessment, [("heat", "2")])
    merge_code(Code.objects.get(value="2"), into=Code.objects.get(value="1"), actor=None)
    assert exported(assessment, "total", "possible", layout="gradebook", history=True) == [(1, 2), (2, 2), (1, 1)]
