from django.db import migrations, models


def read_causes_from_the_log(apps, _editor):
    logged = apps.get_model("scoring", "Activity").objects.filter(action="qualification.paused")
    for one in apps.get_model("raters", "Qualification").objects.exclude(paused_at=None):
        own = logged.filter(assessment=one.item.assessment_id, summary__startswith=f"Paused {one.user.username} on ")
        if entry := own.filter(created_at__gte=one.paused_at).order_by("created_at").first():
            one.pause_cause = "lead" if entry.user_id else "checks"
            one.save(update_fields=["pause_cause"])


class Migration(migrations.Migration):
    dependencies = [("raters", "0002_one_lease")]

    operations = [
        migrations.AddField(
            model_name="qualification",
            name="pause_cause",
            field=models.CharField(blank=True, choices=[("checks", "Checks"), ("lead", "Lead")], max_length=10),
        ),
        migrations.RunPython(read_causes_from_the_log, migrations.RunPython.noop),
    ]
