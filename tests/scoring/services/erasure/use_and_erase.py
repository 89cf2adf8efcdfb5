"""Runs inside an installation: puts one person's marked texts through every feature, and then erases that person."""

import json
from io import BytesIO
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile

from raters.services.grouping import chosen
from raters.services.qualification.exemplars import mark
from raters.services.queue.coding import flag
from raters.services.review import pilots, rulings
from scoring.cascade.records import Policy
from scoring.models import Assessment, Code, Job, Meaning, NonAttempt, Response, Subsample, User
from scoring.services.archives.backups import start_backup, write_backup
from scoring.services.archives.job import start_archive, start_unarchive
from scoring.services.assessments.amending import amend
from scoring.services.assessments.codes import edit_code
from scoring.services.assessments.settings import configure
from scoring.services.coding.guides import guide_of
from scoring.services.erasure import erase_person
from scoring.services.exports import ExportRequest, start_export
from scoring.services.grouping.non_attempts import change_list
from scoring.services.imports import ImportRequest, OnConflict, import_responses, save_upload, start_import
from scoring.services.imports.uploads.job import start_joining
from scoring.services.jobs.queue import enqueue
from scoring.services.jobs.runner import run_pending
from scoring.services.learning.trying import try_text
from scoring.services.studies.job import StudyFile, study_history, study_upload
from scoring.services.verdicts.closing import close_batch
from scoring.studies.request import Study, StudyRequest, TableSource
from scoring.tables.reading.mapping import ColumnMap
from tests.builders import add_member
from tests.raters.work import give, take

MARKER, PERSON = "zyxquark", "zyxperson"
HOME = settings.OMETHI_HOME


def row(name, text, code="", person=PERSON, item="q1"):
    return {"response_id": name, "person_id": person, "item": item, "language": "en", "text": text, "code": code}


def theirs(name):
    return Response.objects.get(batch__assessment=trial, external_id=name)


def marked_files():
    files = (file for file in HOME.rglob("*") if file.is_file())
    return [file.name for file in files if any(word.encode() in file.read_bytes() for word in (MARKER, PERSON))]


history = [row("long", " ".join(f"{MARKER}{number}" for number in range(900)), 1), row("short", MARKER, 0)]
history += [row("common", "no idea", 0), row("other", "no idea", 0, "p"), row("replaced", f"{MARKER} at first", 0)]
history += [row(n, f"it {'melts' if n % 2 else 'is wet'} {n % 3}", n % 2, f"p{n}") for n in range(40)]
import_responses("other", ImportRequest(rows=[row("long", "a namesake", 1, "p0")]))
import_responses("trial", ImportRequest(rows=history, batch="history"))
trial, admin = Assessment.objects.get(key="trial"), User.objects.create_superuser("admin")
lead, rater = add_member(trial, "lead", "lead"), add_member(trial, "rater", "rater")
subsample = Subsample.objects.get(item__assessment=trial)
import_responses("trial", ImportRequest(rows=[row("replaced", "later", 0)], on_conflict=OnConflict.REPLACE))
repeated = [one | {"response_id": f"again-{one['response_id']}"} for one in history]
import_responses("trial", ImportRequest(rows=repeated, batch="copies", on_conflict=OnConflict.ADD))
import_responses("trial", ImportRequest(rows=[row(f"w{n}", f"{MARKER}\n waits {n}") for n in range(6)], batch="new"))
configure(trial, actor=None, policy_name="paper", audit_rate=1, components=["flm"])
like = [row(f"like{n}", f"it melts {n % 3}", person=PERSON if n == 0 else f"q{n}") for n in range(9)]
import_responses("trial", ImportRequest(rows=like, batch="audited"))
enqueue(Job.Kind.GROUP, assessment=trial, params={"subsample": subsample.pk})
run_pending()

