"""Rows that come twice, and students who only write the same."""

import random
from importlib import import_module
from pkgutil import iter_modules
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from scoring import migrations
from scoring.models import Batch, Response, Subsample
from scoring.services.archives import open_archive, write_archive
from scoring.services.imports import ImportRequest, OnConflict, import_responses, remove_batch
from scoring.tables.problems import BadRows
from scoring.tables.questions import Unanswered
from scoring.tables.reading.mapping import ColumnMap
from tests.builders import add_responses, score
from tests.invariants import assert_consistent

WORDS = ["sun", "heat", "water", "rises", "air", "wind", "dries", "cloud", "ground", "soaks", "warm", "steam"]


def students(seed, size=300, prefix="p"):
    """Short answers: a few are very common, a third are rare, and some are blank."""
    chance = random.Random(seed)
    texts = [
        " ".join(chance.choices(WORDS, range(12, 0, -1), k=chance.choice([0, 1, 1, 1, 2, 4]))) for _ in range(size)
    ]
    return [
        {"person_id": f"{prefix}{n}", "item": "q1", "text": text, "code": chance.choice("01") if text else ""}
        for n, text in enumerate(texts)
    ]


def changed(rows, **columns):
    return [row | {name: change(n, row[name]) for name, change in columns.items()} for n, row in enumerate(rows)]


def nameless(rows):
    return changed(rows, person_id=lambda *_: "")


def renamed(rows):
    return changed(rows, person_id=lambda n, _: f"other{n}")


def edited(rows):
    return changed(rows, text=lambda n, text: f"{text}s" if n % 10 == 0 and len(text) > 3 else text)


def shuffled(rows):
    return random.Random(1).sample(rows, len(rows))


def bring(rows, key="trial", confirm=False, **options):
    request = ImportRequest(rows=rows, mapping=ColumnMap(language="en", confirm=confirm), **options)
    return import_responses(key, request)


def votes():
    return Response.objects.voting().count()


FIRST = students(1)
WRITTEN = sum(bool(row["text"]) for row in FIRST)
COPIES = {
    "edited": (edited(FIRST), 0),
    "saved again": (shuffled(changed(FIRST, text=lambda _, text: f" {text.upper()}  ".replace(" ", "  "))), 0),
    "a part": (shuffled(edited(FIRST))[:150], 0),
    "with more": (shuffled(edited(FIRST) + students(2, 200, "new")), 200),
}


@pytest.mark.parametrize("ids", [list, nameless, renamed])
@pytest.mark.parametrize("copy", COPIES)
def test_a_repeat_asks_and_is_taken_once(assessment, copy, ids):
    rows, new = COPIES[copy]
    bring(FIRST, batch="first")
    with pytest.raises(Unanswered, match=r"(?s)largely repeats batch “first”.*--on-conflict add"):
        bring(ids(rows))
    assert Response.objects.count() == 300
    # Without people, an edited common answer may pass for a new student's.
    assert new <= bring(ids(rows), confirm=True).added <= new * 1.01
    assert bring(ids(rows), confirm=True).added == 0


@pytest.mark.parametrize("ids", [list, nameless, renamed])
def test_copies_that_are_added_all_the_same_teach_only_once_their_originals_are_removed(assessment, ids):
    bring(FIRST)
    assert bring(ids(edited(FIRST)), on_conflict=OnConflict.ADD).added == 300
    assert votes() == Response.objects.filter(in_sample=True).count() == WRITTEN
    remove_batch(Batch.objects.first(), actor=None)
    score(assessment)
    assert votes() == Response.objects.filter(in_sample=True, copy_of="").count() == WRITTEN
    assert_consistent()


def test_a_copys_copy_follows_it_to_its_original(assessment):
    uncoded = changed(FIRST, code=lambda *_: "")
    for rows in (uncoded, shuffled(uncoded), FIRST):
        bring(rows, on_conflict=OnConflict.ADD)
    first, second, coded = Batch.objects.all()
    remove_batch(first, actor=None)
    assert second.responses.exclude(copy_of="").filter(excluded=True).count() == WRITTEN
    anchor = second.responses.filter(excluded=True).first()
    second.responses.filter(pk=anchor.pk).update(never_teaches=True)
    remove_batch(coded, actor=None)
    assert list(second.responses.filter(excluded=True)) == [anchor]


@pytest.mark.parametrize("ids", [list, nameless, renamed])
def test_a_table_pasted_twice_asks_and_is_taken_once(assessment, ids):
    rows = FIRST + ids(edited(FIRST))
    with pytest.raises(Unanswered, match="stand in the file more than once"):
        bring(rows)
    assert 300 <= bring(rows, confirm=True).added <= 315
    bring(rows, key="second", on_conflict=OnConflict.ADD)
    assert WRITTEN <= Response.objects.voting().filter(batch__assessment__key="second").count() <= WRITTEN + 15


