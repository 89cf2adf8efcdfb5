import json
import os
import time

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone

from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Code, Decision, Item, Rating, Response, Subsample
from scoring.services.assessments.amending import amend
from scoring.services.assessments.codes import add_code, merge_code
from scoring.services.coding.ratings import adjudicate, record_rating
from scoring.services.coding.tallies import counts
from scoring.services.imports import ImportRequest, OnConflict, import_responses, remove_batch
from scoring.services.imports.staging import loading
from scoring.services.imports.uploads.keeping import discard_old_files
from scoring.services.learning.cascades import resources
from scoring.services.verdicts.closing import close_batch
from scoring.tables.problems import BadRows
from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.writing.formats import write_table
from tests.builders import lease, score
from tests.scoring.tables.files import saved

HEADER = "response_id,item,language,text,code\n"
FIRST = HEADER + "r1,q1,en,heat,1\nr2,q1,en,cold,0\nr3,q1,en,warmth,\nr4,q1,en, ,\n"


@pytest.fixture
def bring(tmp_path, assessment):
    def bring(content=None, items=None, key="trial", progress=lambda *_: None, **options):
        path = saved(tmp_path, content) if content else None
        request = ImportRequest(path, items=items and saved(tmp_path, items, "items.csv"), **options)
        return import_responses(key, request, progress=progress)

    return bring


def stored(*fields):
    return list(Response.objects.order_by("id").values_list(*fields or ("external_id", "text", "code", "source")))


def everything():
    models = (Assessment, Item, Code, Subsample, Batch, Response, Rating, Decision)
    return [list(model.objects.order_by("pk").values()) for model in models]


def test_history_waiting_and_blank_responses_land_in_their_states(bring, assessment):
    result = bring(FIRST)
    assert (result.history, result.to_code, result.blank) == (2, 1, 1)
    assert stored("text", "code", "source", "reason", "wanted", "in_sample") == [
        ("heat", "1", "imported", "", 0, True),
        ("cold", "0", "imported", "", 0, True),
        ("warmth", "", "", "untrained", 1, False),
        (" ", "9", "blank", "", 0, False),
    ]
    decisions = Decision.objects.order_by("response")
    assert list(decisions.values_list("code", "rating__code")) == [("1", "1"), ("0", "0"), ("9", None)]
    assert Item.objects.get().scores() == {"0": 0, "1": 1, "9": None}
    assert (counts(assessment).responses, counts(assessment).deferred) == (4, 1)


def test_the_code_for_a_blank_is_never_a_score_of_the_item(bring):
    bring(HEADER + "r1,q1,en,,\n", items="item,min_score,max_score\nq1,0,10\n")
    assert stored("code") == [("99",)]


def test_the_same_table_twice_adds_nothing_even_without_ids_and_in_another_format(bring, tmp_path):
    bring("item,language,text\nq1,en,yes\nq1,en,yes\n")
    before = everything()
    write_table(tmp_path / "again.xlsx", ["Text", "Item", "Language"], [["yes", "q1", "eng"]] * 2)
    assert import_responses("trial", ImportRequest(tmp_path / "again.xlsx")).unchanged == 2
    assert everything() == before
    assert bring("item,language,text\nq1,en,yes\nq1,en,no\n").added == 2


def test_draws_are_uniform_and_repeat_with_the_file(bring):
    content = "item,language,text\n" + "q1,en,x\n" * 2000
    bring(content)
    bring(content, key="second")
    draws = [draw for (draw,) in stored("draw")]
    assert draws[:2000] == draws[2000:]
    assert 900 < sum(draw < 0.5 for draw in draws[:2000]) < 1100


@pytest.mark.parametrize("key", ["trial", "new"])
def test_a_refusal_and_a_dry_run_change_nothing(bring, key):
    before = everything()
    with pytest.raises(BadRows, match=r"in\.csv, row 6: the item is empty"):
        bring(FIRST + "r5,,en,x,\n", items="item,max_score\nq1,2\n", key=key)
    result = bring(FIRST, items="item,max_score\nq1,2\n", key=key, dry_run=True)
    assert (result.added, result.new_items, result.batch) == (4, 1, None)
    assert everything() == before


