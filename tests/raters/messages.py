"""Finds the interface text that a rater can meet."""

from io import BytesIO
from pathlib import Path

from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[2]
SOURCES = [
    "templates/*.html",
    "templates/accounts/invitation.html",
    "templates/accounts/lapsed.html",
    "templates/accounts/locked.html",
    "templates/accounts/login.html",
    "templates/accounts/password_change.html",
    "templates/partials/top_bar.html",
    "templates/programs/tokens.html",
    "templates/raters/coding/*.html",
    "templates/raters/groups/keys.html",
    "templates/raters/groups/pages.html",
    "raters/services/queue/coding.py",
    "raters/services/queue/assigning.py",
    "raters/services/queue/own_work.py",
    "raters/services/review/guide_versions.py",
    "raters/views/coding*.py",
    "scoring/services/accounts/invitations.py",
    "scoring/services/coding/ratings.py",
    "scoring/views/accounts/programs.py",
    "scoring/views/forms/accounts.py",
]


def rater_messages():
    """Each as its context (or None) and its English text."""
    messages = {}
    for pattern in SOURCES:
        paths = sorted(ROOT.glob(pattern))
        assert paths, pattern
        for path in paths:
            source = path.read_text()
            if path.suffix == ".html":
                source = "\n".join(line.strip() for line in templatize(source).splitlines())
            found = extract("python", BytesIO(source.encode()), DEFAULT_KEYWORDS | {"gettext_lazy": None})
            messages |= {(context, text): None for _, text, _, context in found}
    return list(messages)
