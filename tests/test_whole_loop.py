"""From an empty home to an export, in Chromium, against `omethi serve` with its real workers."""

import csv
import re
import shutil
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.builders import PASSWORD
from tests.installation import Installation
from tests.releases.record import items, responses
from tests.releases.stored import base_models, write_rows
from tests.waiting import wait_until

expect.set_options(timeout=20_000)

HISTORY = [("q1", "It evaporates", "1")] * 3 + [("q1", "no idea", "0")] * 3
DELIVERY = [("q1", text, "") for text in ["it evaporates!"] * 4 + ["The sun dries it"] * 10 + ["magic"]]


def accept_invitation(page, link, name=None):
    page.goto(link)
    if name:
        page.get_by_label("Username").fill(name)
    for field in ("new_password1", "new_password2"):
        page.fill(f"[name={field}]", PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def test_a_coordinator_and_a_rater_walk_the_whole_loop(installation, browser, browser_page):
    installation.serve()
    page = browser_page
    accept_invitation(page, re.search(r"one-time link:\s+(\S+)", installation.log.read_text())[1], "admin")

    page.goto(f"{installation.url}/new/")
    page.get_by_label("Name").fill("Trial")
    press(page, "Create")
    go(page, "Settings")
    page.locator("details.fold summary").first.click()
    page.check("[name=policy_name][value=paper]")
    for component in ("transformer", "svm", "reference"):
        page.uncheck(f"[name=components][value={component}]")
    page.fill("[name=audit_rate]", "0")
    press(page, "Save")

    go(page, "Imports")
    page.set_input_files("#responses", installation.write(HISTORY + DELIVERY))
    press(page, "Upload and preview")
    expect(page.get_by_text("no idea").first).to_be_visible()
    press(page, "Import")
    page.get_by_role("link", name="Go to the overview").click(timeout=60_000)
    expect(page.get_by_text("26.7%").first).to_be_visible(timeout=60_000)

    go(page, "Members")
    page.fill("[name=names]", "rater")
    page.locator("[name=languages][value=en]").first.check()
    press(page, "Invite")
    rater = browser.new_context().new_page()
    accept_invitation(rater, page.locator("input[readonly]").input_value())
    response, done = rater.locator("#response"), rater.get_by_text("All done")
    expect(response).to_have_text("The sun dries it")
    while True:
        expect(done.or_(response).locator("visible=true")).to_be_visible()
        if done.is_visible():
            break
        rater.keyboard.press("0" if response.inner_text() == "magic" else "1")
        expect(rater.get_by_text("All saved", exact=True)).to_be_visible()

    page.goto(f"{installation.url}/a/trial/imports/")
    go(page, "Close")
    page.get_by_role("button", name=re.compile("^Close")).click()
    go(page, "Exports")
    press(page, "Export")
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("link", name="Download").click(timeout=60_000)
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(HISTORY + DELIVERY)
    assert all(row["code"] == ("0" if row["text"] in ("magic", "no idea") else "1") for row in rows)
    assert {row["source"] for row in rows if row["text"] == "The sun dries it"} == {"rater", "flm"}
    assert {row["final"] for row in rows} == {"true"}


def download(page, folder):
    with page.expect_download(timeout=60_000) as started:
        page.get_by_role("link", name="Download").first.click(timeout=60_000)
    return shutil.copy(started.value.path(), folder / started.value.suggested_filename)


def model_files(names):
    return {Path(name).name for name in map(str, names) if name.endswith(".safetensors")}


def test_the_default_components_go_through_archive_backup_and_erasure(installation, browser_page, tiny_model_folder):
    site, page = installation, browser_page
    site.environment |= base_models(tiny_model_folder)
    rows = responses("assured", "old", (150, 14), coded=True) + responses("assured", "new", (30, 3), coded=False)
    rows[0] |= {"person_id": "leaver", "text": "the zyxquark has no water"}
    guides = write_rows(site.folder / "items.csv", items())
    site.run("import", write_rows(site.folder / "in.csv", rows), "--items", guides, "-a", "trial")
    # Only the paper's policy fine-tunes beside the SVM, and the tuned model stays when the policy changes.
    site.run("configure", "-a", "trial", "--policy", "paper")
    site.run("score", "-a", "trial")
    site.run("configure", "-a", "trial", "--policy", "assured")
    site.run("score", "-a", "trial")
    parts = (
        "print(*(Subsample.objects.exclude(**{f'{one}_part': None}).count() for one in ('transformer', 'reference')))"
    )
    assert site.python(parts) == "1 7"
    site.serve()
    accept_invitation(page, re.search(r"one-time link:\s+(\S+)", site.log.read_text())[1], "admin")

    page.goto(f"{site.url}/a/trial/archive/")
    press(page, "Write an archive")
    archive = download(page, site.folder)
    go(page, "Start an assessment from an archive")
    page.set_input_files("[type=file]", archive)
    page.fill("[name=name]", "Later")
    press(page, "Start the assessment")
    page.get_by_role("link", name="Open the assessment").click(timeout=60_000)
    page.goto(f"{site.url}/backup/")
    press(page, "Write a backup")
    backup = download(page, site.folder)
    carried = model_files(zipfile.ZipFile(archive).namelist())
    assert carried < model_files(zipfile.ZipFile(backup).namelist())

    restored = Installation(site.folder / "restored", **base_models(tiny_model_folder))
    restored.run("restore", backup)
    before = site.export()
    assert restored.export() == before
    assert "svm" in {row["source"] for row in before}

    wait_until(lambda: site.python("print(Job.objects.filter(state__in=['queued', 'running']).count())") == "0")
    tuned = site.python("print(Subsample.objects.exclude(transformer_part=None).first().transformer_part['weights'])")
    assert tuned in carried
    page.goto(f"{site.url}/a/trial/settings/erase/")
    page.get_by_label("Person id").fill("leaver")
    press(page, "Find their responses")
    expect(page.get_by_text("that copy goes too")).to_be_visible()
    press(page, "Erase them for good")
    expect(page.get_by_text("Erased 2 responses.")).to_be_visible()
    assert tuned not in model_files(site.home.rglob("*"))
    assert not [path for path in site.home.rglob("*") if path.is_file() and b"zyxquark" in path.read_bytes()]
    assert not list(site.home.rglob("*.zip"))
    assert len(site.export()) == len(before) - 1
