import pytest

from scoring.models import Job
from scoring.services.exports import LAYOUTS, ExportRequest, start_export
from scoring.services.jobs.runner import run_pending
from tests.builders import add_responses


@pytest.fixture
def batch(client, assessment, coordinator):
    client.force_login(coordinator)
    add_responses(assessment, [("old", "1")])
    return add_responses(assessment, [("new", ""), ("", "")])


def downloaded(client, layout, **posted):
    client.post(f"/a/trial/exports/?layout={layout}", posted)
    run_pending()
    job = Job.objects.filter(kind="export").first()
    assert job.state == "done", job.error
    return (job.folder / job.result["file"]).read_bytes()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_exported_in_every_format_that_its_form_offers(client, batch, layout):
    choices = client.get(f"/a/trial/exports/?layout={layout}").context["form"].fields["extension"].choices
    for extension, _ in choices:
        assert downloaded(client, layout, extension=extension, history="on") or (layout, extension) == (
            "changes",
            "jsonl",
        )
    assert "Download" in client.get("/a/trial/exports/").text


def test_the_forms_choices_reach_the_file(client, batch):
    assert "still wait for a code: 1" in client.get("/a/trial/exports/").text
    assert downloaded(client, "scores", extension="csv", zero="omitted").split()[1:] == [b"p2-0,NA", b"p2-1,0"]
    assert downloaded(client, "scores", extension="csv", history="on").split()[1:] == [
        b"p1-0,1",
        b"p2-0,NA",
        b"p2-1,NA",
    ]
    assert b"old" not in downloaded(client, "long", extension="csv", history="on", batches=f"#{batch.pk}")


def test_the_state_at_closing_has_a_name_of_its_own(assessment, batch):
    jobs = [
        start_export(assessment, ExportRequest(layout="scores", state=state), extension="csv", actor=None)
        for state in ("amended", "closing")
    ]
    assert [job.params["file"] for job in jobs] == ["trial-scores.csv", "trial-scores-at-closing.csv"]
