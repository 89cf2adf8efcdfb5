"""Language tags: one spelling for BCP 47 tags, ISO 639 codes and PISA's language-country pairs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global

from scoring.errors import OmethiError

MAX_TAG_LENGTH = 35

_TAG = re.compile(
    r"(?P<language>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2,3}|[0-9]{3}))?"
    r"(?P<variants>(?:-(?:[a-z0-9]{5,8}|[0-9][a-z0-9]{3}))*)(?:-x(?P<private>(?:-[a-z0-9]{1,8})+))?"
)
# PISA's codes for Spanish and Montenegrin, and codes that CLDR would merge into another pair of language and country.
_LANGUAGES = {"esp": "es", "mne": "cnr", "cnr": "cnr", "prs": "prs", "hbs": "sh", "sh": "sh", "swc": "swc"}
_REGIONS = {"TAP": "TW", "KSV": "XK", "ROM": "RO"}
# PISA's Valencian, and Qualtrics' two kinds of Chinese.
_WHOLE_TAGS = {"val-esp": "ca-es-valencia", "zh-s": "zh-hans", "zh-t": "zh-hant"}
_NORWEGIAN = frozenset({"nb", "nn"})
_ENGLISH = Locale("en")


@dataclass(frozen=True)
class _Tag:
    language: str
    script: str
    region: str
    variants: tuple[str, ...]
    private: tuple[str, ...]
    """Holds a region that ISO 3166 lacks, such as PISA's QAZ for Baku."""

    def __str__(self) -> str:
        private = ("x", *self.private) if self.private else ()
        return "-".join(filter(None, (self.language, self.script, self.region, *self.variants, *private)))

    @property
    def place(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.region, *self.private)))

    @property
    def likely_script(self) -> str:
        likely = get_global("likely_subtags")
        full = likely.get(f"{self.language}_{self.region}") or likely.get(self.language) or ""
        return self.script or next((part for part in full.split("_") if len(part) == 4), "")


def canonical_language(tag: str) -> str:
    """The BCP 47 spelling of a tag: `ger` is `de`, `zho-tap` is `zh-TW` and `aze-qaz` is `az-x-qaz`."""
    return str(_parse(tag))


def base_language(tag: str) -> str:
    """The language without its script and region."""
    return _parse(tag).language


def language_name(tag: str) -> str:
    """The English name, such as "Portuguese (Brazil)". An unknown part stands as its code."""
    parsed = _parse(tag)
    details = [
        _ENGLISH.scripts.get(parsed.script, parsed.script),
        _ENGLISH.territories.get(parsed.region, parsed.region),
        *(_ENGLISH.variants.get(variant.upper(), variant) for variant in parsed.variants),
        *(part.upper() for part in parsed.private),
    ]
    name = _ENGLISH.languages.get(parsed.language, {"cnr": "Montenegrin", "prs": "Dari"}.get(parsed.language))
    detail = ", ".join(filter(None, details))
    return f"{name or parsed.language} ({detail})" if detail else name or parsed.language


def likely_script(tag: str) -> str:
    """The ISO 15924 code of the script that the tag names or implies, such as `Cyrl`. Empty if unknown."""
    return _parse(tag).likely_script


def speaks(rater_tags: Iterable[str], subsample_tag: str) -> bool:
    """Whether a rater may code a subsample: `en` and `en-US` cover each other, but `pt-BR` is not `pt-PT`."""
    return any(_compatible(tag, subsample_tag) for tag in rater_tags)


@lru_cache(maxsize=2**14)
def _compatible(one_tag: str, other_tag: str) -> bool:
    one, other = _parse(one_tag), _parse(other_tag)
    languages = {one.language, other.language}
    if len(languages) > 1 and not ("no" in languages and languages & _NORWEGIAN):
        return False
    if one.place and other.place and one.place != other.place:
        return False
    if (one.script or one.region) and (other.script or other.region) and one.likely_script != other.likely_script:
        return False
    return not (one.variants and other.variants) or one.variants == other.variants


@lru_cache(maxsize=1024)
def _parse(tag: str) -> _Tag:
    spelling = tag.strip().lower().replace("_", "-")
    found = _TAG.fullmatch(_WHOLE_TAGS.get(spelling, spelling)) or _TAG.fullmatch(_codes_by_name().get(spelling, ""))
    if found is None or len(spelling) > MAX_TAG_LENGTH:
        raise _malformed(tag)
    region, private = _region(found["region"] or ""), (found["private"] or "").split("-")[1:]
    if len(region) == 3 and region.isalpha():
        region, private = "", [region.lower(), *private]
    parsed = _Tag(
        _language(found["language"]),
        (found["script"] or "").title(),
        region,
        tuple(found["variants"].split("-")[1:]),
        tuple(private),
    )
    if len(str(parsed)) > MAX_TAG_LENGTH:
        raise _malformed(tag)
    return parsed


def _malformed(tag: str) -> OmethiError:
    return OmethiError(f"{tag[:40]!r} is not a language tag. Write one such as 'en', 'deu', 'pt-BR' or 'ara-jor'.")


def _language(code: str) -> str:
    return _LANGUAGES.get(code) or get_global("language_aliases").get(code, code).split("_")[0]


def _region(code: str) -> str:
    code = code.upper()
    successors = get_global("territory_aliases").get(code, ())
    return _REGIONS.get(code) or (successors[0] if len(successors) == 1 else code)


@cache
def _codes_by_name() -> dict[str, str]:
    return {name.lower(): code.lower().replace("_", "-") for code, name in _ENGLISH.languages.items()}
