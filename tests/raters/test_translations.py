import gettext
import re

import pytest
from babel.messages.pofile import read_po
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import translation

from tests.raters.messages import ROOT, rater_messages

pytestmark = pytest.mark.parametrize("language", ["de", "es", "ar"])


def test_all_that_a_rater_reads_is_translated_and_compiled(language):
    with (ROOT / f"raters/locale/{language}/LC_MESSAGES/django.po").open("rb") as file:
        written = {(message.context, message.id): message.string for message in read_po(file)}
    compiled = gettext.translation("django", ROOT / "raters/locale", [language])
    messages = rater_messages()
    assert len(messages) > 100
    assert [key for key in messages if not written.get(key)] == []
    for context, text in messages:
        translated = compiled.pgettext(context, text) if context else compiled.gettext(text)
        assert translated == written[context, text]
        assert sorted(re.findall(r"%\(\w+\)\w", translated)) == sorted(re.findall(r"%\(\w+\)\w", text))


def test_the_browsers_language_chooses_the_pages(client, rater, language):
    expected = {"de": ("Anmelden", "Alles gespeichert"), "es": ("Iniciar sesión", "Todo guardado")}
    sign_in, saved = expected.get(language, ("تسجيل الدخول", "تم حفظ الكل"))
    headers = {"Accept-Language": language}
    assert sign_in in client.get("/login/", headers=headers).text
    client.force_login(rater)
    assert saved in client.get("/a/trial/coding/", headers=headers).text


def test_a_weak_password_is_refused_in_the_raters_language(language):
    with translation.override(language), pytest.raises(ValidationError) as refusal:
        validate_password("123")
    assert [message for message in refusal.value.messages if "password" in message] == []
