"""A rater at the coding screen."""

import pytest

from tests.builders import PASSWORD


@pytest.fixture
def open_screen(browser_page, live_server, rater):
    """Signs the rater in through the form, and returns the page on the coding screen."""

    def open_screen(language="en"):
        browser_page.context.add_cookies([{"name": "django_language", "value": language, "url": live_server.url}])
        browser_page.goto(f"{live_server.url}/a/trial/coding/")
        browser_page.fill("[name=username]", rater.username)
        browser_page.fill("[name=password]", PASSWORD)
        browser_page.press("[name=password]", "Enter")
        browser_page.wait_for_url("**/a/trial/coding/")
        return browser_page

    return open_screen
