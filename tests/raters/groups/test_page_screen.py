from playwright.sync_api import expect

from raters.services.qualification.judging import pause
from scoring.models import Item, Rating, Response
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import adjudicate
from tests.raters.groups.coder import DOGS, DRYING, grouped
from tests.raters.screen import assert_accessible, forget_network_errors, says
from tests.raters.work import distinct

DOUBLE_PRESS_MS = 550


def rows(page, count=8):
    found = page.locator("#rows [data-part=text]")
    expect(found).to_have_count(count)
    expect(found.first).to_be_visible()
    page.wait_for_timeout(DOUBLE_PRESS_MS)
    return found.all_text_contents()


def saved(page, texts):
    says(page, "All saved")
    codes = dict(Response.objects.values_list("text", "code"))
    return "".join(codes[text] or "-" for text in texts)


def test_a_page_by_keys_offline_and_corrected(assessment, open_screen):
    grouped(assessment, DRYING + DOGS + ["<b>alone</b>", ""])
    page = open_screen()
    first = rows(page)
    assert_accessible(page)
    page.route("**/sync/", lambda route: route.abort())
    for key in ("w", "c", "f", "f", "ArrowDown", "p", "1", "2"):
        page.keyboard.press(key)
    says(page, "kept in this browser")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.unroute("**/sync/")
    second = rows(page)
    assert saved(page, first) == "-0211111"
    assert not set(first) & set(second)

    page.keyboard.press("Backspace")
    assert rows(page, 7) == first[1:]
    page.keyboard.press("a")
    page.keyboard.press("2")
    assert rows(page) == second
    assert saved(page, first + second) == "-2222222" + "-" * 8
    page.get_by_role("listitem").filter(has_text=second[0]).get_by_role("button", name="2").dblclick()
    page.locator("#codes [data-code='0']").dblclick()
    last = rows(page, 1)
    assert saved(page, second + last) == "20000000-"
    assert "<b>alone</b>" in first + second + last
    page.keyboard.press("1")
    expect(page.locator("#response")).to_have_text(first[0])
    forget_network_errors(page)


def test_an_earlier_page_shows_its_codes_and_saves_a_mark_at_once(assessment, lead, open_screen):
    grouped(assessment, DRYING + DOGS)
    page = open_screen()
    first = rows(page)
    for key in ("q", "1"):
        page.keyboard.press(key)
    says(page, "All saved")
    page.keyboard.press("Backspace")
    standing = page.locator("#rows button[aria-current=true] bdi")
    expect(standing).to_have_text(list("01111111"))
    adjudicate(Response.objects.get(text=first[2]).pk, user=lead, code="1")
    for key in ("a", "x", "x", "e"):
        page.keyboard.press(key)
    says(page, "A lead has settled")
    expect(standing).to_have_text(list("12111111"))
    expect(page.locator("#rows .marked [data-part=text]")).to_have_text([first[1]])
    page.keyboard.press("Escape")
    page.click("[data-command=dismiss]")
    assert saved(page, first) == "12111111"


def test_singles_come_first_on_their_own_screen_and_many_codes_take_two_keys(assessment, open_screen):
    configure(assessment, actor=None, double_code_count=1)
    grouped(assessment, distinct(11), codes=("0", "1", "2", "3", "10"))
    page, seen = open_screen(), ""
    for _single in range(3):
        expect(page.locator("#response")).to_be_visible()
        expect(page.locator("#response")).not_to_have_text(seen)
        seen = page.locator("#response").text_content()
        page.keyboard.press("2")
    texts = rows(page)
    for key in ("e", "1", "0", "i", "1", "Enter", "3"):
        page.keyboard.press(key)
    says(page, "All done")
    assert saved(page, texts) == "33" + "10" + "3333" + "1"
    assert Rating.objects.filter(first_blind=True).count() == 3


def test_a_long_page_is_read_to_its_end_and_a_pause_and_the_next_item_are_told(assessment, rater, lead, open_screen):
    grouped(assessment, [f"{text}\n" * 6 for text in DRYING + DOGS[:1]])
    grouped(assessment, ["elsewhere"], item="q2")
    page = open_screen()
    first = rows(page)
    pause(rater, item=Item.objects.get(key="q1"), actor=lead)
    page.keyboard.press("1")
    says(page, "Nothing is coded yet")
    assert saved(page, first) == "-" * 8
    page.keyboard.press("q")
    expect(page.locator("#rows .marked .row-choices")).to_be_in_viewport()
    page.locator("#codes").scroll_into_view_if_needed()
    page.keyboard.press("1")
    assert rows(page, 1) == ["elsewhere"]
    assert saved(page, first) == "01111111"
    for told in (page.get_by_text("A lead has paused you"), page.get_by_text("Next item: q2")):
        expect(told).to_be_in_viewport()

    page.reload()
    rows(page, 1)
    page.context.set_offline(True)
    page.keyboard.press("Backspace")
    says(page, "The guide is not in this browser yet")
    forget_network_errors(page)
