"""Interface languages that a site adds: a gettext catalogue for each, as `locale/TAG.po` in its home folder."""

import logging
import os
from pathlib import Path
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po
from django.utils.translation import to_language, to_locale

logger = logging.getLogger(__name__)


def compiled_folder(home: Path) -> Path:
    return home / "locale" / "compiled"


def compile_catalogues(home: Path) -> dict[str, dict[str, Any]]:
    """Describe each language as Django's `LANG_INFO` does. A faulty catalogue is reported, and stops nothing."""
    languages, current = {}, set()
    for source in sorted((home / "locale").glob("*.po")):
        code = to_language(source.stem)
        target = compiled_folder(home) / to_locale(code) / "LC_MESSAGES" / "django.mo"
        try:
            locale = Locale.parse(code, sep="-")
            _compile(source, locale, target)
        except (ValueError, LookupError, OSError, UnknownLocaleError, PoFileError) as error:
            logger.warning("%s is left out: %s. It must be a gettext catalogue named like pt-BR.po.", source, error)
            continue
        current.add(target)
        names = {"name": locale.english_name or code, "name_local": locale.display_name or code}
        languages[code] = {"code": code, "bidi": locale.text_direction == "rtl", **names}
    for withdrawn in set(compiled_folder(home).glob("*/LC_MESSAGES/django.mo")) - current:
        withdrawn.unlink(missing_ok=True)
    return languages


def _compile(source: Path, locale: Locale, target: Path) -> None:
    with source.open("rb") as file:
        written = read_po(file, abort_invalid=True)
    # The header may still be that of the catalogue that was copied, so the file's name decides the plural rule.
    sound = Catalog(locale=locale, fuzzy=False)
    for message in written:
        if message.id and not message.fuzzy:
            # A wrong placeholder would make its page fail.
            if errors := message.check(sound):
                logger.warning("%s, line %s stays in English: %s.", source, message.lineno, errors[0])
            else:
                sound[message.id] = message
    target.parent.mkdir(parents=True, exist_ok=True)
    # Several processes start at once, and none may read half a file.
    draft = target.with_suffix(f".{os.getpid()}")
    with draft.open("wb") as file:
        write_mo(file, sound)
    draft.replace(target)
