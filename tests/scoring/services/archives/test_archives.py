"""Carrying an assessment to the next cycle."""

import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scoring.cascade.classifiers.fine_tuning import held_out
from scoring.errors import OmethiError
from scoring.models import Assessment, Item, Response, Subsample
from scoring.services.archives import open_archive, write_archive
from scoring.services.assessments.codes import add_code, merge_code
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings
from scoring.services.exports import ExportRequest, export
from scoring.services.imports import ImportRequest, import_responses
from scoring.services.jobs.runner import run_pending
from scoring.services.learning.cascades import examples_of, untrained_of
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.invariants import assert_consistent

HISTORY = [(f"{text} {n}", code) for n in range(60) for text, code in (("the water evaporates", "1"), ("zzz", "0"))]
NEW = [(f"{text} {n}", "") for n in range(100, 110) for text in ("the water evaporates", "zzz")]


@pytest.fixture
def archive(assessment, rater, tmp_path):
    add_responses(assessment, [("=sun \n", "1")] * 3 + [("=sun \n", ""), ("moon", ""), ("stars", "")])
    Item.objects.update(stem="Why?", guide="**Full credit** for the sun.")
    score(assessment)
    ratings.record_rating(Response.objects.get(text="moon").pk, user=rater, code="0")
    write_archive(assessment, tmp_path / "cycle.zip")
    return tmp_path / "cycle.zip"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in change(parts).items():
            archive.writestr(name, content)
    return path


def test_only_human_codes_travel_and_each_keeps_how_it_was_sampled(archive):
    open_archive(archive, "next")
    subsample = Subsample.objects.get(item__assessment__key="next")
    carried = [(e.answer.text, e.code, e.representative) for e in examples_of(subsample)]
    assert carried == [("=sun \n", "1", True)] * 3 + [("moon", "0", False)]
    assert subsample.responses.count() == 4
    assert (subsample.item.guide, subsample.item.scores()) == ("**Full credit** for the sun.", {"0": 0, "1": 1, "2": 2})
    assert subsample.item.assessment.policy == Assessment.objects.get(key="trial").policy
    assert_consistent()


@pytest.mark.matching_only
def test_another_site_gives_the_same_codes_without_training(assessment, tiny_models, settings, tmp_path):
    configure(assessment, actor=None, components=["flm", "transformer", "svm"])
    add_responses(assessment, HISTORY)
    batch = add_responses(assessment, NEW)
    score(assessment)
    before = Subsample.objects.get()
    write_archive(assessment, tmp_path / "cycle.zip")

    settings.OMETHI_HOME = tmp_path
    open_archive(tmp_path / "cycle.zip", "next")
    following = Assessment.objects.get(key="next")
    again = add_responses(following, NEW)
    score(following)
    codes = [list(b.responses.order_by("pk").values_list("code", "source")) for b in (batch, again)]
    assert codes[0] == codes[1]
    assert any(code for code, _ in codes[1])
    after = Subsample.objects.get(item__assessment=following)
    assert [version.manifest for version in after.versions.all()] == [before.live_version.manifest]
    unseen = [held_out(one.transformer_part, examples_of(one)) for one in (before, after)]
    assert unseen[0] == unseen[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda parts: {"notes.txt": b"hello"}, "no Omethi archive"),
        (lambda parts: parts | {"contents.json": json.dumps({"format": 99})}, "later release"),
        (lambda parts: parts | {"history.jsonl": parts["history.jsonl"].replace(b'"0"', b'"7x"')}, "7x"),
        (lambda parts: parts | {"contents.json": parts["contents.json"].replace(b'"codes"', b'"x"')}, "damaged"),
    ],
)
def test_a_bad_archive_creates_nothing(archive, change, cause):
    with pytest.raises(OmethiError, match=cause):
        open_archive(rewritten(archive, change), "next")
    assert [assessment.key for assessment in Assessment.objects.all()] == ["trial"]


