"""The demo assessment: synthetic responses, brought in through the same import as real ones."""

import secrets
import tempfile
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from scoring.cascade.records import Source
from scoring.demo import write_demo_files
from scoring.errors import OmethiError
from scoring.models import Assessment, Role, Subsample, User
from scoring.services.accounts.members import create_user, set_member
from scoring.services.assessments.settings import configure, create_assessment
from scoring.services.imports import ImportRequest, import_responses
from scoring.tables.reading.mapping import ColumnMap

KEY = "demo"
CAST = {"demo-coordinator": Role.COORDINATOR, "demo-rater": Role.RATER}


def prepare_demo() -> dict[str, str]:
    """Create what is missing, and return new passwords by name: they are never stored in the clear, or fixed."""
    assessment = Assessment.objects.filter(key=KEY).first() or _create()
    if not assessment.synthetic:
        message = _("The key '%(key)s' belongs to a real assessment. Set OMETHI_HOME to another folder.")
        raise OmethiError(message % {"key": KEY})
    if not assessment.batches.visible().exists():
        with tempfile.TemporaryDirectory() as folder:
            items, responses = write_demo_files(Path(folder))
            request = ImportRequest(responses, items=items, batch="Field trial", mapping=ColumnMap(keep=("gender",)))
            import_responses(KEY, request)
    return {name: _admit(assessment, name, role) for name, role in CAST.items()}


@transaction.atomic
def _create() -> Assessment:
    assessment = create_assessment(KEY, "Demo assessment", actor=None)
    Assessment.objects.filter(pk=assessment.pk).update(synthetic=True)
    # Its items have history enough, and the reference grader would download three more models.
    configure(assessment, actor=None, components=[Source.FLM, Source.TRANSFORMER, Source.SVM])
    return assessment


@transaction.atomic
def _admit(assessment: Assessment, name: str, role: Role) -> str:
    user = User.objects.filter(username=name, memberships__assessment=assessment).first()
    if user is None:
        user = create_user(name, actor=None)
        languages = Subsample.objects.filter(item__assessment=assessment).values_list("language", flat=True)
        set_member(assessment, user, role=role, languages=languages, actor=None)
    password = secrets.token_hex(5)
    user.set_password(password)
    user.save(update_fields=["password"])
    return password