@pytest.mark.parametrize("key", ["trial", "new"])
def test_an_import_that_stops_halfway_is_never_seen_and_leaves_nothing(bring, monkeypatch, key):
    def stop(share, message):
        if message == "Stored 4 responses":
            assert (
                Response.objects.filter(external_id__startswith="n").count(),
                Response.objects.visible().count(),
            ) == (4, 4)
            raise KeyboardInterrupt

    bring(FIRST)
    before = everything()
    monkeypatch.setattr(loading, "CHUNK", 2)
    monkeypatch.setattr("scoring.services.turns.LONGEST_TURN", 0)
    with pytest.raises(KeyboardInterrupt):
        bring(HEADER + "".join(f"n{n},q{n % 2},en,x,2\n" for n in range(9)), key=key, progress=stop)
    assert everything() == before


def test_the_next_import_clears_what_a_killed_one_left(bring):
    bring(FIRST)
    Batch.objects.update(state=Batch.State.LOADING)
    assert bring(FIRST).added == 4
    assert (Batch.objects.count(), Response.objects.count(), Rating.objects.count()) == (1, 4, 2)


def test_an_id_twice_in_a_file_is_one_response_or_a_bad_row(bring):
    with pytest.raises(BadRows, match="row 6: response_id 'r1' of item q1 is also in row 2, with another code"):
        bring(FIRST + "r1,q1,en,heat,0\n")
    assert bring(FIRST + "r1,q1,en,heat,1\nr1,q1,de,Hitze,1\n").added == 5


CHANGED = HEADER + "r1,q1,en,heat,0\nr2,q1,en,colder,\nr3,q1,en,warmth,1\nr4,q1,en, ,\nr5,q1,en,new,\n"


def test_another_text_or_code_under_a_stored_id_is_a_conflict(bring):
    bring(FIRST)
    with pytest.raises(BadRows, match="--on-conflict keep") as refusal:
        bring(CHANGED)
    sides = [(problem.row, problem.stored, problem.offered) for problem in refusal.value.problems]
    assert sides == [(2, "1", "0"), (3, "cold", "colder"), (4, "", "1")]
    before = stored()
    assert bring(CHANGED, on_conflict=OnConflict.KEEP).added == 1
    assert stored() == [*before, ("r5", "new", "", "")]


def test_replacing_takes_the_files_side_and_keeps_the_record(bring, assessment):
    bring(FIRST)
    assert bring(CHANGED, on_conflict=OnConflict.REPLACE).replaced == 3
    score(assessment)
    assert stored()[:3] == [
        ("r1", "heat", "0", "imported"),
        ("r2", "colder", "", ""),
        ("r3", "warmth", "1", "imported"),
    ]
    assert list(Decision.objects.filter(response__external_id="r1").values_list("code", flat=True)) == ["1", "0"]
    assert sorted(Rating.objects.filter(withdrawn_at=None).values_list("code", flat=True)) == ["0", "1"]
    assert (counts(assessment).sources["imported"], counts(assessment).deferred) == (2, 2)
    assert bring(CHANGED).unchanged == 5


def test_a_raters_work_and_a_closed_batch_are_never_replaced(bring, rater):
    bring(FIRST)
    record_rating(Response.objects.get(external_id="r3").pk, user=rater, code="0")
    with pytest.raises(BadRows, match=r"row 4: .* a rater has coded it"):
        bring(CHANGED, on_conflict=OnConflict.REPLACE)
    close_batch(Batch.objects.get(), actor=None)
    with pytest.raises(BadRows, match=r"row 2: .* its batch is closed"):
        bring(CHANGED, on_conflict=OnConflict.REPLACE)


def test_a_file_that_uses_ids_again_is_added_whole_and_once(bring):
    bring(FIRST)
    assert bring(CHANGED, on_conflict=OnConflict.ADD).added == 5
    assert [bring(CHANGED, on_conflict=choice).added for choice in OnConflict] == [0, 0, 0, 0]


def test_nor_is_it_added_again_or_taken_for_the_first_owners_of_its_ids(bring, assessment):
    header, keep = "response_id,item,language,text,sex\n", ColumnMap(keep=("sex",))
    second = header + "a,q1,en,yes,m\nb,q1,en,sun,m\n"
    bring(header + "a,q1,en,yes,f\nb,q1,en,no,f\n", mapping=keep)
    bring(second, on_conflict=OnConflict.ADD)
    bring(second)
    assert [subgroups["sex"] for (subgroups,) in stored("subgroups")] == list("ffmm")
    remove_batch(Batch.objects.first(), actor=None)
    assert bring(second).added == 0


