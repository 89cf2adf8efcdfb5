"""Splits a text into words, numbers, letters, symbols and punctuation, each with its normal forms."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import regex
from icu4py.breakers import WordBreaker

from scoring.cascade.matching.lexicon import Lexicon, lexicon

FOLDED, PLAIN, STEMMED = 1, 2, 4
"""The bits of an index into `Token.forms`."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}--[{_UNSPACED}]]"
_PIECE = regex.compile(
    rf"""(\s*+)(?:(
        {_LETTER} [{_LETTER}\p{{M}}]*+ (?: (?<=\p{{L}}\p{{L}}) ' (?:{_LETTER}\p{{M}}*+)++
                                         | ' (?:{_LETTER}\p{{M}}*+){{2,}}+ )*+
      | (?: (?<![\p{{L}}0-9.,]) [.,] )? [0-9]++ (?: (?:[.,][0-9]++)++ (?:\.\.\.)? )?
      | [^{_UNSPACED}] [\p{{M}}\p{{Emoji_Modifier}}]*+ (?:\u200d\p{{So}})*+ | \P{{L}}
    )|( [[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]++ )|$)""",
    regex.VERBOSE | regex.V1,
)
_INITIALS = regex.compile(r"(?<![\w.])(?:\p{Lu}(?:\.\p{Lu})++|(?:\p{LC}\.){2,}+\p{LC}?+)(?!\w)")
_ALPHABETIC = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}\p{Armenian}\p{Georgian}ㄱ-ㅎ]")
_PUNCTUATION = regex.compile(r"(?![%‰‱/\\*#@′″‴§·])[\p{P}\p{Cc}]")
# Case is all that tells a megawatt from a milliwatt, and one genotype from another.
_CASE_MATTERS = regex.compile(r"M(?:W|Wh|J|V|Pa|Ω|g|m)|mM|[KMGT]b|(?i:(?![imx])([a-z])\1)")


class TokenKind(Enum):
    WORD = auto()
    DECISIVE = auto()
    """A negation, yes or no, a number word, or a word of comparison or direction."""
    LETTER = auto()
    NUMBER = auto()
    SYMBOL = auto()
    PUNCTUATION = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Token:
    kind: TokenKind
    forms: tuple[str, ...]
    """As written, and under each combination of `FOLDED`, `PLAIN` and `STEMMED`."""
    stop_word: str | None = None
    """The entry of a stop list that removes this token. None if nothing may."""

    @property
    def text(self) -> str:
        return self.forms[0]

    @property
    def plain(self) -> str:
        return self.forms[FOLDED | PLAIN]


def split(text: str, language: str) -> tuple[list[Token], list[bool]]:
    """The tokens of a clean text, each judged alone, and whether white space precedes each."""
    if "." in text:
        text = _INITIALS.sub(lambda found: found[0].replace(".", ""), text)
    tokens, spaced = [], []
    for space, piece, unspaced in _PIECE.findall(lexicon(language).expand(text)):
        if piece:
            tokens.append(_token(piece, language))
            spaced.append(bool(space))
        elif unspaced:
            for word in WordBreaker(unspaced, "und"):
                tokens.append(_token(word, language))
                spaced.append(True)
    return tokens, spaced


@lru_cache(maxsize=100_000)
def _token(text: str, language: str) -> Token:
    if text[0].isalpha():
        return _word(text, lexicon(language))
    if text.strip(".,")[:1].isdecimal():
        return Token(TokenKind.NUMBER, (text,) * 8)
    return Token(TokenKind.PUNCTUATION if _PUNCTUATION.match(text) else TokenKind.SYMBOL, (text,) * 8)


def _word(text: str, known: Lexicon) -> Token:
    if not known.keeps_apostrophes:
        text = text.replace("'", "")
    folded = known.fold(text)
    plain = known.plain(folded)
    if plain not in known.decisive and _CASE_MATTERS.fullmatch(text):
        return Token(TokenKind.LETTER, (text,) * 8)
    unstemmed = (text, folded, known.plain(text), plain)
    if len(plain) == 1 and _ALPHABETIC.match(plain):
        return Token(TokenKind.LETTER, unstemmed * 2)
    if plain in known.decisive:
        return Token(TokenKind.DECISIVE, unstemmed * 2)
    stems = {form: known.stem(form) for form in set(unstemmed)}
    forms = unstemmed + tuple(stems[form] for form in unstemmed)
    return Token(TokenKind.DECISIVE, forms) if plain in known.changes else Token(TokenKind.WORD, forms, stems[plain])
