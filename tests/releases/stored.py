"""What is asked of stored data, both when a release records it and when a later one opens it."""

import csv
import json

KEYS = ("assured", "paper")
LAYOUTS = ("long", "ratings", "scores", "codebook", "changes")


def base_models(folder):
    english = {f"OMETHI_ENGLISH_{use}_MODEL": "" for use in ("BERT", "SENTENCE", "ENTAILMENT")}
    return {"OMETHI_TRANSFORMER_MODEL": str(folder), "OMETHI_SENTENCE_MODEL": str(folder), **english}


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def exports_of(site, key):
    """All from one process, since starting one takes longer than the exports."""
    site.python(f"""
from django.core.management import call_command
for layout in {LAYOUTS}:
    call_command("export", "-a", {key!r}, "--layout", layout, "--out", f"{{layout}}.jsonl")""")
    files = {layout: (site.folder / f"{layout}.jsonl").read_bytes() for layout in LAYOUTS}
    return {layout: list(map(json.loads, content.splitlines())) for layout, content in files.items()}


def codes_for(site, key, rows):
    """What the saved cascades make of new responses: code, source and version, by item and response id."""
    site.run("import", write_rows(site.folder / "next.csv", rows), "-a", key, "--batch", "next")
    assert site.run("score", "-a", key)["warnings"] == []
    return {
        f"{row['item']} {row['response_id']}": [row["code"], row["source"], row["cascade_version"]]
        for row in site.export(key, "--batch", "next")
        if row["source"]
    }


def transformer_probabilities(site):
    """So small a transformer learns too little to be let code, so it is asked directly."""
    script = """
from scoring.cascade import Answer
from scoring.cascade.classifiers.transformer import Transformer
from scoring.services.learning.cascades import resources
part = Subsample.objects.get(item__assessment__key="paper").transformer_part
found = Transformer.load(part, resources()).predict([Answer("it gets no light"), Answer("the soil is too dry")])
print([float(one.probabilities[code]) for one in found for code in "012"])"""
    return json.loads(site.python(script))