@pytest.mark.parametrize("earlier", [FIRST, HEADER + "z,q1,en,z,\n"], ids=["ids taken", "ids free"])
def test_rows_that_are_appended_all_the_same_can_be_sent_again(bring, earlier):
    sent = [bring(rows, batch="live", append=True, on_conflict=OnConflict.ADD) for rows in (earlier, CHANGED, CHANGED)]
    assert [result.added for result in sent[1:]] == [5, 0]


def test_coding_since_an_import_does_not_turn_its_file_into_a_conflict(bring, rater, lead):
    bring(FIRST)
    record_rating(Response.objects.get(external_id="r3").pk, user=rater, code="0")
    adjudicate(Response.objects.get(external_id="r1").pk, user=lead, code="0")
    assert bring(FIRST).unchanged == 4


def test_history_adds_codes_only_until_they_are_declared(bring):
    bring(FIRST)
    bring(HEADER + "r5,q1,en,x,2\n")
    bring(items="item,code,score,label\nq1,0,0,Wrong\nq1,1,1,Half\nq1,2,2,Right\n")
    assert list(Code.objects.values_list("value", "label"))[:3] == [("0", "Wrong"), ("1", "Half"), ("2", "Right")]
    with pytest.raises(BadRows, match=r"code '3' is not one of item q1's codes \(0, 1, 2, 9\)"):
        bring(HEADER + "r6,q1,en,x,3\n")


def test_a_codebook_cannot_rescore_a_closed_batch(bring):
    bring(FIRST)
    close_batch(Batch.objects.get(), actor=None)
    with pytest.raises(OmethiError, match="a closed batch uses that code"):
        bring(items="item,code,score\nq1,0,0\nq1,1,2\n")


def test_nor_a_code_that_was_amended_away_or_that_later_blanks_would_get(bring, coordinator):
    bring(FIRST, items="item,code,score,missing\nq2,0,0,\nq2,1,1,\nq2,9,,omitted\n")
    close_batch(Batch.objects.get(), actor=None)
    amend(Response.objects.filter(code="1"), code="0", reason="Appeal", actor=coordinator)
    with pytest.raises(OmethiError, match="a closed batch uses that code"):
        bring(items="item,code,score\nq1,0,0\nq1,1,2\n")
    zero, _, omitted = Code.objects.filter(item__key="q2")
    merge_code(omitted, into=zero, actor=None)
    with pytest.raises(OmethiError, match="code 0 of item q2 a score, but blank responses"):
        bring(items="item,code,score\nq2,0,1\nq2,1,0\n")


def test_wordings_reach_the_languages_that_they_cover_also_later(bring):
    items = "item,language,domain,question,reference_answer\nq1,,Science,Why?,heat\nq1,de,,Warum?,\n"
    bring(items=items)
    bring(HEADER + "r1,q1,de-AT,x,\nr1,q1,fr,x,\n")
    questions = {subsample.language: subsample.question() for subsample in Subsample.objects.all()}
    assert {tag: question.stem for tag, question in questions.items()} == {
        "de": "Warum?",
        "de-AT": "Warum?",
        "fr": "Why?",
    }
    assert bring(items=items).changed_items == 0


def test_raters_names_and_second_codes_become_ratings(bring):
    bring("item,language,text,score,score_2,rater\nq1,en,a,1,0,Kim\nq1,en,b,0,,\nq1,en,c,,1,\n")
    ratings = Rating.objects.order_by("response_id", "id").values_list(
        "response__text", "code", "purpose", "rater_name"
    )
    assert list(ratings) == [("a", "1", "imported", "Kim"), ("a", "0", "second", ""), ("b", "0", "imported", "")]


def test_only_kept_columns_are_stored_and_people_without_ids_stay_one_person(bring):
    content = "Name,Email,Gender,Q1,Q2\nAnn Lee,ann@example.org,f,a,b\nBo Lee,bo@example.org,m,c,d\n"
    result = bring(content, mapping=ColumnMap(language="en", keep=("gender",), confirm=True))
    people = dict(stored("text", "person_id"))
    assert people["a"] == people["b"] != people["c"] == people["d"]
    assert result.dropped_columns == ["Name", "Email"]
    assert dict(stored("text", "subgroups"))["d"] == {"gender": "m"}
    assert "Lee" not in str(everything())


