import subprocess
import sys

from omethi_site.catalogues import compile_catalogues, compiled_folder

SHOW_PAGES = """
import django
django.setup()
from django.template.loader import render_to_string
from django.test import RequestFactory
from django.utils import translation
for language in ("ps", "de"):
    with translation.override(translation.get_supported_language_variant(language)):
        print(render_to_string("404.html", request=RequestFactory().get("/")))
"""


def write(home, name, *pairs):
    (home / "locale").mkdir(exist_ok=True)
    entries = "".join(f'\nmsgid "{english}"\nmsgstr "{own}"\n' for english, own in pairs)
    (home / "locale" / name).write_text(entries, encoding="utf-8")


def test_a_catalogue_in_the_home_adds_a_language_or_rewords_one(tmp_path, monkeypatch):
    write(tmp_path, "ps.po", ("Page not found", "پاڼه ونه موندل شوه"))
    write(tmp_path, "de.po", ("Page not found", "Hier ist nichts"))
    monkeypatch.setenv("OMETHI_HOME", str(tmp_path))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "omethi_site.settings")
    pages = subprocess.run([sys.executable, "-c", SHOW_PAGES], capture_output=True, text=True, check=True).stdout
    added = ('<html lang="ps" dir="rtl">', "پاڼه ونه موندل شوه", 'lang="ps">پښتو<', "Go to the start page")
    assert [text for text in (*added, "Hier ist nichts", "Diese Seite gibt es nicht") if text not in pages] == []


def test_a_faulty_catalogue_or_entry_is_named_and_left_out(tmp_path, caplog):
    write(tmp_path, "pt_BR.po", ("Saved %(name)s.", "Salvo %(nome)s."), ("Close", "Fechar"))
    write(tmp_path, "french.po", ("Close", "Fermer"))
    (tmp_path / "locale" / "it.po").write_text("Close = Chiudi")
    assert list(compile_catalogues(tmp_path)) == ["pt-br"]
    assert all(named in caplog.text for named in ("pt_BR.po, line 2", "french.po is left out", "it.po is left out"))
    [compiled] = compiled_folder(tmp_path).glob("*/*/*.mo")
    assert (b"Fechar" in compiled.read_bytes(), b"Salvo" in compiled.read_bytes()) == (True, False)
    (tmp_path / "locale" / "pt_BR.po").unlink()
    assert (compile_catalogues(tmp_path), compiled.exists()) == ({}, False)
