"""The errors whose messages are written for users, and how a message names a command's flag."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FOR_A_PAGE = ContextVar("for_a_page", default=False)


class OmethiError(Exception):
    """Something that the user can put right. Commands, pages, jobs and the API show the message as it is."""


class ModelUnavailable(OmethiError):
    """A pretrained model, a saved model file, an extra or an embeddings service cannot be had."""


def flag(typed: str) -> str:
    """The flag in brackets, after a space. A page has a field in its place."""
    return "" if _FOR_A_PAGE.get() else f" ({typed})"


@contextmanager
def for_a_page(on: bool = True) -> Iterator[None]:
    """Messages that are written meanwhile name no flags."""
    before = _FOR_A_PAGE.set(on)
    try:
        yield
    finally:
        _FOR_A_PAGE.reset(before)