def test_a_mapping_is_remembered_by_its_header_but_a_language_is_not(bring):
    bring("Frage,Lösung\nq1,a\n", mapping=ColumnMap(columns={"item": "Frage", "text": "Lösung"}, language="de"))
    with pytest.raises(OmethiError, match="--language"):
        bring("Frage,Lösung\nq1,b\n")
    assert "mapping was used again" in bring("Frage,Lösung\nq1,b\n", mapping=ColumnMap(language="de")).warnings[0]


def test_posted_rows_are_checked_like_a_file(assessment):
    rows = [
        {"item": "q1", "language": "en", "text": 5, "code": 1.0},
        {"item": "q1", "language": "en", "text": "\ud800"},
    ]
    with pytest.raises(BadRows, match="posted rows, row 2"):
        import_responses("trial", ImportRequest(rows=rows))
    import_responses("trial", ImportRequest(rows=iter(rows[:1])))
    assert stored("text", "code") == [("5", "1")]


@pytest.mark.matching_only
def test_removing_a_batch_takes_back_what_its_history_taught(bring, assessment):
    wrong = bring(HEADER + "".join(f"h{n},q1,en,heat,1\n" for n in range(3)) + "h,q2,en,x,1\n").batch
    bring(HEADER + "r1,q1,en,heat,\n")
    score(assessment)
    assert stored()[-1] == ("r1", "heat", "1", "flm")
    remove_batch(Batch.objects.get(pk=wrong), actor=None)
    assert counts(assessment).responses == 1
    score(assessment)
    assert stored() == [("r1", "heat", "", "")]
    assert [item.key for item in Item.objects.all()] == ["q1"]
    assert assessment.activities.filter(action="batch.removed").exists()


def test_a_removed_batch_leaves_no_vector_that_an_erasure_could_not_find(bring, assessment):
    def vectors(value):
        return resources().vectors.fetch("space", ["heat", "other"], lambda texts: np.full((len(texts), 1), value))

    bring(FIRST)
    vectors(1)
    remove_batch(Batch.objects.get(), actor=None)
    score(assessment)
    assert vectors(2).tolist() == [[2], [1]]


def test_an_item_outlives_its_batch_once_somebody_has_set_it_up(bring, assessment, rater):
    bring(HEADER + "".join(f"r,{item},en,x,\n" for item in "abcdef"))
    bring(items="item,language,domain,reference_answer\na,,Science,\nb,,,heat\nc,en,,heat\n")
    rater.memberships.get().items.add(Item.objects.get(key="d"))
    Subsample.objects.filter(item__key="e").update(human_only=True)
    remove_batch(Batch.objects.get(), actor=None)
    score(assessment)
    assert [item.key for item in Item.objects.all()] == list("abcde")


def test_a_batch_that_a_rater_holds_or_has_coded_stays(bring, rater):
    bring(FIRST)
    waiting = Response.objects.get(external_id="r3").pk
    lease(waiting, until=timezone.now() + timezone.timedelta(minutes=5))
    with pytest.raises(OmethiError, match="a rater is looking"):
        remove_batch(Batch.objects.get(), actor=None)
    record_rating(waiting, user=rater, code="0")
    with pytest.raises(OmethiError, match="raters have coded"):
        remove_batch(Batch.objects.get(), actor=None)


def test_an_upload_that_nobody_imported_is_deleted_after_a_day(settings):
    old, new = (settings.OMETHI_HOME / "uploads" / "1" / name for name in "ab")
    old.mkdir(parents=True)
    new.mkdir()
    os.utime(old, (0, time.time() - 25 * 3600))
    discard_old_files()
    assert (old.exists(), new.exists()) == (False, True)


