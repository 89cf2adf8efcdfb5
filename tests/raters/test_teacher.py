"""One person marks a small exam, under the default settings."""

import csv
import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from scoring.models import Batch, Item, Job, Member, Response
from scoring.services.jobs.runner import run_pending
from tests.raters.groups.coder import DOGS, DRYING, Coder

OUR_WORDS = re.compile(r"subsample|FLM|assurance", re.IGNORECASE)
FOLDED = re.compile(r"<(select|script)\b.*?</\1>|<summary>Advanced</summary>.*?</details>", re.DOTALL)


@pytest.mark.long
def test_the_way_from_a_new_exam_to_its_gradebook_needs_none_of_our_words(admin, tiny_models, client):
    client.force_login(admin)

    def read(path, data=None):
        """The page that it leads to, once the jobs are done."""
        if data is not None:
            path = client.post(path, data).url
        run_pending()
        page = client.get(path)
        assert page.status_code == 200
        assert not OUR_WORDS.findall(html.unescape(strip_tags(FOLDED.sub("", page.text)))), path
        return page

    read("/new/")
    read("/new/", {"name": "Trial"})
    rows = [f"s{at},q{item},en,{text}" for at, text in enumerate(DRYING[:5] + DOGS[:5]) for item in range(1, 6)]
    files = {
        "responses": SimpleUploadedFile("exam.csv", "\n".join(["person_id,item,language,text", *rows]).encode()),
        "items": SimpleUploadedFile("items.csv", b"item,max_score\nq1,2\nq2,2\nq3,2\nq4,2\nq5,2\n"),
    }
    read(read("/a/trial/imports/", files).request["PATH_INFO"], {"action": "import"})
    assert "Do the coding yourself" in read("/a/trial/").text
    yourself, closing = f"/a/trial/members/{Member.objects.get().pk}/?then=coding", f"batches/{Batch.objects.get().pk}"
    assert read(yourself).context["role"]["languages"].value() == ["en"]
    read(yourself, {"role": "coordinator", "languages": "en"})
    assert "50 responses wait for you" in read("/a/trial/").text
    for path in ("coding/pages/", f"{closing}/close/", "settings/", "imports/"):
        read(f"/a/trial/{path}")

    assert len(Coder(admin).finish(lambda text: "2" if "water" in text else "0")) == 10
    assert "layout=gradebook" in read("/a/trial/coding/idle/").text
    item, response = Item.objects.first().pk, Response.objects.first().pk
    for path in ("", "items/", f"items/{item}/", "responses/", f"responses/{response}/", f"{closing}/close/"):
        read(f"/a/trial/{path}")
    assert read(f"/a/trial/{closing}/close/", {}).context["form"].layout == "gradebook"
    read("/a/trial/exports/?layout=gradebook", {"extension": "csv"})
    download = client.get(f"/jobs/{Job.objects.get(kind='export').pk}/download/")
    gradebook = csv.DictReader(b"".join(download.streaming_content).decode("utf-8-sig").splitlines())
    assert [float(row["total"]) for row in gradebook] == [10] * 5 + [0] * 5
