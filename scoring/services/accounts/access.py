"""Who may see an assessment, and which of its subsamples a member codes."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from scoring.cascade.languages import speaks
from scoring.models import Assessment, Member, Role, Subsample, User
from scoring.services.prepared import prepared


def membership(user: User, key: str, role: Role) -> Member:
    """The user's membership, if it has at least this role. An administrator who is no member gets an unsaved one."""
    member = next(iter(_members(user.pk, key)), None)
    if user.is_superuser:
        member = member or Member(assessment=get_object_or_404(Assessment, key=key))
        member.role = Role.COORDINATOR
    if member is None:
        raise Http404
    if Role.values.index(member.role) < Role.values.index(role):
        raise PermissionDenied
    member.user = user
    return member


@prepared
def _members(user_id: int, key: str) -> QuerySet[Member]:
    return Member.objects.select_related("assessment").filter(user=user_id, assessment__key=key)


@prepared
def item_ids_of(member_id: int) -> QuerySet[Member, int]:
    return Member.objects.filter(pk=member_id, items__isnull=False).values_list("items", flat=True)


def assessments_of(user: User) -> QuerySet[Assessment]:
    return Assessment.objects.all() if user.is_superuser else Assessment.objects.filter(members__user=user)


def coded_by(member: Member, subsamples: Collection[Subsample]) -> list[Subsample]:
    """Those of the subsamples that are in the member's languages, and in their items or domains if they have any."""
    if member.pk is None:
        return []
    items = set(item_ids_of(member.pk))
    spoken = {tag for tag in {subsample.language for subsample in subsamples} if speaks(member.languages, tag)}
    return [
        subsample
        for subsample in subsamples
        if subsample.language in spoken
        and (not (items or member.domains) or subsample.item_id in items or subsample.item.domain in member.domains)
    ]


def may_create_assessments(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.COORDINATOR).exists()