def test_the_command_maps_reports_and_removes(assessment, tmp_path, capsys):
    path = saved(tmp_path, "Nr;Aufgabe;Lösung;Punkte\n1;q1;a;1,0\n2;q1;b;5\n3;;c;0\n")
    options = ["-a", "trial", "--language", "de", "--column", "text=Lösung", "code=Punkte", "--missing", "5=invalid"]
    with pytest.raises(CommandError, match="row 4"):
        call_command("import", path, *options, "--problems", tmp_path / "bad.csv")
    assert "the item is empty" in (tmp_path / "bad.csv").read_text("utf-8")
    call_command("import", path, *options, "--item", "q2", "--batch", "May", "--json")
    assert json.loads(capsys.readouterr().out)["history"] == 3
    assert Item.objects.get(key="q1").scores() == {"1": 1, "5": None}
    call_command("remove", "-a", "trial", "--batch", "May")
    assert not Response.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_an_import_stores_the_same_inside_and_outside_a_transaction(bring, monkeypatch):
    monkeypatch.setattr(loading, "CHUNK", 2)
    monkeypatch.setattr("scoring.services.turns.LONGEST_TURN", 0)
    content = (
        "item,language,text,code,source,confidence,rater,sex\n"
        "q1,en,007,00,,,Kim,f\nq2,en,,,,,,\nq1,en,b,1,svm,0.9,,\nq1,de,c,,,,,m\nq1,en,d,1,rater,,,\n"
    )
    bring(content, mapping=ColumnMap(keep=("sex",)))
    with transaction.atomic():
        bring(content, mapping=ColumnMap(keep=("sex",)), key="second")
    rows = stored(
        "text", "code", "source", "confidence", "in_sample", "subgroups", "ratings__rater_name", "draw", "rank"
    )
    assert rows[:5] == rows[5:]
    assert [row[:7] for row in rows[:5]] == [
        ("007", "00", "imported", None, True, {"sex": "f"}, "Kim"),
        ("b", "1", "svm", 0.9, False, None, None),
        ("d", "1", "imported", None, False, None, ""),
        ("", "99", "blank", None, False, None, None),
        ("c", "", "", None, False, {"sex": "m"}, None),
    ]


def test_appended_rows_join_the_open_batch_of_their_name(bring, assessment):
    first = bring(FIRST, batch="live", append=True)
    assert bring(HEADER + "r5,q1,en,x,\n", batch="live", append=True).batch == first.batch
    assert (Batch.objects.count(), counts(assessment).responses) == (1, 5)


def test_a_deliverys_own_omissions_are_not_scored_nine_before_history_arrives(bring):
    bring(HEADER + "r1,q1,en,,9\nr2,q1,en,warm,\n")
    bring(HEADER + "r3,q1,en,heat,1\nr4,q1,en,cold,0\n")
    assert Item.objects.get().scores() == {"0": 0, "1": 1, "9": None}


def test_a_second_batch_continues_a_scale_that_reaches_eight(bring):
    bring(HEADER + "r1,q1,en,a,2\nr2,q1,en,b,8\n", mapping=ColumnMap(missing={"8": None}))
    bring("item,language,text,code\nq1,en,c,9\n", mapping=ColumnMap(confirm=True))
    assert Item.objects.get().scores() == {"2": 2, "8": 8, "9": 9}


def test_a_subgroup_has_one_name_however_the_headers_spell_it(bring):
    for header in ("Gender", "GENDER "):
        bring(f"item,language,text,{header}\nq1,en,{header},f\n", mapping=ColumnMap(keep=("gender",)))
    assert stored("subgroups") == [({"gender": "f"},)] * 2


def test_what_spss_and_r_write_for_an_empty_wide_cell_is_no_omission(bring):
    bring("person_id,Q1,Q1_code,Q2\np1,heat,1, \np2,,NA,cold\n", mapping=ColumnMap(language="en", confirm=True))
    assert sorted(stored("person_id", "text")) == [("p1", "heat"), ("p2", "cold")]


def test_columns_that_may_have_been_meant_as_codes_are_named(bring):
    said = " ".join(bring("item,language,text,mark,score_1\nq1,en,heat,1,1\n").warnings)
    assert "left out: mark" in said
    assert "--column code=score_1" in said


def test_a_longer_scale_never_gives_blank_responses_nine_points(bring):
    bring(FIRST)
    before = everything()
    with pytest.raises(OmethiError, match="code 9 of item q1 a score, but blank responses"):
        bring(items="item,min_score,max_score\nq1,0,10\n")
    assert everything() == before


@pytest.mark.parametrize(
    ("header", "days"),
    [
        ("item,text", ["q1,a\nq1,b\nq1,a\nq2,c\n", "q1,a\nq2,d\nq1,e\nq1,f\n", "q1,b\n"]),
        ("person_id,item,text", ["p2,q1,a\n", "p1,q1,a\n", "p3,q1,b\n"]),
        ("Timestamp,Why?,Who?", ["1,a,b\n2,c,g\n", "3,a,d\n4,e,f\n", "5,a,b\n"]),
    ],
    ids=["long", "with people", "form"],
)
def test_a_growing_file_without_ids_adds_only_its_new_rows(bring, header, days):
    files = [f"{header}\n{''.join(days[:day])}" for day in (1, 2, 3)]
    english = ColumnMap(language="en", confirm=True)
    results = [bring(content, mapping=english) for content in files]
    assert [result.batch_name for result in results] == ["in.csv", "in.csv (2)", "in.csv (3)"]
    assert "repeats the whole of batch" in " ".join(results[1].warnings)
    assert [bring(content, mapping=english).added for content in files] == [0, 0, 0]
    assert sum(result.added for result in results) == bring(files[-1], key="second", mapping=english).added


