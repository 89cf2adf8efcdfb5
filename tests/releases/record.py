"""Stores what this release writes, for every later one to open: `python -m tests.releases.record`.

Run it once, at the release. The responses are generated, and a tiny XLM-R stands for every pretrained model.
"""

import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import django

from tests.forks import fork_server
from tests.releases.stored import KEYS, base_models, codes_for, exports_of, transformer_probabilities, write_rows
from tests.scoring.cascade import plant_item, small_items
from tests.tiny_models import build_tiny_model


def responses(key, name, counts, *, coded):
    """Rows for the plant item and, under `assured`, for small items that only the reference grader can code."""
    seed = len(name)
    examples = {"plant": plant_item.examples(counts[0], seed, noise=0.01)}
    if key == "assured":
        examples |= {f"q{number}": small_items.item(number, counts[1], seed)[1] for number in range(7)}
    return [
        {
            "response_id": f"{name}-{at}",
            "person_id": f"{name}-{at}",
            "item": item,
            "language": "en",
            "text": example.answer.text,
            "code": example.code if coded else "",
            "gender": "fm"[at % 2],
        }
        for item, found in examples.items()
        for at, example in enumerate(found)
    ]


def items():
    questions = [small_items.item(number, 1, 0)[0] for number in range(7)]
    return [{"item": one.item, "question": one.stem, "reference_answer": one.references[0]} for one in questions]


def build(site, key):
    def bring(name, counts, *options, coded=False):
        file = write_rows(site.folder / "in.csv", responses(key, name, counts, coded=coded))
        site.run("import", file, "-a", key, "--batch", name, "--keep", "gender", *options)

    guides = ["--items", write_rows(site.folder / "items.csv", items())] if key == "assured" else []
    bring("history", (240, 14), *guides, coded=True)
    site.run("configure", "-a", key, "--policy", key, "--target", "0.9", "--double-code", "0.1", "--audit-minimum", "1")
    if key == "assured":
        site.run("configure", "-a", key, "--floor", "0")
    bring("spring", (30, 3))
    site.run("score", "-a", key)
    site.python(f"""
from raters.services.queue.coding import give_code
from raters.services.queue.assigning import next_assignment
from scoring.services.accounts.members import create_user, set_member
for name in ("{key}-first", "{key}-second"):
    user = create_user(name, actor=None)
    member = set_member(Assessment.objects.get(key="{key}"), user, role="rater", languages=["en"], actor=None)
    while assignment := next_assignment(member):
        give_code(assignment.pk, user=user, code="01"[len(assignment.response.text + name) % 3 > 0])""")
    site.run("close", "-a", key, "--batch", "spring", "--force")
    people = [{"person_id": f"spring-{at}", "school": at % 3, "weight": 1 + at / 4} for at in range(30)]
    site.run("import", "-a", key, "--people", write_rows(site.folder / "people.csv", people), "--confirm")
    site.python(f"""
from scoring.services.assessments.amending import amend
appealed = Response.objects.filter(batch__assessment__key="{key}", external_id__in=["spring-1", "spring-2"])
amend(appealed, code="1", reason="An appeal", actor=User.objects.get(username="{key}-first"))""")
    site.run("configure", "-a", key, "--double-code", "0", "--audit", "0")
    bring("late autumn", (20, 2))
    site.run("score", "-a", key)


def record(target, scratch):
    from tests.installation import Installation  # It needs Django's set-up.

    site = Installation(scratch, **base_models(build_tiny_model(scratch / "base")))
    for key in KEYS:
        build(site, key)
    token = site.add_user("keeper", "coordinator", "assured")
    target.mkdir()
    site.run("archive", "-a", "assured", "--out", target / "archive.zip")
    site.run("backup", target / "backup.zip")
    shutil.make_archive(target / "base", "zip", scratch / "base")
    shutil.rmtree(site.home / "vectors")
    (site.home / "secret_key").unlink()
    shutil.make_archive(target / "home", "zip", site.home)

    expected = {"token": token, "exports": {key: exports_of(site, key) for key in KEYS}, "next": {}, "codes": {}}
    expected["transformer"] = transformer_probabilities(site)
    for key in KEYS:
        expected["next"][key] = responses(key, "next", (60, 4), coded=False)
        expected["codes"][key] = codes_for(site, key, expected["next"][key])
    (scratch / "expected.json").write_text(json.dumps(expected), encoding="utf-8")
    shutil.make_archive(target / "expected", "zip", scratch, "expected.json")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    del os.environ["DJANGO_SETTINGS_MODULE"]
    with tempfile.TemporaryDirectory() as folder, fork_server():
        record(Path(__file__).with_name(version("omethi")), Path(folder))
