"""What an administrator may change about an account."""

from django.db import transaction
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import User
from scoring.services.activity import log


@transaction.atomic
def set_active(user: User, active: bool, *, actor: User) -> None:
    """A deactivated account can neither sign in nor use its tokens. Its ratings stay."""
    _refuse_own(user, actor)
    user.is_active = active
    user.save(update_fields=["is_active"])
    user.invitations.all().delete()
    verb = "Activated" if active else "Deactivated"
    for assessment in [None, *(member.assessment for member in user.memberships.all())]:
        log(assessment, actor, f"account.{verb.lower()}", f"{verb} {user.username}.")


@transaction.atomic
def set_administrator(user: User, on: bool, *, actor: User) -> None:
    _refuse_own(user, actor)
    user.is_superuser = on
    user.save(update_fields=["is_superuser"])
    log(None, actor, "account.role", f"{user.username} is {'now' if on else 'no longer'} an administrator.")


def _refuse_own(user: User, actor: User) -> None:
    """This also keeps one administrator at all times."""
    if user == actor:
        raise OmethiError(_("You cannot change your own account. Ask another administrator."))
