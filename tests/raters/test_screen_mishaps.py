"""Slips of the hand, and what the screen says when something goes wrong."""

import pytest
from playwright.sync_api import expect

from raters.models import Flag
from raters.services.qualification.exemplars import mark
from raters.services.qualification.judging import pause, set_rules
from scoring.models import Batch, Item, Member
from scoring.services.coding.ratings import adjudicate
from tests.builders import add_responses
from tests.raters.screen import assert_accessible, code, codes, forget_network_errors, says, shows
from tests.raters.work import distinct, waiting

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_slip_of_the_hand_gives_no_code_and_no_comment(assessment, open_screen):
    texts = distinct(7)
    waiting(assessment, texts, codes=("00", "11", "12", "21"))
    page = open_screen()
    shows(page, texts[0])
    page.dblclick("[data-code='11']")
    code(page, texts[1], "Enter", "3", "1", "2", "1")
    says(page, "Press Backspace, then type the code again")
    code(page, texts[1], "Backspace", "2", "1")
    shows(page, texts[2])
    page.dblclick("[data-command=skip]")
    code(page, texts[3], "f", "x", "Escape", "0", "0")
    code(page, texts[4], "f", "y", "Enter")
    shows(page, texts[5])
    assert codes(page) == ["11", "21", "", "00", "", "", ""]
    assert Flag.objects.get().comment == "y"

    recent = page.locator("#recent-list li").all_text_contents()
    assert recent[0] == f"Flagged{texts[4]}"
    page.reload()
    expect(page.locator("#recent-list li")).to_have_text(recent)


def test_the_screen_names_what_keeps_a_code_from_being_saved(assessment, rater, open_screen):
    waiting(assessment, ["first", "second", "third"])
    page = open_screen()
    state, banner = page.locator("#save-state"), page.locator("#trouble")
    shows(page, "first")
    page.route("**/sync/", lambda route: route.fulfill(status=500))
    code(page, "first", "0")
    expect(state).to_have_text("Server error Not yet saved: 1", use_inner_text=True)
    expect(banner).to_contain_text("kept in this browser", use_inner_text=True)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException() } }")
    code(page, "second", "1")
    says(page, "lost if you close or reload")
    assert "kept in this browser" not in banner.inner_text()
    page.unroute("**/sync/")
    assert codes(page) == ["0", "1", ""]

    Batch.objects.update(state="closed")
    code(page, "third", "Backspace")
    code(page, "second", "2")
    expect(page.locator("#refusal-list")).to_contain_text("q1 second 2This response's batch is closed")
    expect(state).to_have_text("Not all saved", use_inner_text=True)
    expect(page.locator("#recent-list li").first).to_have_text("1second")
    assert_accessible(page)

    Member.objects.filter(user=rater).delete()
    code(page, "third", "2")
    says(page, "You are no longer a member")
    assert "Sign in" not in banner.inner_text()
    forget_network_errors(page)


def test_a_pause_is_told_and_another_items_code_opens_offline(assessment, rater, lead, open_screen):
    waiting(assessment, ["first", "second", "never"])
    waiting(assessment, ["elsewhere"], item="q2", codes=("7", "8"))
    page = open_screen()
    shows(page, "first")
    pause(rater, item=Item.objects.get(key="q1"), actor=lead)
    code(page, "first", "0")
    says(page, "All saved")
    code(page, "second", "1")
    for message in ("A lead has paused you", "Next item"):
        says(page, message)
        page.keyboard.press("Enter")
    says(page, "All saved")
    page.context.set_offline(True)
    code(page, "elsewhere", "Backspace")
    code(page, "second", "2")
    page.context.set_offline(False)
    assert codes(page) == ["0", "2", "", ""]

    page.reload()
    shows(page, "elsewhere")
    says(page, "until a lead lifts the pause")
    page.context.set_offline(True)
    page.keyboard.press("Backspace")
    says(page, "The guide is not in this browser yet")
    page.context.set_offline(False)
    shows(page, "second")
    forget_network_errors(page)


def test_a_mended_check_does_not_pause_and_a_ruling_refuses_a_later_code(assessment, lead, open_screen):
    asked, _next = waiting(assessment, ["asked", "next"])
    mark(add_responses(assessment, [("the check", "1")]).responses.all(), use="check", actor=lead)
    set_rules(Item.objects.get(), check_share=1, miss_limit=1, actor=lead)
    page = open_screen()
    code(page, "the check", "0", "Backspace", "1")
    says(page, "All saved")
    page.reload()
    code(page, "asked", "f", "Enter")
    says(page, "All saved")
    adjudicate(asked.pk, user=lead, code="0")
    code(page, "next", "Backspace")
    code(page, "asked", "2")
    expect(page.locator("#refusal-list")).to_contain_text("q1 asked 2A lead has settled this response")
    page.click("[data-command=dismiss]")
    assert codes(page) == ["0", ""]
