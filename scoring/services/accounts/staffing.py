"""Brings people into an assessment, and says who codes what by when."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Assessment, Item, Member, Role, Subsample, User
from scoring.services.accounts.access import coded_by
from scoring.services.accounts.invitations import invitation_link, may_reset
from scoring.services.accounts.members import create_user, set_member, user_named
from scoring.services.activity import log


@transaction.atomic
def invite(
    assessment: Assessment, *, names: Sequence[str], role: Role, languages: Sequence[str], actor: User
) -> list[tuple[User, str | None]]:
    """Add all the names or none. An account without a password comes with a link, if the actor may make one."""
    invited: list[tuple[User, str | None]] = []
    for name in names:
        known = user_named(name)
        if known and assessment.members.filter(user=known).exists():
            raise OmethiError(_("%(name)s is a member already.") % {"name": known.username})
        user = known or create_user(name, actor=actor)
        guest = known is not None and not actor.is_superuser and not _is_unclaimed(known)
        member = set_member(assessment, user, role=role, languages=languages, actor=actor)
        Member.objects.filter(pk=member.pk).update(guest=guest)
        linked = not user.has_usable_password() and may_reset(actor, user)
        invited.append((user, invitation_link(user, actor=actor) if linked else None))
    return invited


def _is_unclaimed(user: User) -> bool:
    """The account has no password, opens nothing, and waits for nobody's link."""
    waiting = user.invitations.filter(expires_at__gt=timezone.now())
    return not (user.has_usable_password() or user.is_superuser or user.memberships.exists() or waiting.exists())


@transaction.atomic
def assign(
    members: Iterable[Member],
    *,
    items: Sequence[Item],
    domains: Sequence[str],
    languages: Sequence[str] = (),
    actor: User | None,
) -> None:
    """Replace the members' items and domains (none means every item), and their languages if any are given."""
    for member in members:
        if languages:
            member = set_member(
                member.assessment, member.user, role=Role(member.role), languages=languages, actor=actor
            )
        if set(member.items.all()) == set(items) and set(member.domains) == set(domains):
            continue
        member.domains = list(domains)
        member.save(update_fields=["domains"])
        member.items.set(items)
        scope = ", ".join([*domains, *(item.key for item in items)]) or "every item"
        log(member.assessment, actor, "member.assigned", f"{member.user.username} now codes {scope}.")


@transaction.atomic
def schedule(
    assessment: Assessment, subsamples: QuerySet[Subsample], *, priority: int, deadline: date | None, actor: User | None
) -> int:
    count = subsamples.update(priority=priority, deadline=deadline)
    due = f"deadline {deadline.isoformat()}" if deadline else "no deadline"
    log(assessment, actor, "subsample.scheduled", f"Gave {count} subsamples priority {priority} and {due}.")
    return count


def raters_of(assessment: Assessment, subsamples: Sequence[Subsample]) -> Counter[int]:
    """How many active members may code each subsample, by its id."""
    members = assessment.members.filter(user__is_active=True)
    return Counter(one.pk for member in members for one in coded_by(member, subsamples))


def raters_needed(assessment: Assessment) -> int:
    double_coded = assessment.double_code_share or assessment.double_code_count
    return assessment.double_code_raters if double_coded else 1
