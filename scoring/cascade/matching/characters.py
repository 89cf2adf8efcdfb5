"""One encoding for each character, and the folding of case and diacritics."""

import unicodedata

import regex

# Not the zero-width joiner between emoji, which makes another picture.
_INVISIBLE = regex.compile(
    r"[\u00ad\u034f\u061c\u0640\u07fa\u180e\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0e\ufe0f\ufeff]"
    r"|(?<=[\p{L}\p{M}\s]|^)\u200d(?![\p{So}])"
)
_WIDTH_AND_PRESENTATION = regex.compile(r"[\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufeff\uff00-\uffef]+")
_OTHER_DIGIT = regex.compile(r"(?![0-9])\p{Nd}|(?<=\p{L}[₀-₉]{0,2})[₀-₉]")
_FRACTION = regex.compile(r"([0-9]?)([¼-¾⅐-⅞])([0-9]?)")
_LOOKALIKES = str.maketrans(
    dict.fromkeys("‐‑‒–—―−־", "-")
    | dict.fromkeys("‘’‚‛ʼʻ´`׳", "'")
    | dict.fromkeys("“”„‟«»״", '"')
    | {"⁄": "/", "∕": "/", "∗": "*", "∶": ":", "٫": ".", "٬": ",", "٪": "%", "…": "...", "℃": "°C", "℉": "°F"}
    | {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">="}
)
_ACCENTED = regex.compile(r"[\p{Latin}\p{Greek}]\p{M}*")
_PILED_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30}\K[\p{M}\uff9e\uff9f]+")
_STRESS = regex.compile(r"(?<=\p{Cyrillic})[\u0300\u0301]")
_VOWEL_POINTS = regex.compile(r"[\u0610-\u061a\u064b-\u0652\u0670\u06d6-\u06ed]|(?=\p{Mn})[\u0591-\u05c7]")


def clean(text: str) -> str:
    """The text in NFC with ASCII digits, without width and presentation forms or invisible marks.

    Full NFKC would turn 10³ into 103.
    """
    if text.isascii():
        return text.replace("`", "'")
    text = without_piled_marks(text)
    text = _WIDTH_AND_PRESENTATION.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = unicodedata.normalize("NFC", without_piled_marks(_INVISIBLE.sub("", text)))
    text = _OTHER_DIGIT.sub(lambda found: str(unicodedata.digit(found[0])), text)
    return _FRACTION.sub(_spell_fraction, text).translate(_LOOKALIKES)


def without_piled_marks(text: str) -> str:
    """Normalising sorts each run of marks in quadratic time. No language has over 30 (Unicode's stream-safe format)."""
    return _PILED_MARKS.sub("", text)


def _spell_fraction(found: regex.Match) -> str:
    """Spaces keep 1½ apart from 11/2."""
    before, fraction, after = found.groups()
    return f"{before and before + ' '}{unicodedata.normalize('NFKC', fraction)}{after and ' ' + after}"


def fold_case(word: str, *, dotless_i: bool = False) -> str:
    """Lower case. Where the alphabet has a dotless i, that is the small form of I."""
    if dotless_i:
        word = word.replace("I", "ı")
    return unicodedata.normalize("NFC", word.replace("İ", "i").casefold())


def strip_points(word: str) -> str:
    """Removes Arabic and Hebrew vowel points and Cyrillic stress marks, which never make another letter."""
    return _STRESS.sub("", _VOWEL_POINTS.sub("", word))


def strip_accents(word: str, own_letters: str) -> str:
    """Removes the marks of Latin and Greek letters, except from those that the alphabet counts as its own."""
    return _ACCENTED.sub(
        lambda found: found[0] if found[0].lower() in own_letters else unicodedata.normalize("NFD", found[0])[0], word
    )
