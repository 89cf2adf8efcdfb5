"""After an erasure, a marker from the erased texts is nowhere in the home folder or a new backup."""

import json
import stat
import zipfile

MARKERS = (b"zyxquark", b"zyxperson")


def test_no_byte_of_an_erased_text_is_left(installation, tiny_model_folder):
    models = ("TRANSFORMER", "SENTENCE", "ENGLISH_BERT", "ENGLISH_SENTENCE", "ENGLISH_ENTAILMENT")
    installation.environment |= {f"OMETHI_{name}_MODEL": str(tiny_model_folder) for name in models}
    outcome = json.loads(installation.python("import tests.scoring.services.erasure.use_and_erase"))
    assert outcome["used"].pop("failed") == ["import"]
    assert all(outcome["used"].values()), outcome["used"]
    assert outcome["found"] == []
    assert outcome["kept"] == {"examples": ["it is dry", "no idea"], "non_attempts": ["no idea"] * 2}
    with zipfile.ZipFile(installation.folder / "after.zip") as backup:
        assert not [name for name in backup.namelist() for marker in MARKERS if marker in backup.read(name)]
    assert not list(installation.home.rglob("*.zip"))


def test_a_home_that_others_can_read_keeps_its_data_from_them(installation):
    installation.home.chmod(0o755)
    (installation.home / "omethi.sqlite3").chmod(0o644)
    installation.attempt("status", "-a", "none")
    assert not [name for name in ("omethi.sqlite3", "jobs") if (installation.home / name).stat().st_mode & stat.S_IRWXO]
