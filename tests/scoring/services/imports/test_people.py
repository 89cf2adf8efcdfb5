"""Student variables arrive at any time."""

import json
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from scoring.models import Job, Response, Spelling
from scoring.services.erasure import erase_person
from scoring.services.figures.fairness import comparisons
from scoring.services.imports.people import remove_variables
from scoring.services.jobs.runner import run_pending
from scoring.services.verdicts.closing import close_batch
from tests.builders import add_responses, score
from tests.raters.leads.centre import words
from tests.scoring.services.verdicts.analyst import exported
from tests.scoring.tables.files import saved

pytestmark = pytest.mark.matching_only

RESPONSES = "response_id,person_id,item,language,text,sex\na,1,q1,en,heat,f\nb,2,q1,en,cold,m\nc,3,q1,en,wet,\n"
PEOPLE = "Student ID;Name;Gender;W_FSTUWT\n1.0;Ann;f;2,5\n2;Bo;m;1\n9;Cy;m;1\n"


@pytest.fixture
def run(assessment, tmp_path):
    def run(*arguments):
        out = StringIO()
        call_command("import", "-a", "trial", "--json", *map(str, arguments), stdout=out, stderr=StringIO())
        return json.loads(out.getvalue())

    run(saved(tmp_path, RESPONSES, "first.csv"))
    close_batch(assessment.batches.get(), actor=None)
    return run


def test_people_join_a_closed_batch_and_the_report_says_who_did_not_match(assessment, run, tmp_path):
    people = saved(tmp_path, PEOPLE, "people.csv")
    assert run("--people", people, "--dry-run")["changed"] == 2
    found = run("--people", people)
    assert (found["matched"], found["changed"], found["unmatched"], found["not_in_file"]) == (2, 2, ["9"], ["3"])
    assert run("--people", people)["changed"] == 0
    run("--people", saved(tmp_path, "person_id,gender,W\n2,x,\n"), "--column", "weight=W")
    rows = exported(assessment, tmp_path)
    assert [(row["Gender"], row["sampling_weight"]) for row in rows] == [("f", 2.5), ("x", 1), ("", None)]
    assert "Name" not in rows[0]
    matrix = exported(assessment, tmp_path, "codes", keep=("sampling_weight",))
    assert [row["sampling_weight"] for row in matrix] == [2.5, 1, None]


def test_a_file_joins_only_the_batch_that_is_named(run, tmp_path):
    run(saved(tmp_path, "response_id,person_id,item,language,text\nz,1,q2,en,sun\n"), "--batch", "second")
    run("--people", saved(tmp_path, PEOPLE), "--batch", "second")
    assert list(Response.objects.exclude(sampling_weight=None).values_list("external_id", flat=True)) == ["z"]


def test_an_archives_history_is_joined_only_if_it_is_named(assessment, run, tmp_path, client, coordinator):
    assessment.batches.update(mapping={"archived": True})
    run(saved(tmp_path, "response_id,person_id,item,language,text\nz,1,q2,en,sun\n"), "--batch", "second")
    people = saved(tmp_path, PEOPLE)
    assert run("--people", people)["batches"] == ["second"]
    client.force_login(coordinator)
    upload = SimpleUploadedFile("people.csv", PEOPLE.encode())
    page = client.post("/a/trial/imports/", {"people": upload}, follow=True)
    history, second = assessment.batches.values_list("pk", flat=True)
    assert page.context["form"].initial["batches"] == [second]
    client.post(page.request["PATH_INFO"], {"person_id": "Student ID", "keep": "Gender", "batches": [history, second]})
    run_pending()
    assert Job.objects.filter(kind="import").first().result["warnings"] == [
        "Ids that are in more than one batch: 1. If they are other students there, "
        "join each batch's own file to it alone."
    ]


