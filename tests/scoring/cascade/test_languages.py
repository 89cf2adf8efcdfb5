import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.cascade.languages import base_language, canonical_language, language_name, speaks
from scoring.errors import OmethiError

TAGS = {
    "de": "de", "deu": "de", "GER": "de", "German": "de", " pt_br ": "pt-BR", "ara-jor": "ar-JO", "zho-tap": "zh-TW",
    "esp-esp": "es-ES", "heb-isr": "he-IL", "kaz-kaz": "kk-KZ", "ind-idn": "id-ID", "ara-qat": "ar-QA",
    "sqi-ksv": "sq-XK", "aze-qaz": "az-x-qaz", "val-esp": "ca-ES-valencia", "mne-mne": "cnr-ME", "srp-mne": "sr-ME",
    "zh-hant-tw": "zh-Hant-TW", "ZH-T": "zh-Hant", "es-419": "es-419", "iw": "he", "xyz": "xyz",
}  # fmt: skip


@pytest.mark.parametrize(("tag", "canonical"), TAGS.items())
def test_every_kind_of_tag_gets_its_bcp_47_spelling(tag, canonical):
    assert canonical_language(tag) == canonical


def test_pisa_pairs_of_one_language_stay_apart():
    pairs = ["zho-tap", "zho-hkg", "zho-mac", "zho-qci", "zho-chn", "eng-qsc", "eng-quk", "eng-gbr", "eng"]
    assert len(set(map(canonical_language, pairs))) == len(pairs)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.from_regex(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2,3}|-[0-9]{3})?(-x-[a-z]{1,8})?", fullmatch=True))
def test_a_canonical_tag_is_its_own_spelling(tag):
    canonical = canonical_language(tag)
    assert canonical_language(canonical) == canonical
    assert speaks([tag], canonical)
    assert language_name(canonical)


@pytest.mark.parametrize("tag", ["", " ", "e", "en-", "12", "en us", "<b>", "Klingonese", "en-x" + "-abcdefg" * 9])
def test_a_malformed_tag_is_refused_with_examples(tag):
    with pytest.raises(OmethiError, match=r"not a language tag.*pt-BR"):
        canonical_language(tag)


def test_a_tag_has_a_base_and_a_name():
    assert base_language("por-bra") == "pt"
    assert [language_name(tag) for tag in ("por-bra", "aze-qaz", "xyz")] == [
        "Portuguese (Brazil)",
        "Azerbaijani (QAZ)",
        "xyz",
    ]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("eng", "eng-usa", True),
        ("en-US", "eng-usa", True),
        ("az", "aze-qaz", True),
        ("no", "nob-nor", True),
        ("zh-Hant", "zho-tap", True),
        ("zh", "zh-Hant", True),
        ("pt-BR", "pt-PT", False),
        ("zh-Hans", "zho-tap", False),
        ("sr-Latn", "sr-Cyrl", False),
        ("nb", "nn", False),
        ("en", "de", False),
    ],
)
def test_speaking_is_symmetric(one, other, expected):
    assert speaks([one], other) is speaks([other], one) is expected


def test_a_rater_speaks_any_of_their_languages_and_no_other():
    assert speaks(["de", "en"], "en-GB")
    assert not speaks([], "en")