def test_a_file_with_people_is_known_in_another_order_and_with_a_corrected_code(bring):
    bring("person_id,item,language,text,code\np1,q1,en,a,1\np2,q1,en,b,0\n")
    assert bring("person_id,item,language,text,code\np2,q1,en,b,0\np1,q1,en,a,1\n").unchanged == 2
    with pytest.raises(BadRows, match=r"row 3: .* with another code"):
        bring("person_id,item,language,text,code\np1,q1,en,a,1\np2,q1,en,b,1\n")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (",a,\n,a,\n", ",a,\n,a,\n,b,\n"),
        (",a,\n,b,\n,c,\n", ",c,\n,b,\n,a,\n,d,\n"),
        ("p1,a,\np2,b,\n", "p1,a,\np2,c,\n"),
        ("p1,a,1\np2,b,0\n", "p1,a,\np2,b,\n"),
    ],
    ids=["one common answer", "another order", "ids of a new cycle", "history again without codes"],
)
def test_other_students_same_answers_are_not_taken_for_stored_ones(bring, first, second):
    results = [
        bring(f"person_id,text,code\n{rows}", mapping=ColumnMap(language="en", item="q1")) for rows in (first, second)
    ]
    assert results[1].added == second.count("\n")


def test_an_items_file_says_what_it_left_out_and_takes_an_encoding(assessment, tmp_path):
    items = saved(tmp_path, "item,question,max\nq1,да,2\n", "items.csv", "koi8-r")
    result = import_responses("trial", ImportRequest(items=items, mapping=ColumnMap(encoding="koi8-r")))
    assert (Item.objects.get().stem, result.warnings) == ("да", ["These columns of items.csv were left out: max."])


def merge(old, new, **meaning):
    item = Item.objects.get()
    merge_code(item.codes.get(value=old), into=add_code(item, value=new, actor=None, **meaning), actor=None)


@pytest.mark.parametrize("closed", [False, True])
def test_later_files_and_blanks_get_the_value_that_a_code_was_merged_into(bring, closed):
    bring(FIRST)
    if closed:
        close_batch(Batch.objects.get(), actor=None)
    merge("1", "21", score=1)
    merge("9", "99", missing="omitted")
    assert bring(FIRST).unchanged == bring(FIRST.replace("heat,1", "heat,21")).unchanged == 4
    bring("item,language,text,code,score_2\nq1,en,sun,1,1\nq1,en,,,\nq1,en,,9,\n")
    assert stored("code", "excluded", "in_sample")[4:6] == [("21", False, True), ("99", False, False)]
    assert stored("code")[6] == ("99",)
    assert set(Rating.objects.filter(response__text="sun").values_list("code", flat=True)) == {"21"}


def test_a_merge_while_a_file_loads_leaves_no_old_code_behind(bring):
    bring(FIRST)
    with pytest.raises(OmethiError, match="A code was merged"), transaction.atomic():
        bring(HEADER + "r9,q1,en,sun,1\n", progress=lambda _, said: "Stored" in said and merge("1", "21", score=1))


@pytest.mark.matching_only
def test_removing_a_batch_removes_the_codes_that_only_it_brought(bring, assessment):
    bring(FIRST)
    second = bring(HEADER + "".join(f"s{n},q1,en,warmth,3\n" for n in range(3)) + "s,q1,en,x,2\nt,q1,en,y,1\n").batch
    third = bring(HEADER + "u,q1,en,z,2\n").batch
    score(assessment)
    assert stored()[2] == ("r3", "warmth", "3", "flm")
    remove_batch(Batch.objects.get(pk=second), actor=None)
    assert (list(Item.objects.get().scores()), stored()[2]) == (["0", "1", "2", "9"], ("r3", "warmth", "", ""))
    remove_batch(Batch.objects.get(pk=third), actor=None)
    assert list(Item.objects.get().scores()) == ["0", "1", "9"]
    bring(items="item,code,score\nq1,0,0\n")
    remove_batch(Batch.objects.first(), actor=None)
    assert list(Item.objects.get().scores()) == ["0"]
