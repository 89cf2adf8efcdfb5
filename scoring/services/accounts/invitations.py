"""One-time links that set a password, so that nobody needs a mail server or learns another's password."""

import secrets
from datetime import timedelta

from axes.utils import reset as lift_lockout
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Invitation, Role, User
from scoring.services.accounts.members import create_user
from scoring.services.accounts.tokens import digest, revoke_token
from scoring.services.activity import log

LIFETIME = timedelta(days=7)


def administrator_exists() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


def first_administrator_link() -> str | None:
    """The path of a page that creates the first administrator, or None if there is one."""
    return None if administrator_exists() else _issue(None, None)


def may_reset(actor: User, user: User) -> bool:
    """Whether the actor may set this user's password. It must never open more to them than they have already."""
    if not actor.is_active:
        return False
    if actor.is_superuser:
        return True
    memberships = list(user.memberships.all())
    coordinated = {member.assessment_id for member in actor.memberships.all() if member.role == Role.COORDINATOR}
    is_peer = user.has_usable_password() and any(member.role == Role.COORDINATOR for member in memberships)
    return (
        not user.is_superuser
        and not is_peer
        and any(not member.guest for member in memberships)
        and all(member.assessment_id in coordinated for member in memberships)
    )


@transaction.atomic
def invitation_link(user: User, *, actor: User | None) -> str:
    """The path of a page that sets the user's password. It replaces their earlier links."""
    if actor and not may_reset(actor, user):
        raise OmethiError(_("Only an administrator can make a link for %(name)s.") % {"name": user.username})
    if not user.is_active:
        raise OmethiError(_("%(name)s is deactivated. Activate the account first.") % {"name": user.username})
    user.invitations.all().delete()
    for assessment in [None, *(member.assessment for member in user.memberships.all())]:
        log(assessment, actor, "account.invited", f"Made a link that sets {user.username}’s password.")
    return _issue(user, actor)


def _issue(user: User | None, actor: User | None) -> str:
    secret, now = secrets.token_urlsafe(32), timezone.now()
    Invitation.objects.filter(expires_at__lte=now).delete()
    Invitation.objects.create(user=user, issued_by=actor, digest=digest(secret), expires_at=now + LIFETIME)
    return reverse("invitation", args=[secret])


def find_invitation(secret: str) -> Invitation | None:
    """The invitation, if it still holds. It lapses when its issuer could no longer make it."""
    found = Invitation.objects.filter(digest=digest(secret), expires_at__gt=timezone.now()).first()
    if found is None:
        return None
    if found.user is None:
        return None if administrator_exists() else found
    holds = found.user.is_active and (found.issued_by is None or may_reset(found.issued_by, found.user))
    return found if holds else None


@transaction.atomic
def accept(invitation: Invitation, *, password: str, name: str = "") -> User:
    """Use the link up. A new password also ends the account's other sessions, and a reset its tokens."""
    deleted, _tables = Invitation.objects.filter(user=invitation.user).delete()
    if not deleted:
        raise OmethiError(_("This link has been used. Ask for a new one."))
    if invitation.user is None:
        return create_user(name, password=password, admin=True, actor=None)
    user = invitation.user
    if user.has_usable_password():
        # Whoever knew the old password could have made one.
        for token in user.tokens.all():
            revoke_token(token, actor=user)
    user.set_password(password)
    user.save(update_fields=["password"])
    lift_lockout(username=user.username)
    log(None, user, "account.password", f"{user.username} set a password by link.")
    return user
