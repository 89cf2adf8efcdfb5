"""Posting responses, and polling for their codes."""

import time
from typing import Any

import django_filters as filters
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response as Reply

from scoring.api.base import LARGEST_PAGE, CoordinatorView
from scoring.cascade.languages import canonical_language, speaks
from scoring.models import Batch, Code, Response, Subsample
from scoring.models.responses import SOURCES
from scoring.services.imports import ImportRequest, OnConflict, import_responses
from scoring.tables import limits
from scoring.tables.names import RESPONSE_ROLES, recognise
from scoring.tables.reading.mapping import ColumnMap

PATIENCE_SECONDS = 20


class ResponseSerializer(serializers.ModelSerializer[Response]):
    response_id = serializers.CharField(source="external_id")
    item = serializers.CharField(source="item_key")
    language = serializers.CharField()
    code = serializers.CharField(help_text="Empty while the response waits.")
    score = serializers.FloatField(allow_null=True)
    source = serializers.CharField(help_text="Empty while the response waits.")  # type: ignore[assignment]
    reason = serializers.CharField(help_text="Why people still owe it a code, or empty.")
    final = serializers.BooleanField(
        help_text="Whether it has a code in a closed batch, which only an amendment changes."
    )

    class Meta:
        model = Response
        fields = [
            *("id", "response_id", "person_id", "item", "language", "text", "context"),
            *("code", "score", "source", "confidence", "reason", "batch", "final"),
        ]


class ResponseFilter(filters.FilterSet):
    item = filters.CharFilter("subsample__item__key")
    domain = filters.CharFilter("subsample__item__domain")
    language = filters.CharFilter(method="in_language")
    batch = filters.NumberFilter("batch_id", min_value=0, max_value=2**62)
    response_id = filters.CharFilter(method="with_id")
    person_id = filters.CharFilter(strip=False)
    source = filters.ChoiceFilter(choices=SOURCES)
    waiting = filters.BooleanFilter(method="still_waiting", label="Whether it has no code, and may yet get one.")
    final = filters.BooleanFilter()

    def in_language(self, rows: QuerySet[Response], name: str, tag: str) -> QuerySet[Response]:
        """As in an export, `de` takes `de-AT` too."""
        wanted, known = [canonical_language(tag)], Subsample.objects.values_list("language", flat=True).distinct()
        return rows.filter(subsample__language__in=[language for language in known if speaks(wanted, language)])

    def with_id(self, rows: QuerySet[Response], name: str, value: str) -> QuerySet[Response]:
        # Naming the subsamples lets the database use the index on subsample and id.
        return rows.filter(subsample__in=Subsample.objects.values("pk"), external_id=value)

    def still_waiting(self, rows: QuerySet[Response], name: str, waiting: bool) -> QuerySet[Response]:
        waits = Q(source="", batch__state=Batch.State.OPEN)
        return rows.filter(waits if waiting else ~waits)


def _optional(help_text: str) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, allow_null=True, help_text=help_text)


class PostedResponseSerializer(serializers.Serializer[Any]):
    response_id = serializers.CharField(max_length=limits.NAME_LENGTH, help_text="Unique within the item and language.")
    item = serializers.CharField(max_length=limits.NAME_LENGTH)
    language = serializers.CharField(max_length=35)
    text = serializers.CharField(allow_blank=True, allow_null=True, trim_whitespace=False)
    context = serializers.CharField(default="", allow_blank=True, allow_null=True, trim_whitespace=False)  # type: ignore[assignment]
    person_id = _optional("Needed for the matrix exports.")
    code = _optional("A response with a code is history, unless `source` names a machine.")
    score = _optional("The code's score, or the code where there is none.")
    source = _optional("Who gave the code, as in a file. By default, a person.")  # type: ignore[assignment]
    rater = _optional("The name of whoever gave the code.")
    sampled = serializers.BooleanField(default=None, allow_null=True, help_text="Whether history is a random sample.")
    subgroups = serializers.DictField(child=serializers.CharField(allow_blank=True), default=dict)

    def validate_subgroups(self, subgroups: dict[str, str]) -> dict[str, str]:
        """They become columns beside the others, where a subgroup `score` would pass for a human code."""
        if taken := recognise(subgroups, RESPONSE_ROLES):
            raise serializers.ValidationError(f"A subgroup cannot be called {next(iter(taken.values()))}.")
        if not all(name.strip() and name.isprintable() and len(name) <= limits.NAME_LENGTH for name in subgroups):
            raise serializers.ValidationError(
                f"A subgroup's name is one line of up to {limits.NAME_LENGTH} characters."
            )
        return subgroups


class DeliverySerializer(serializers.Serializer[Any]):
    responses = PostedResponseSerializer(many=True, allow_empty=False, max_length=LARGEST_PAGE)  # type: ignore[call-arg]
    batch = serializers.CharField(max_length=255, default="API", help_text="They join the open batch of this name.")
    on_conflict = serializers.ChoiceField([choice.value for choice in OnConflict], default=OnConflict.REFUSE.value)
    confirm = serializers.BooleanField(default=False, help_text="Accept the proposed reply to each question.")


class DeliveryReceiptSerializer(serializers.Serializer[Any]):
    batch = serializers.IntegerField(allow_null=True, help_text="Null if nothing was added.")
    added = serializers.IntegerField()
    unchanged = serializers.IntegerField(help_text="Rows that were there already.")
    conflicts = serializers.IntegerField()
    replaced = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class Busy(exceptions.APIException):
    status_code = 503
    default_detail = "Another import into this assessment is running. Nothing was stored: post again shortly."
    wait = PATIENCE_SECONDS


@extend_schema(tags=["responses"])
class ResponseView(CoordinatorView):
    serializer_class = ResponseSerializer
    owner = "batch__assessment"
    queryset = Response.objects.visible().annotate(
        item_key=F("subsample__item__key"),
        language=F("subsample__language"),
        score=Subquery(Code.objects.filter(item=OuterRef("subsample__item"), value=OuterRef("code")).values("score")),
        final=Q(batch__state=Batch.State.CLOSED) & ~Q(code=""),
    )


class ResponseDetail(ResponseView, generics.RetrieveAPIView[Any]):
    """One response with its current code."""


class ResponseList(ResponseView, generics.ListAPIView[Any]):
    """Responses with their current codes, oldest first."""

    filterset_class = ResponseFilter
    parser_classes = [JSONParser]

    @extend_schema(request=DeliverySerializer, responses=dict.fromkeys([200, 201], DeliveryReceiptSerializer))
    def post(self, request: Request, key: str) -> Reply:
        """Add up to 1,000 responses, all or none. Posting them again adds nothing. A bare list will do as the body."""
        body = self.valid(DeliverySerializer, {"responses": request.data} if isinstance(request.data, list) else None)
        kept = tuple(sorted({name for row in body["responses"] for name in row["subgroups"]}))
        rows = [
            {name: row["subgroups"].get(name, "") for name in kept} | {k: v for k, v in row.items() if k != "subgroups"}
            for row in body["responses"]
        ]
        deadline = time.monotonic() + PATIENCE_SECONDS

        def give_up_waiting(share: float, message: str) -> None:
            if time.monotonic() > deadline:
                raise Busy

        delivery = ImportRequest(
            rows=rows,
            batch=body["batch"],
            append=True,
            mapping=ColumnMap(keep=kept, confirm=body["confirm"]),
            on_conflict=OnConflict(body["on_conflict"]),
        )
        result = import_responses(key, delivery, actor=self.actor, progress=give_up_waiting)
        return Reply(DeliveryReceiptSerializer(result).data, status=201 if result.added else 200)
