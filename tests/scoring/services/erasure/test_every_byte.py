"""After an erasure, a marker from the erased texts is nowhere in the home folder or a new backup."""

import stat
import zipfile

MARKER = b"zyxquark"
USE_AND_ERASE = """
from pathlib import Path
from django.conf import settings
from django.core.files.base import ContentFile
from scoring.services.archives.backups import start_backup, write_backup
from scoring.services.archives.job import start_archive, start_unarchive
from scoring.services.assessments.settings import configure
from scoring.services.erasure import erase_person
from scoring.services.exports import ExportRequest, start_export
from scoring.services.imports import ImportRequest, import_responses, save_upload, start_import
from scoring.services.jobs.runner import run_pending
from scoring.services.learning.trying import try_text
from scoring.tables.reading.mapping import ColumnMap

long = " ".join(f"zyxquark{number}" for number in range(900))
texts = [("gone", long), ("gone", "zyxquark"), *((f"p{n}", f"it melts {n % 3}") for n in range(30))]
rows = [
    {"response_id": n, "person_id": person, "item": "q1", "language": "en", "text": text, "code": n % 2}
    for n, (person, text) in enumerate(texts)
]
for key, its_rows in (("trial", rows), ("other", [rows[0] | {"text": "a namesake"}])):
    import_responses(key, ImportRequest(rows=its_rows))
    configure(Assessment.objects.get(key=key), actor=None, components=["flm"])
trial, admin = Assessment.objects.get(key="trial"), User.objects.create_superuser("admin")
run_pending()
conflicting = ContentFile(b"response_id,item,language,text\\n1,q1,en,zyxquark again\\n", "again.csv")
start_import(trial, save_upload(trial, responses=conflicting), mapping=ColumnMap(), actor=admin)
try_text(Subsample.objects.filter(item__assessment=trial).get(), text="zyxquark", actor=admin)
start_export(trial, ExportRequest(), extension="csv", actor=admin)
archive = start_archive(trial, actor=admin)
start_backup(actor=admin)
run_pending()
archive.refresh_from_db()
start_unarchive(ContentFile(archive.file.read_bytes()), key="next", name="Next", actor=admin)
run_pending()
for left in ("staging-killed/rows", "study-killed/table", "models/killed.partial", "jobs/999/.killed.partial"):
    (settings.OMETHI_HOME / left).parent.mkdir(exist_ok=True)
    (settings.OMETHI_HOME / left).write_text("zyxquark")

print(erase_person(trial, person_id="gone", actor=admin), Response.objects.filter(person_id="gone").get().text)
found = [file.name for file in settings.OMETHI_HOME.rglob("*") if file.is_file() and b"zyxquark" in file.read_bytes()]
print(found)
write_backup(Path("after.zip"))
"""


def test_no_byte_of_an_erased_text_is_left(installation):
    assert installation.python(USE_AND_ERASE).splitlines() == ["4 a namesake", "[]"]
    with zipfile.ZipFile(installation.folder / "after.zip") as backup:
        assert not [name for name in backup.namelist() if MARKER in backup.read(name)]
    assert not list(installation.home.rglob("*.zip"))


def test_a_home_that_others_can_read_keeps_its_data_from_them(installation):
    installation.home.chmod(0o755)
    (installation.home / "omethi.sqlite3").chmod(0o644)
    installation.attempt("status", "-a", "none")
    assert not [name for name in ("omethi.sqlite3", "jobs") if (installation.home / name).stat().st_mode & stat.S_IRWXO]
