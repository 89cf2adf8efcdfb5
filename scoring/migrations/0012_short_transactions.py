from django.db import migrations, models


def mark_carried_out(apps, schema_editor):
    refutations = apps.get_model("scoring", "Refutation").objects.using(schema_editor.connection.alias)
    refutations.exclude(returned=None).update(carried_out=True)


class Migration(migrations.Migration):
    dependencies = [("scoring", "0011_wipe_free_pages")]

    operations = [
        migrations.RemoveIndex(model_name="response", name="response_group"),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(fields=["subsample", "match_key", "source", "code"], name="response_group"),
        ),
        migrations.AddField(model_name="refutation", name="carried_out", field=models.BooleanField(default=False)),
        migrations.RunPython(mark_carried_out, migrations.RunPython.noop),
    ]
