"""Release 0.1.0 let history that was imported twice vouch for itself. A job finds the copies, before any training."""

from django.db import migrations


def queue_jobs(apps, schema_editor):
    tallies, jobs = (
        apps.get_model("scoring", name).objects.using(schema_editor.connection.alias) for name in ("Tally", "Job")
    )
    for pk in sorted(set(tallies.filter(imported=True).values_list("batch__assessment", flat=True))):
        jobs.create(kind="copies", assessment_id=pk, target=f"assessment:{pk}", queue="quick", priority=1)


class Migration(migrations.Migration):
    dependencies = [("scoring", "0004_verdicts_for_stored_data")]

    operations = [migrations.RunPython(queue_jobs, migrations.RunPython.noop)]
