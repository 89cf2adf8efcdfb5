"""Reads tokens in context: which marks are operators, which letters are words, and whether order matters."""

from dataclasses import dataclass
from functools import lru_cache

from scoring.cascade.matching.characters import clean
from scoring.cascade.matching.lexicon import Lexicon, lexicon
from scoring.cascade.matching.tokens import Token, TokenKind, split

_OPERANDS = (TokenKind.NUMBER, TokenKind.LETTER)
_EXPRESSION = (*_OPERANDS, TokenKind.SYMBOL)
_WORDS = (TokenKind.WORD, TokenKind.DECISIVE)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_UNIT_SIGNS = frozenset("%‰°$€£¥")
_EDGE = Token(TokenKind.PUNCTUATION, ("",) * 8)
_LONGEST_CACHED = 2000


@dataclass(frozen=True, slots=True)
class Reading:
    spelling: str
    """The text with nothing but its encoding made uniform."""
    tokens: tuple[Token, ...]
    content: tuple[Token, ...]
    """The tokens without punctuation."""
    expression: tuple[Token, ...] | None
    """The one run of numbers, letters and symbols that a bag keeps whole. None if all of the order matters."""
    words: tuple[Token, ...]
    """The content outside that expression."""


def read(text: str, language: str) -> Reading:
    return _read_cached(text, language) if len(text) <= _LONGEST_CACHED else _read(text, language)


def _read(text: str, language: str) -> Reading:
    spelling = clean(text)
    tokens, spaced = split(spelling, language)
    kinds = [token.kind for token in tokens]
    if TokenKind.LETTER in kinds or TokenKind.NUMBER in kinds or TokenKind.SYMBOL in kinds or "-" in spelling:
        tokens = _Context(tokens, spaced, lexicon(language), spelling.isupper()).resolve()
    content = tuple([token for token in tokens if token.kind is not TokenKind.PUNCTUATION])
    words = tuple([token for token in content if token.kind is TokenKind.WORD])
    expression = () if len(words) == len(content) else _sole_expression(content)
    return Reading(spelling, tuple(tokens), content, expression, words)


_read_cached = lru_cache(maxsize=30_000)(_read)


def _sole_expression(content: tuple[Token, ...]) -> tuple[Token, ...] | None:
    places = [place for place, token in enumerate(content) if token.kind is not TokenKind.WORD]
    first, last = places[0], places[-1]
    run = content[first : last + 1]
    if any(token.kind in _WORDS for token in run):
        return None
    takes_word = (first > 0 and _is_operator(run[0])) or (last < len(content) - 1 and _is_operator(run[-1]))
    return None if takes_word else run


def _is_operator(token: Token) -> bool:
    return token.kind is TokenKind.SYMBOL and token.text not in _UNIT_SIGNS


