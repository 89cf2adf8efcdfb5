import pytest
from playwright.sync_api import expect

from raters.services.review.pilots import start_round
from scoring.models import Response, Subsample
from tests.builders import PASSWORD
from tests.raters.screen import assert_accessible, says, shows
from tests.raters.work import give, take, waiting

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_pilot_round_from_the_raters_flag_to_the_leads_reply(assessment, open_screen, lead, other_rater, live_server):
    waiting(assessment, ["it <melts>"])
    start_round(Subsample.objects.get(), size=1, actor=lead)
    give(take(other_rater), "1")
    page = open_screen()
    says(page, "Everybody codes the next responses")
    page.keyboard.press("Enter")
    shows(page, "it <melts>")
    for key in ("f", "?", "Enter", "Backspace", "2"):
        page.keyboard.press(key)
    says(page, "All saved")

    leads = page.context.browser.new_page()
    leads.goto(f"{live_server.url}/a/trial/review/pilots/")
    leads.fill("[name=username]", "lead")
    leads.fill("[name=password]", PASSWORD)
    leads.press("[name=password]", "Enter")
    leads.get_by_role("link", name="q1").click()
    expect(leads.locator(".pilot .split .code")).to_have_text(["1", "2"])
    assert_accessible(leads)
    leads.get_by_role("link", name="it <melts>").click()
    expect(leads.locator(".opinions .code")).to_have_text(["1", "2"])
    leads.wait_for_load_state()  # The keys need its scripts.
    leads.get_by_label("Reply").fill("Melting alone earns 1.")
    leads.keyboard.press("Escape")
    leads.keyboard.press("1")
    says(leads, "Settled: 1")
    leads.close()
    assert Response.objects.voting().get().code == "1"

    page.reload()
    expect(page.locator("#unread")).to_have_text("1")
    page.get_by_role("button", name="Replies").click()
    expect(page.locator(".reply")).to_contain_text("The lead’s code: 1 Melting alone earns 1.")
    expect(page.locator("#unread")).to_have_text("0")
