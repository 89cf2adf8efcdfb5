"""Who may see an assessment, and which of its subsamples a member codes."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from scoring.cascade.languages import speaks
from scoring.models import Assessment, Member, Role, Subsample, User
from scoring.services.bulk import select_objects, select_rows


def membership(user: User, key: str, role: Role) -> Member:
    """The user's membership, if it has at least this role. An administrator who is no member gets an unsaved one."""
    member = _member(user, key)
    if user.is_superuser:
        member = member or Member(assessment=get_object_or_404(Assessment, key=key))
        member.role = Role.COORDINATOR
    if member is None:
        raise Http404
    if Role.values.index(member.role) < Role.values.index(role):
        raise PermissionDenied
    member.user = user
    return member


def _member(user: User, key: str) -> Member | None:
    sql = """FROM scoring_member m JOIN scoring_assessment a ON a.id = m.assessment_id
        WHERE m.user_id = %(user)s AND a.key = %(key)s"""
    for member, assessment in select_objects({"m": Member, "a": Assessment}, sql, user=user.pk, key=key):
        member.assessment = assessment
        return member
    return None


def item_ids_of(member: Member) -> set[int]:
    rows = select_rows("SELECT item_id FROM scoring_member_items WHERE member_id = %(member)s", member=member.pk)
    return {item for (item,) in rows}


def assessments_of(user: User) -> QuerySet[Assessment]:
    return Assessment.objects.all() if user.is_superuser else Assessment.objects.filter(members__user=user)


def coded_by(member: Member, subsamples: Collection[Subsample], items: set[int] | None = None) -> list[Subsample]:
    """Those of the subsamples that are in the member's languages, and in their items or domains if they have any."""
    if member.pk is None:
        return []
    items = item_ids_of(member) if items is None else items
    spoken = {tag for tag in {subsample.language for subsample in subsamples} if speaks(member.languages, tag)}
    return [
        subsample
        for subsample in subsamples
        if subsample.language in spoken
        and (not (items or member.domains) or subsample.item_id in items or subsample.item.domain in member.domains)
    ]


def may_create_assessments(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.COORDINATOR).exists()
