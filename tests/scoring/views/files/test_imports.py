import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scoring.models import Batch, Code, Job, Response
from scoring.services.jobs.runner import run_pending
from tests.builders import PASSWORD, add_responses
from tests.scoring.tables.files import saved

LONG = "response_id,item,language,text,code\nr1,q1,en,<b>heat</b>,1\nr2,q1,en,cold,\n"


@pytest.fixture
def upload(client, coordinator):
    client.force_login(coordinator)

    def upload(content, name="in.csv", part="responses"):
        return client.post("/a/trial/imports/", {part: SimpleUploadedFile(name, content.encode())}).url

    return upload


def finish(client, url, **posted):
    page = client.post(url, posted).url
    run_pending()
    return page, client.get(page).text


def test_a_check_changes_nothing_and_the_import_after_it_deletes_the_upload(client, upload, settings):
    url = upload(LONG)
    assert "&lt;b&gt;heat" in client.get(url).text
    page, text = finish(client, url, action="check")
    assert "The file can be imported" in text
    assert not Batch.objects.exists()
    finish(client, page)
    assert Response.objects.count() == 2
    assert not list(settings.OMETHI_HOME.glob("uploads/*/*"))
    assert client.get(url).url == "/a/trial/imports/"


def test_bad_rows_can_be_downloaded_and_conflicts_resolved(client, upload):
    finish(client, upload(LONG), action="import")
    url = upload(LONG.replace("cold", "=colder"))
    page, text = finish(client, url, action="import")
    assert "Conflicts with stored responses: 1" in text
    assert client.get(url + "bad-rows.csv").text.splitlines()[1].endswith("true,cold,'=colder")
    finish(client, page, on_conflict="replace")
    assert Response.objects.get(external_id="r2").text == "=colder"


@pytest.mark.parametrize(
    ("name", "part", "content", "cause"),
    [
        ("in.pdf", "responses", "%PDF", ".pdf files cannot be read"),
        ("in.csv", "responses", "item,text\nq1,a\n", "has no column called language"),
        ("in.csv", "items", "question\nWhy?\n", "needs a column called item"),
    ],
)
def test_a_file_that_cannot_be_read_is_explained_and_starts_no_job(client, upload, name, part, content, cause):
    text = client.post(upload(content, name, part), {"action": "import"}).text
    assert cause in text
    assert "(--" not in text
    assert not Job.objects.exists()


def test_only_the_assessments_coordinators_reach_its_files(client, upload, assessment, lead, outsider):
    url, batch = upload(LONG), add_responses(assessment, [("a", "")])
    urls = ["/a/trial/imports/", "/a/trial/exports/", url, f"/a/trial/batches/{batch.pk}/remove/"]
    for user, status in ((lead, 403), (outsider, 404)):
        client.force_login(user)
        assert [client.post(url).status_code for url in urls] == [status] * 4
    assert client.get(url.replace("trial", "other")).url == "/a/other/imports/"
    assert client.post(urls[3].replace("trial", "other")).status_code == 404


def test_a_batch_is_removed_from_the_list(client, upload, assessment):
    batch = add_responses(assessment, [("a", "")])
    assert batch.name in client.get("/a/trial/imports/").text
    assert "No batches yet" in client.post(f"/a/trial/batches/{batch.pk}/remove/", follow=True).text


def test_a_wide_table_is_mapped_in_the_browser_and_the_mapping_is_remembered(
    browser_page, live_server, coordinator, tmp_path
):
    page, header = browser_page, "Email,student_id,gender,R1,R1_code,R2\n"

    def send(rows):
        page.goto(f"{live_server.url}/a/trial/imports/")
        page.set_input_files("#responses", saved(tmp_path, header + rows))
        page.click("text=Upload and preview")
        page.fill("#language", "de")
        page.press("#language", "Tab")
        page.wait_for_selector("#outcome table")

    page.goto(f"{live_server.url}/login/")
    page.fill("[name=username]", "coordinator")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda url: "login" not in url)
    send("a@example.org,s1,f,warm,1,\nb@example.org,s2,m,?,9,kalt\n")
    page.select_option("[name='reply:empty']", "omitted")
    page.wait_for_selector("text=Responses in the file: 4")
    page.select_option("[name='reply:code:9:omitted']", "invalid")
    page.select_option("#use-2", "keep")
    page.fill("#item-3", "SCI01")
    page.fill("#item-4", "SCI01")
    page.fill("#item-5", "")
    page.wait_for_selector("#outcome td:has-text('SCI01')")
    page.keyboard.type("SCI02", delay=30)
    assert page.input_value("#item-5") == "SCI02"
    page.click("button[value=import]")
    page.wait_for_selector("h1:has-text('Importing')")
    run_pending()
    page.wait_for_selector("h1:has-text('Imported')")
    assert Response.objects.get(text="kalt").subgroups == {"gender": "m"}
    assert Code.objects.get(item__key="SCI01", value="9").missing == "invalid"
    send("c@example.org,s3,f,heiß,1,\n")
    assert (page.input_value("#use-2"), page.input_value("#item-5")) == ("keep", "SCI02")


def replies_on(text):
    """What the page's form sends for its questions."""
    chosen = re.findall(
        r'name="(reply:[^"]+)"(?: value="([^"]*)"|>.*?<option value="([^"]*)" selected)', text, re.DOTALL
    )
    return {html.unescape(name): hidden or selected for name, hidden, selected in chosen}


def test_nothing_is_imported_on_a_proposal_that_the_page_has_not_shown(client, upload):
    url = upload(LONG + "r3,q1,en,lol,8\n")
    text = client.post(url, {"action": "import"}).text
    assert "there is more to confirm" in text
    assert "row 4: lol" in text
    assert not Job.objects.exists()
    finish(client, url, action="import", **replies_on(text))
    assert Code.objects.get(value="8").missing == "invalid"


def test_a_question_that_only_the_whole_file_raises_is_confirmed_on_the_imports_page(client, upload, monkeypatch):
    monkeypatch.setattr("scoring.services.imports.uploads.preview._CELLS", 5)
    rows = "".join(f"x{n},q1,en,a,1\n" for n in range(20))
    page, text = finish(client, upload(LONG + rows + "r3,q1,en,private,-1\n"), action="import")
    assert "private" in text
    assert not Batch.objects.exists()
    assert "private" not in str(list(Job.objects.values()))
    finish(client, page, **replies_on(text))
    assert Response.objects.get(text="private").code == ""


def test_the_preview_warns_when_responses_to_be_coded_name_no_person(client, upload):
    assert "No column is used as the person id" in client.get(upload(LONG)).text
    assert "No column is used" not in client.get(upload(LONG.replace("response_id", "person_id"))).text


def test_a_page_names_no_flag_and_shows_a_files_text_whole(client, upload):
    rows = "".join(f"q1,en,answer {n},{n % 2}\n" for n in range(3))
    text = finish(client, upload(f"item,language,text,code\n{rows}q1,en,heat,odd (--see me)\n"), action="import")[1]
    assert "odd (--see me)" in text
    assert "give its score, or" in text
