"""Release 0.1.0 let history that was imported twice vouch for itself. Its copies stop teaching."""

from collections import defaultdict
from itertools import chain

from django.db import migrations
from django.db.models import F

from scoring.tables.repeats.between import Arrivals, pair_repeat, pair_shared
from scoring.tables.repeats.entries import Written, text_key
from scoring.tables.repeats.within import Multiples, pair_within


def copies_among(batches):
    earlier = []
    for rows in batches:
        own = Multiples.of(rows)
        pairs = pair_within(rows, own, own.times, {})
        for stored in earlier:
            paired = {row for row, _ in pairs}
            left = [row for row in rows if row not in paired]
            overlap = Arrivals(left).overlap(stored, {})
            if overlap.is_repeat:
                pairs += chain(*pair_repeat(left, stored, overlap.by_person, {}))
            else:
                pairs += pair_shared(left, stored, people=overlap.same_people, texts=overlap.shares_rows)
        paired = {row for row, _ in pairs}
        if kept := [row for row in rows if row not in paired]:
            earlier.append(kept)
        yield from pairs


def mark_copies(apps, schema_editor):
    responses, subsamples, versions, jobs = (
        apps.get_model("scoring", name).objects.using(schema_editor.connection.alias)
        for name in ("Response", "Subsample", "CascadeVersion", "Job")
    )
    history = responses.filter(imported=True, excluded=False).exclude(batch__state="loading").order_by("pk")
    for pk, assessment, item, language in list(
        subsamples.values_list("pk", "item__assessment", "item__key", "language")
    ):
        batches = defaultdict(list)
        rows = history.filter(subsample=pk).values_list(
            "batch", "pk", "external_id", "person_id", "text", "context", "code"
        )
        for batch, number, name, person, text, context, code in rows:
            if key := text_key(text, context):
                batches[batch].append(Written(number, name, person, key, code))
        pairs = list(copies_among(batches.values()))
        for copy, original in pairs:
            responses.filter(pk=copy.number).update(copy_of=original.response_id, excluded=True, in_sample=False)
        if pairs:
            forgotten = {"pinned_version": None, "transformer_part": None, "reference_part": None}
            subsamples.filter(pk=pk).update(stale=F("stale") + 1, outdated=True, **forgotten)
            versions.filter(subsample=pk).update(pruned=True)
            title, params = f"{item} ({language})", {"subsample": pk}
            jobs.create(
                kind="score",
                assessment_id=assessment,
                target=f"subsample:{pk}",
                title=title,
                params=params,
                queue="quick",
            )


class Migration(migrations.Migration):
    dependencies = [("scoring", "0004_verdicts_for_stored_data")]

    operations = [migrations.RunPython(mark_copies, migrations.RunPython.noop)]