def test_variables_that_were_joined_to_the_wrong_batch_can_be_removed(assessment, run, tmp_path, client, coordinator):
    run(saved(tmp_path, "response_id,person_id,item,language,text\nz,1,q2,en,sun\n"), "--batch", "second")
    run("--people", saved(tmp_path, "person_id,gender,region,weight\n1,f,north,2\n"))
    first, second = assessment.batches.all()
    client.force_login(coordinator)
    url = "/a/trial/imports/people/remove/"
    assert "Choose a subgroup or a weight" in client.post(url, {"batches": first.pk}).text
    client.post(url, {"batches": first.pk, "subgroups": "gender", "weight": "on"})
    stored = Response.objects.filter(person_id="1").order_by("pk").values_list("subgroups", "sampling_weight")
    assert list(stored) == [({"region": "north"}, None), ({"gender": "f", "region": "north"}, 2)]
    assert [batch.weighted for batch in assessment.batches.all()] == [False, True]
    client.post(url, {"batches": [first.pk, second.pk], "subgroups": ["gender", "region"]})
    assert list(stored.all()) == [(None, None), (None, 2)]
    assert not {"gender", "region"} & exported(assessment, tmp_path)[0].keys()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("person_id,weight\n1,2\n2,-1\n", "row 3: the weight"),
        ("person_id;weight\n1;950.5\n2;1,200\n", "thousands"),
        ("person_id;weight\n1;950\n2;1,200\n", "row 3: the weight 1,200 may have"),
        ("person_id,sex\n1,f\n1,m\n", "also in row 2"),
        ("person_id,sex\n001,f\n", "leading zeros"),
        ("who,sex\n1,f\n", "no column person_id"),
    ],
)
def test_a_bad_file_names_its_cause_and_changes_nothing(run, tmp_path, content, cause):
    with pytest.raises(CommandError, match=cause):
        run("--people", saved(tmp_path, content))
    assert set(Response.objects.values_list("subgroups", "sampling_weight")) == {(None, None)}


def test_importing_the_responses_again_with_keep_stores_the_subgroup(assessment, run, tmp_path):
    for described in (2, 0):
        found = run(tmp_path / "first.csv", "--keep", "sex")
        assert (found["added"], found["described"]) == (0, described)
    assert [row["sex"] for row in exported(assessment, tmp_path)] == ["f", "m", ""]


def test_a_removed_subgroup_does_not_come_back_with_the_next_delivery(assessment, run, tmp_path):
    run(saved(tmp_path, RESPONSES + "d,4,q1,en,sun,f\n"), "--keep", "SEX")
    remove_variables(assessment, list(assessment.batches.all()), ["SEX"], weight=False, actor=None)
    run(saved(tmp_path, RESPONSES + "e,5,q1,en,dry,f\n"))
    assert not Response.objects.filter(subgroups__isnull=False).exists()


def test_in_the_browser_no_job_keeps_an_id(assessment, run, coordinator, client):
    client.force_login(coordinator)
    page = client.post("/a/trial/imports/", {"people": SimpleUploadedFile("p.csv", PEOPLE.encode())}, follow=True)
    result = client.post(page.request["PATH_INFO"], page.context["form"].initial).url
    Job.objects.exclude(kind="import").delete()
    score(assessment)
    assert "Matched 2" in words(client.get(result))
    job = Job.objects.get()
    assert (job.result["unmatched"], job.result["not_in_file"]) == (1, 1)
    assert job.file.read_text("utf-8-sig").splitlines()[1:] == ["9,has no response", "3,is not in the file"]


def test_a_stray_value_hides_nobody_and_can_count_as_another(assessment, coordinator, client, tmp_path):
    for gender, size in {"girl": 60, "boy": 70, "Girl!": 1}.items():
        batch = add_responses(assessment, [("heat", "")] * size)
        batch.responses.update(subgroups={"gender": gender})

    def sizes():
        return {group.name: group.machine_share.n for group in comparisons(assessment)[1].groups}

    assert sizes() == {"boy": 70, "girl": 60}
    client.force_login(coordinator)
    url = "/a/trial/fairness/spellings/?column=gender"
    client.post(url, {"value": "Girl!", "counts_as": "girl"})
    assert "itself counts as" in words(client.post(url, {"value": "girl", "counts_as": "boy"}))
    assert sizes() == {"boy": 70, "girl": 61}
    assert {row["gender"] for row in exported(assessment, tmp_path)} == {"boy", "girl"}
    erase_person(assessment, person_id=batch.responses.get().person_id, actor=None)
    assert not Spelling.objects.exists()