pilots.start_round(subsample, size=1, actor=lead)
give(take(rater))
pilots.end_round(subsample, actor=lead)
while assignment := take(rater):
    if assignment.response.external_id == "w0":
        flag(assignment.pk, user=rater, comment=f"Is {MARKER} right?")
    elif assignment.response.external_id == "w1":
        flag(assignment.pk, user=rater, comment="")
    else:
        give(assignment)
rulings.rule(theirs("w0"), code="0", seen=rulings.last_decision(theirs("w0")), actor=lead, reply=f"{MARKER} is not.")
rulings.dismiss_flags(theirs("w1"), actor=lead, reply=f"{MARKER} is fine.")
mark(Response.objects.filter(pk=theirs("w0").pk), use="practice", actor=lead)
chosen.add_to_guide(subsample, [theirs(name).pk for name in ("w1", "w2", "common")], code="1", actor=lead)
edit_code(Code.objects.get(item=subsample.item, value="0"), actor=lead, example=f"it is dry\n{MARKER}")
guide_of(Subsample.objects.get(pk=subsample.pk))
change_list(trial, "en", add=[MARKER, "no idea"], actor=lead)
configure(trial, actor=None, components=list(Policy().components))
run_pending()
close_batch(trial.batches.get(name="history"), actor=admin)
amend(Response.objects.filter(pk=theirs("short").pk), code="1", reason=f"{PERSON} meant {MARKER}", actor=admin)

people = ContentFile(f"person_id,school\n{PERSON},{MARKER}\np1,north\n".encode(), "people.csv")
mapping, batches = ColumnMap(keep=("school",)), list(trial.batches.values_list("pk", flat=True))
start_joining(trial, save_upload(trial, people=people), mapping=mapping, batches=batches, actor=admin)
table = f"response_id,item,language,text,code\nshort,q1,en,{MARKER} again,1\n".encode()
start_import(trial, save_upload(trial, responses=ContentFile(table, "again.csv")), mapping=ColumnMap(), actor=admin)
try_text(subsample, text=MARKER, actor=admin)
study = StudyRequest(Study.EVALUATE, Policy(components=("flm",)))
study_history(trial, request=study, batch=None, actor=admin)
for layout in ("long", "ratings", "changes", "codebook", "gradebook"):
    start_export(
        trial, ExportRequest(layout=layout, attempt="last" * (layout == "gradebook")), extension="csv", actor=admin
    )
archive = start_archive(trial, actor=admin)
start_backup(actor=admin)
run_pending()
archive.refresh_from_db()
start_unarchive(ContentFile(archive.file.read_bytes()), key="next", name="Next", actor=admin)
run_pending()
uploaded = StudyFile("study.csv", BytesIO(table + b"b,q1,en,sun,0\n"))
study_upload(trial, request=study, table=uploaded, items=None, source=TableSource(), actor=admin)
left = ("staging-killed/rows", "jobs/999/.killed.partial", "uploads/incoming/killed.upload.csv")
for name in (*left, "models/killed.partial", f"models/{'0' * 64}.safetensors"):
    (HOME / name).parent.mkdir(exist_ok=True)
    (HOME / name).write_text(MARKER)

used = {
    "failed": list(Job.objects.filter(state="failed").values_list("kind", flat=True)),
    "audited": trial.batches.get(name="audited").audits.exists(),
    "copies": Response.objects.filter(person_id=PERSON).exclude(copy_of="").exists(),
    "meanings": Meaning.objects.filter(response__person_id=PERSON).exists(),
    "joined": Response.objects.filter(subgroups__school=MARKER).exists(),
    "carried": Response.objects.filter(person_id=PERSON, batch__assessment__key="next").exists(),
}
erase_person(trial, person_id=PERSON, actor=admin)
found = marked_files()
run_pending()
write_backup(Path("after.zip"))
examples = [entry.example for entry in guide_of(Subsample.objects.get(item__assessment__key="next")).codes]
kept = {"examples": examples, "non_attempts": list(NonAttempt.objects.values_list("text", flat=True))}
print(json.dumps({"used": used, "found": found + marked_files(), "kept": kept}))
