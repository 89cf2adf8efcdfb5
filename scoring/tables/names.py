"""Recognises columns by their headers, in any case or spacing."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

Aliases = Mapping[str, tuple[str, ...]]

IDS_OR_NAMES = ("student", "participant", "respondent")
"""Headers that may hold the person's id, or a name."""

RESPONSE_ROLES: Aliases = {
    "response_id": ("response_id", "answer_id", "Antwort-ID"),
    "person_id": ("person_id", "student_id", "CNTSTUID", "IDSTUD", "participant_id", "respondent_id", "person",
                  "candidate_id", "Schüler-ID", "pid"),
    "item": ("item", "item_id", "item_name", "question_id", "Aufgabe"),
    "language": ("language", "lang", "UserLanguage", "Sprache", "langue", "idioma"),
    "text": ("text", "response_text", "answer_text", "response", "answer", "student_answer", "Antwort", "réponse",
             "respuesta", "resposta"),
    "context": ("context",),
    "code": ("code", "score"),
    "score": ("score",),
    "missing_kind": ("missing_kind",),
    "source": ("source",),
    "rater": ("rater", "coder"),
    "confidence": ("confidence",),
    "sampled": ("sampled",),
    "split": ("split",),
    "score_1": ("score_1",),
    "score_2": ("score_2",),
}  # fmt: skip
"""For each role, the headers that are taken for it, best first."""

ITEM_ROLES: Aliases = {
    "item": RESPONSE_ROLES["item"],
    "domain": ("domain",),
    "language": RESPONSE_ROLES["language"],
    "question": ("question", "stem"),
    "guide": ("guide", "coding_guide"),
    "reference_answer": ("reference_answer", "reference_answers"),
    "min_score": ("min_score", "minimum_score"),
    "max_score": ("max_score", "maximum_score"),
    "code": ("code",),
    "score": ("score",),
    "label": ("label",),
    "description": ("description",),
    "missing": ("missing",),
}

_PERSONAL = re.compile(
    r"(recipient|student|user|full|first|last|sur|family|given|login|vor|nach|benutzer)?name|(pre)?nom(defamille)?"
    r"|nombre|apellidos?|(sobre)?nome|(recipient)?e?mail(address|adresse)?|adressee?mail|(adressede)?courriel"
    r"|(direccionde)?correo(electronico)?|enderecodeemail|ip(address|adresse)?|location(latitude|longitude|accuracy)"
    r"|wieheisstdu|comotellamas|commenttappellestu|(tele)?phone(number)?|personlogin|replayurl"
)

_ASKS_FOR_A_NAME = re.compile(
    r"(please|enter|type|write|what|whats|is|your|the|of|and|full|first|last|family|students?|pupils?|childs?|teachers?"
    r"|wie|lautet|dein|ihr|des|der|und|vor|nach|voller|schuler(s|in)?|ton|votre|et|pre|tu|su|y|seu|completo|complet"
    r"|name|nom|nombre|nome|apellidos?)+"
)
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0{1,2}")


def fold(header: str) -> str:
    """A header without case, accents, spacing or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header.casefold()))) or header.strip()


def recognise(header: Iterable[str], aliases: Aliases) -> dict[str, str]:
    """The column for each role that the header has."""
    by_fold = {fold(name): name for name in reversed(list(header))}
    found = {role: [by_fold[key] for key in map(fold, names) if key in by_fold] for role, names in aliases.items()}
    return {role: names[0] for role, names in found.items() if names}


def is_personal(header: str) -> bool:
    """Whether the header announces a name, an e-mail or IP address, or the like."""
    key = fold(header)
    return bool(_PERSONAL.fullmatch(key) or (re.search("name|nom", key) and _ASKS_FOR_A_NAME.fullmatch(key[:60])))


def is_total(name: str) -> bool:
    """Whether an item or a person of that name is a row of totals under the table."""
    return fold(name) in ("total", "totals", "sum", "summe", "gesamt", "average", "mean", "overallaverage")


def person_id(cell: str) -> str:
    """A program that has read a column of ids as numbers writes 1001 as 1001.0."""
    name = tidy(cell)
    return name[: whole.end(1)] if name[-1:] == "0" and (whole := _WHOLE_NUMBER.fullmatch(name)) else name


def tidy(name: str) -> str:
    """An id or a name without the invisible differences that typing and pasting leave."""
    if name.isascii():
        return name.strip()
    name = unicodedata.normalize("NFC", name).replace("\xa0", " ")
    return name.strip("".join(filter(str.isspace, set(name))) + "\ufeff\u200b\u200e\u200f")
