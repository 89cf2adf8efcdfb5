"""Turns what an essay editor stores into the words that it shows."""

import re
from html.parser import HTMLParser

_BLOCKS = {
    "p",
    "div",
    "br",
    "li",
    "tr",
    "pre",
    "blockquote",
    "ul",
    "ol",
    "table",
    "hr",
    *(f"h{n}" for n in range(1, 7)),
}
_UNSHOWN = {"script", "style", "head", "annotation"}
_MARKS = {"sup": "^", "td": " ", "th": " "}
"""Without them, 10² would read as 102, and a table's cells would run together."""
_STARTS_AS_MARKUP = re.compile(r"\s*<(p|div|ul|ol|h[1-6]|table|pre|blockquote|span)(\s[^<>]*)?>", re.IGNORECASE)


def is_markup(text: str) -> bool:
    """Editors wrap all that is typed in a block, which tells it from a student's `x<p`."""
    return "</" in text and bool(_STARTS_AS_MARKUP.match(text))


def shown_words(markup: str) -> str:
    parser = _Words()
    parser.feed(markup)
    parser.close()
    lines = (" ".join(line.split()) for line in "".join(parser.parts).split("\n"))
    return "\n".join(filter(None, lines))


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unshown = self._preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unshown |= tag in _UNSHOWN
        self._preformatted |= tag == "pre"
        if tag == "img":  # a formula is a picture, and an answer that is only a picture is not blank
            named = dict(attrs)
            self.parts.append(named.get("data-equation-content") or named.get("alt") or "[image]")
        else:
            self.parts.append("\n" if tag in _BLOCKS else _MARKS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._unshown &= tag not in _UNSHOWN
        self._preformatted &= tag != "pre"
        self.parts.append("\n" * (tag in _BLOCKS))

    def handle_data(self, data: str) -> None:
        if not self._unshown:
            self.parts.append(data if self._preformatted else data.replace("\n", " "))
