"""A lead who is signed in."""

import pytest


@pytest.fixture
def as_lead(client, lead):
    client.force_login(lead)
    return client


@pytest.fixture
def lead_page(browser_page, live_server, as_lead, settings):
    """Opens a page of the assessment in the browser."""
    name = settings.SESSION_COOKIE_NAME
    browser_page.context.add_cookies([{"name": name, "value": as_lead.cookies[name].value, "url": live_server.url}])

    def open_page(path):
        browser_page.goto(f"{live_server.url}/a/trial/{path}")
        return browser_page

    return open_page