class _Context:
    """A text's tokens between two edges, so that each has neighbours."""

    def __init__(self, tokens: list[Token], spaced: list[bool], known: Lexicon, shouted: bool) -> None:
        self.tokens = [_EDGE, *tokens, _EDGE]
        self.spaced = [True, True, *spaced[1:], True]
        self.known = known
        self.shouted = shouted

    def resolve(self) -> list[Token]:
        tokens = self.tokens
        for place in reversed(range(len(tokens))):  # Whether a letter is a word depends on what follows it.
            token = tokens[place]
            if token.kind is TokenKind.LETTER and self._is_word(place):
                tokens[place] = self._as_word(token)
            elif token.kind is TokenKind.NUMBER and self._ends_formula(place):
                tokens[place - 1] = Token(TokenKind.LETTER, tokens[place - 1].forms[:4] * 2)
        self._find_operators()
        self._keep_brackets()
        self._keep_units()
        return tokens[1:-1]

    def _is_word(self, place: int) -> bool:
        """Tells the article of "a cat" from the option of "plan a" and "A is bigger". In doubt it is an option."""
        before, token, after = self.tokens[place - 1 : place + 2]
        if token.plain not in self.known.letter_words or after.kind not in _WORDS:
            return False
        if before.plain in self.known.labels:
            return False
        if before.kind in _EXPRESSION and before.plain not in self.known.letter_words:
            return False
        if token.plain not in self.known.stop_words:
            return True
        capital_within = token.text.isupper() and before.kind in _WORDS and not self.shouted
        return not capital_within and after.kind is TokenKind.WORD and after.plain not in self.known.predicates

    def _as_word(self, token: Token) -> Token:
        if token.plain in self.known.decisive:
            return Token(TokenKind.DECISIVE, token.forms)
        return Token(TokenKind.WORD, token.forms, token.plain)

    def _ends_formula(self, place: int) -> bool:
        """CO2 is one expression, and not 2 CO."""
        before = self.tokens[place - 1]
        return (
            before.kind is TokenKind.WORD and not self.spaced[place] and len(before.text) <= 4 and before.text.isascii()
        )

    def _find_operators(self) -> None:
        has_words = any(token.kind in _WORDS for token in self.tokens)
        open_quotes = set()
        for place, token in enumerate(self.tokens):
            if token.kind is not TokenKind.PUNCTUATION or token is _EDGE:
                continue
            before, after = self.tokens[place - 1], self.tokens[place + 1]
            attached = not self.spaced[place] and (before.kind in _EXPRESSION or before.text in _CLOSING)
            match token.text:
                case "-":
                    survives = self._is_minus(place)
                case ":":
                    survives = before.kind is after.kind and before.kind in _OPERANDS
                case ".":
                    survives = before.kind is after.kind is TokenKind.NUMBER
                case "!":
                    counted = before.kind is TokenKind.NUMBER or before.text in ("n", "k", "x", ")")
                    in_formula = not has_words or after.kind is TokenKind.SYMBOL
                    survives = (attached and counted and in_formula and after.text != "!") or after.text == "="
                case "'" | '"':  # Primes, feet and inches, unless they close a quotation.
                    survives = (
                        attached
                        and token.text not in open_quotes
                        and (self.spaced[place + 1] or after.kind not in _WORDS)
                    )
                    if not attached:
                        open_quotes.add(token.text)
                case _:
                    survives = False
            if survives:
                self.tokens[place] = Token(TokenKind.SYMBOL, token.forms)

    def _is_minus(self, place: int) -> bool:
        before, after = self.tokens[place - 1], self.tokens[place + 1]
        tight_before, tight_after = not self.spaced[place], not self.spaced[place + 1]
        if TokenKind.NUMBER in (before.kind, after.kind) or TokenKind.SYMBOL in (before.kind, after.kind):
            return True
        if after.text in _OPENING or before.text in _CLOSING:
            return True
        if tight_before and after.kind in _WORDS and tight_after:  # x-ray
            return False
        if after.kind is TokenKind.LETTER:
            return True
        # Blood group A-, the ion Cl-, and -sin x.
        return (tight_before and before.kind is not TokenKind.PUNCTUATION and len(before.text) <= 2) or (
            tight_after and after.plain in ("sin", "cos", "tan", "log", "ln", "pi", "sqrt", "ve")
        )

    def _keep_brackets(self) -> None:
        """Brackets count in (2+3)*4 and [0,1), and not in (A) or 1)."""
        run: list[int] = []
        for place, token in enumerate([*self.tokens, None]):
            if token is not None and token.kind not in _WORDS:
                run.append(place)
                continue
            parts = [self.tokens[member] for member in run if self.tokens[member].kind in _EXPRESSION]
            if len(parts) > 1 or any("," in part.text for part in parts):
                for member in run:
                    if self.tokens[member].text in _OPENING or self.tokens[member].text in _CLOSING:
                        self.tokens[member] = Token(TokenKind.SYMBOL, self.tokens[member].forms)
            run = []

    def _keep_units(self) -> None:
        """No stop list may take the unit from a number, or make "2 of 3" the same as "2 and 3"."""
        for place, token in enumerate(self.tokens):
            if token.kind is not TokenKind.WORD or self.tokens[place - 1].kind is not TokenKind.NUMBER:
                continue
            if token.plain not in self.known.stop_words or self.tokens[place + 1].kind is TokenKind.NUMBER:
                self.tokens[place] = Token(TokenKind.WORD, token.forms)
