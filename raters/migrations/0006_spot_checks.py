import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("raters", "0005_coding_by_groups")]

    operations = [
        migrations.RenameModel("Reading", "SpotCheck"),
        migrations.AlterField(
            model_name="spotcheck",
            name="response",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="spot_checks", to="scoring.response"
            ),
        ),
    ]
