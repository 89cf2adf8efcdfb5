"""The activity log."""

from scoring.models import Activity, Assessment, User


def log(assessment: Assessment | None, actor: User | None, action: str, summary: str) -> Activity:
    """Call it in the transaction of the change. No actor means a command or the site itself."""
    return Activity.objects.create(assessment=assessment, user=actor, action=action, summary=summary)
