from django.db import migrations, models


def mark_codes_from_responses(apps, schema_editor):
    codes = apps.get_model("scoring.Code").objects.using(schema_editor.connection.alias)
    codes.filter(item__codes_declared=False).update(from_responses=True)


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="code",
            name="from_responses",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="former_keys",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="item",
            name="former_stems",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="response",
            name="copy_of",
            field=models.CharField(blank=True, db_default="", max_length=255),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(fields=["subsample", "batch", "person_id"], name="response_person"),
        ),
        migrations.RunPython(mark_codes_from_responses, migrations.RunPython.noop),
    ]
