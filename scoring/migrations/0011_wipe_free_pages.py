"""Earlier releases left deleted text in SQLite's free pages. Rewriting the file removes it."""

from django.db import migrations


def vacuum(apps, schema_editor):
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("VACUUM")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("scoring", "0010_floors_people_and_non_attempts")]
    operations = [migrations.RunPython(vacuum, migrations.RunPython.noop)]
