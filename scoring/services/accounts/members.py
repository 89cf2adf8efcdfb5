"""Creates accounts and gives them roles."""

import re
from collections.abc import Iterable

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from scoring.cascade.languages import canonical_language
from scoring.errors import OmethiError
from scoring.models import Assessment, Member, Role, User
from scoring.services.activity import log


def user_named(name: str) -> User | None:
    """Letter case does not matter. `iexact` would mind it outside ASCII on SQLite."""
    name = User.normalize_username(name)
    alike = User.objects.filter(username__iregex=f"^{re.escape(name)}$")
    return User.objects.filter(username=name).first() or alike.order_by("pk").first()


@transaction.atomic
def create_user(name: str, password: str | None = None, admin: bool = False, *, actor: User | None) -> User:
    """Without a password, the account opens only through an invitation or a token."""
    if user_named(name):
        raise OmethiError(_("The name '%(name)s' is taken. Choose another.") % {"name": name})
    user = User(username=name, is_superuser=admin)
    user.set_password(password)
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        message = _("The account '%(name)s' was not created. %(cause)s")
        raise OmethiError(message % {"name": name, "cause": " ".join(error.messages)}) from error
    user.save()
    log(None, actor, "account.created", f"Created the {'administrator' if admin else 'account'} {name}.")
    return user


@transaction.atomic
def set_member(
    assessment: Assessment, user: User, *, role: str, languages: Iterable[str] = (), actor: User | None
) -> Member:
    """Add the user to the assessment, or replace their role and languages there."""
    if role not in Role.values:
        message = _("'%(role)s' is not a role. Choose from %(roles)s.")
        raise OmethiError(message % {"role": role, "roles": ", ".join(Role.values)})
    tags = sorted({canonical_language(tag) for tag in languages})
    if role != Role.COORDINATOR:
        _keep_a_coordinator(assessment, user, actor)
    if role != Role.COORDINATOR and actor and not actor.is_superuser and user.has_usable_password():
        # A coordinator may not reset a fellow coordinator's password, and demoting them first must not change that.
        assessment.members.filter(user=user, role=Role.COORDINATOR).update(guest=True)
    member, _created = Member.objects.update_or_create(
        assessment=assessment, user=user, defaults={"role": role, "languages": tags}
    )
    log(assessment, actor, "member.set", f"Made {user.username} a {role} for {', '.join(tags) or 'no language'}.")
    return member


@transaction.atomic
def remove_member(member: Member, *, actor: User | None) -> None:
    """Their ratings stay."""
    _keep_a_coordinator(member.assessment, member.user, actor)
    log(member.assessment, actor, "member.removed", f"Removed {member.user.username}, a {member.role}.")
    member.delete()
    if not (member.user.is_superuser or member.user.memberships.exists()):
        member.user.invitations.all().delete()


def _keep_a_coordinator(assessment: Assessment, leaving: User, actor: User | None) -> None:
    """Only an administrator, who opens every assessment, may leave one without a coordinator."""
    if actor is None or actor.is_superuser:
        return
    coordinators = assessment.members.filter(role=Role.COORDINATOR, user__is_active=True)
    if [member.user_id for member in coordinators.select_for_update(of=["self"]).order_by("pk")] == [leaving.pk]:
        message = _("%(name)s is the only coordinator. Make somebody else a coordinator first.")
        raise OmethiError(message % {"name": leaving.username})
