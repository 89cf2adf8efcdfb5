"""Checks a code that a person gives against the item's codes."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Code, Item


def current_code(item: Item, value: str, known: Iterable[Code] | None = None) -> str:
    """The item's code of this value, or the one that it was merged into."""
    codes = {code.value: code.merged_into for code in known or item.codes.all()}
    if value not in codes:
        message = _("Code '%(code)s' is not one of item %(item)s's codes (%(codes)s).")
        raise OmethiError(message % {"code": value, "item": item.key, "codes": ", ".join(codes)})
    while codes.get(value):
        value = codes.pop(value)
    return value
