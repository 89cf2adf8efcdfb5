"""What the coordinators' routes share: the access check, and paging."""

from typing import Any

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from scoring.models import Assessment, Role, User
from scoring.services.accounts.access import membership

LARGEST_PAGE = 1000


def texts(help_text: str, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text, **options)


class PageQuery(serializers.Serializer[Any]):
    page_size = serializers.IntegerField(min_value=1, default=100)
    after = serializers.IntegerField(min_value=0, default=0)


class AfterPagination(BasePagination):
    """Pages by id: as quick at the millionth row as at the first, and no row is skipped when others change."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query = PageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        size = min(query.validated_data["page_size"], LARGEST_PAGE)
        rows = list(queryset.filter(pk__gt=query.validated_data["after"]).order_by("pk")[: size + 1])
        more = len(rows) > size
        self.next = replace_query_param(request.build_absolute_uri(), "after", rows[size - 1].pk) if more else None
        return rows[:size]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"next": self.next, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"next": {"type": "string", "format": "uri", "nullable": True}, "results": schema}
        return {"type": "object", "required": ["next", "results"], "properties": properties}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        described = {"page_size": f"Rows a page: 100 by default, {LARGEST_PAGE} at most.", "after": "The last id seen."}
        return [
            {"name": name, "in": "query", "required": False, "description": text, "schema": {"type": "integer"}}
            for name, text in described.items()
        ]


class CoordinatorView(GenericAPIView[Any]):
    """A route under `assessments/KEY/`: 404 for a non-member, 403 for any role but a coordinator."""

    pagination_class = AfterPagination
    filter_backends = [DjangoFilterBackend]
    owner = "assessment"
    """The lookup that leads from the view's rows to their assessment."""

    assessment: Assessment
    actor: User

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        assert isinstance(request.user, User)
        self.actor = request.user
        self.assessment = membership(self.actor, kwargs["key"], Role.COORDINATOR).assessment

    def get_queryset(self) -> QuerySet[Any]:
        rows = super().get_queryset()
        # The schema's generator asks without a request.
        return rows.filter(**{self.owner: self.assessment}) if hasattr(self, "assessment") else rows.none()

    def valid(self, serializer: type[serializers.BaseSerializer[Any]], data: Any = None) -> dict[str, Any]:
        body = serializer(data=self.request.data if data is None else data)
        body.is_valid(raise_exception=True)
        return dict(body.validated_data)