def test_two_raters_rows_for_each_response_give_it_one_vote(assessment):
    second = changed(FIRST, code=lambda n, code: code and str(n % 2))
    assert (bring(FIRST + second).added, votes()) == (600, WRITTEN)


@pytest.mark.parametrize("ids", [list, nameless, renamed])
def test_new_cycles_of_short_answers_are_no_repeats_though_their_ids_start_again(assessment, ids):
    for seed in range(4):
        assert bring(ids(students(seed))).added == 300
    assert Response.objects.exclude(copy_of="").count() <= 2


def test_a_retest_is_added_and_only_unchanged_answers_are_copies(assessment):
    bring(FIRST)
    retest = [old if n % 5 < 3 else new for n, (old, new) in enumerate(zip(FIRST, students(2), strict=True))]
    assert bring(retest).added == 300
    unchanged = sum(old["text"] == new["text"] != "" for old, new in zip(FIRST, retest, strict=True))
    assert Response.objects.filter(excluded=True, in_sample=False).count() == unchanged


def test_a_few_rows_that_come_again_are_copies_and_the_coded_one_teaches(assessment):
    again = [row for row in FIRST if row["text"]][:3]
    bring([again[0] | {"code": ""}, *again[1:], *students(3, prefix="old")])
    bring(again + students(2, prefix="new"))
    copies = Response.objects.filter(excluded=True).order_by("pk").values_list("person_id", "imported")
    assert list(copies) == [(row["person_id"], bool(n)) for n, row in enumerate(again)]
    assert_consistent()


def test_a_repeated_row_with_a_new_code_is_a_conflict_and_never_lost(assessment):
    bring(changed(FIRST, code=lambda *_: ""))
    with pytest.raises(BadRows, match="without a human code"):
        bring(edited(FIRST), confirm=True)
    assert bring(edited(FIRST), confirm=True, on_conflict=OnConflict.REPLACE).added == 0
    assert votes() == WRITTEN


def test_history_from_an_archive_is_known_when_its_file_comes_again(assessment, tmp_path):
    bring(nameless(FIRST))
    write_archive(assessment, tmp_path / "cycle.zip")
    open_archive(tmp_path / "cycle.zip", "next")
    with pytest.raises(Unanswered, match="History from Trial"):
        bring(nameless(FIRST), key="next")


def test_a_small_class_is_known_by_all_its_items_together(assessment):
    rows = [row | {"item": f"q{n // 6}", "person_id": f"p{n % 6}"} for n, row in enumerate(students(1, 120))]
    bring(rows)
    with pytest.raises(Unanswered):
        bring(renamed(shuffled(rows)))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="it counts SQLite's steps")
def test_posting_one_response_costs_the_same_in_a_large_subsample(assessment):
    steps = []

    def post(person):
        steps.append(0)
        connection.connection.set_progress_handler(lambda: steps.append(steps.pop() + 1), 10)
        bring([{"response_id": person, "person_id": person, "item": "q1", "text": "x"}], batch="live", append=True)
        connection.connection.set_progress_handler(None, 0)

    for seed, size in enumerate((100, 5000)):
        bring(students(seed, size, f"{seed}-"), batch="live", append=True)
        post(f"late{seed}")
    assert steps[1] < 1.2 * steps[0]


def test_the_upgrade_marks_history_that_an_earlier_release_took_twice(assessment):
    for rows in (FIRST, edited(FIRST), students(2)):
        add_responses(assessment, [(row["text"], row["code"]) for row in rows])
    score(assessment)
    [name] = [name for _, name, _ in iter_modules(migrations.__path__) if name.endswith("mark_stored_copies")]
    import_module(f"scoring.migrations.{name}").queue_jobs(apps, SimpleNamespace(connection=connection))
    score(assessment)
    copies = Response.objects.filter(excluded=True, in_sample=False).exclude(copy_of="")
    assert set(copies.values_list("batch__name", flat=True)) == {"batch 2"}
    assert copies.count() == WRITTEN
    assert Subsample.objects.get().live_version.trained_on == votes()


def test_a_retest_in_which_all_write_nearly_the_same_is_no_repeat(assessment):
    chance, spellings = random.Random(0), ["constitution", "the constitution", "constitutoin", "constituton"]
    first = changed(FIRST, text=lambda *_: chance.choice(spellings))
    bring(first, confirm=True)
    assert bring(changed(first, text=lambda n, text: text if n % 2 else chance.choice(spellings))).added == 300
