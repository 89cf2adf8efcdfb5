"""From an empty home to an export, in Chromium, against `omethi serve` with its real workers."""

import csv
import re

from playwright.sync_api import expect

from tests.builders import PASSWORD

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
        expect(rater.get_by_text("All saved")).to_be_visible()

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
