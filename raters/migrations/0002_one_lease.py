from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("raters", "0001_initial")]
    operations = [migrations.RemoveField(model_name="assignment", name="expires_at")]
