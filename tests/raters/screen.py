"""What a test does and sees at the coding screen."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from scoring.models import Response

expect.set_options(timeout=20_000)
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}


def shows(page, text):
    expect(page.locator("#response")).to_have_text(text)
    expect(page.locator("#response")).to_be_visible()


def says(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def code(page, text, *keys):
    shows(page, text)
    for key in keys:
        page.keyboard.press(key)


def codes(page):
    says(page, "All saved")
    return list(Response.objects.filter(imported=False).order_by("pk").values_list("code", flat=True))


def press(page, **event):
    """A key as another keyboard layout would report it."""
    script = "event => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {...event, bubbles: true}))"
    page.evaluate(script, event)


def assert_accessible(page):
    results = Axe().run(page, options=WCAG)
    assert results.violations_count == 0, results.generate_report()


def forget_network_errors(page):
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]