def test_a_taken_key_is_refused(archive):
    with pytest.raises(OmethiError, match="exists already"):
        open_archive(archive, "trial")


def test_a_coordinator_does_both_in_the_browser(archive, assessment, client, coordinator):
    client.force_login(coordinator)
    client.post("/a/trial/archive/")
    run_pending()
    file = SimpleUploadedFile("cycle.zip", assessment.jobs.get(kind="archive").file.read_bytes())
    client.post("/unarchive/", {"file": file, "key": "next", "name": "Next cycle"})
    run_pending()
    assert "/a/next/" in client.get("/unarchive/").text
    assert Assessment.objects.get(name="Next cycle").members.get().user == coordinator


def evidence(key):
    subsample = Subsample.objects.get(item__assessment__key=key)
    trained = [(e.answer.text, e.code, e.evidence_code, e.representative) for e in examples_of(subsample)]
    return trained, [(e.answer.text, e.code) for e in untrained_of(subsample)]


@pytest.fixture
def reviewed(assessment, lead):
    """Closed history in which a lead has ruled on one response, set one aside, and renamed a code."""
    batch = add_responses(assessment, [("sun", "1"), ("moon", "1"), ("stars", "0"), ("rain", "0")])
    ratings.adjudicate(Response.objects.get(text="moon").pk, user=lead, code="0")
    exclude_history(Response.objects.filter(text="stars"), actor=None, summary="Doubtful", picked=True)
    close_batch(batch, actor=None)
    item = Item.objects.get()
    merge_code(item.codes.get(value="1"), into=add_code(item, value="21", score=1, actor=None), actor=None)
    score(assessment)
    return assessment


def test_history_is_the_same_evidence_in_each_later_cycle_under_its_new_codes(reviewed, tmp_path):
    for key, following in (("trial", "next"), ("next", "last")):
        write_archive(Assessment.objects.get(key=key), tmp_path / "cycle.zip")
        open_archive(tmp_path / "cycle.zip", following)
    trained = [("sun", "21", "21", True), ("moon", "0", "21", True), ("rain", "0", "0", True)]
    assert evidence("trial") == evidence("next") == evidence("last") == (trained, [("stars", "0")])
    import_responses("last", ImportRequest(rows=[{"item": "q1", "language": "en", "text": "late", "code": "1"}]))
    assert Response.objects.get(text="late").code == "21"
    assert_consistent()


def test_an_archive_of_format_1_with_a_merged_code_brings_no_evidence(reviewed, tmp_path):
    write_archive(reviewed, tmp_path / "cycle.zip")
    older = {"contents.json": lambda part: part.replace(b'"format": 2', b'"format": 1')}
    path = rewritten(tmp_path / "cycle.zip", lambda parts: {n: older.get(n, bytes)(p) for n, p in parts.items()})
    open_archive(path, "next")
    assert [sampled for *_, sampled in evidence("next")[0]] == [False] * 3


def test_a_long_export_with_a_ruling_in_its_sample_is_no_evidence_elsewhere(reviewed, tmp_path):
    export(reviewed, tmp_path / "long.csv", ExportRequest())
    result = import_responses("next", ImportRequest(tmp_path / "long.csv"))
    assert "is no evidence" in " ".join(result.warnings)
    landed = Response.objects.filter(batch__assessment__key="next").values_list("in_sample", "subgroups")
    assert list(landed) == [(False, None)] * 4


def test_a_paused_version_stays_behind(archive, assessment):
    Subsample.objects.update(paused=True)
    assert write_archive(assessment, archive)["versions"] == 0


def test_history_without_any_credit_keeps_its_codes(assessment, tmp_path):
    add_responses(assessment, [("magic", "0"), ("a dog", "0")])
    write_archive(assessment, tmp_path / "cycle.zip")
    open_archive(tmp_path / "cycle.zip", "next")
    assert Response.objects.voting().filter(batch__assessment__key="next").count() == 2
