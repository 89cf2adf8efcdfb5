"""Assessments, their status and their items."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from scoring.api.base import AfterPagination, CoordinatorView
from scoring.cascade.records import COMPONENTS
from scoring.models import Assessment, Code, Item, Subsample
from scoring.services.accounts.access import assessments_of
from scoring.services.assessments.settings import configure
from scoring.services.coding.tallies import status


class AssessmentNameSerializer(serializers.ModelSerializer[Assessment]):
    class Meta:
        model = Assessment
        fields = ["key", "name"]


class AssessmentSerializer(serializers.ModelSerializer[Assessment]):
    policy = serializers.ChoiceField(Assessment.PolicyName.values, source="policy_name")
    components = serializers.ListField(child=serializers.ChoiceField([name.value for name in COMPONENTS]))
    floor = serializers.FloatField(allow_null=True, help_text="For each item in a pool. Null: the target.")
    audit = serializers.FloatField(source="audit_rate", allow_null=True, help_text="Null: what the verdict needs.")
    double_code = serializers.FloatField(source="double_code_share")

    class Meta:
        model = Assessment
        fields = [
            *("key", "name", "policy", "components", "target", "floor", "assurance", "agree_on_score", "audit"),
            *("audit_minimum", "double_code", "double_code_count", "disagreement", "fine_tuning"),
        ]
        read_only_fields = ["key"]


class StatusSerializer(serializers.Serializer[Any]):
    assessment = serializers.CharField()
    responses = serializers.IntegerField()
    deferred = serializers.IntegerField(help_text="Responses without a code.")
    codes_owed = serializers.IntegerField(help_text="By people, in open batches.")
    sources = serializers.DictField(child=serializers.IntegerField())
    reasons = serializers.DictField(child=serializers.IntegerField())
    effort_reduction = serializers.FloatField(allow_null=True)
    net_effort_reduction = serializers.FloatField(allow_null=True)


class ItemCodeSerializer(serializers.ModelSerializer[Code]):
    code = serializers.CharField(source="value")
    missing = serializers.CharField(help_text="The kind of missing code, or empty.")

    class Meta:
        model = Code
        fields = ["code", "label", "score", "missing", "description", "merged_into"]


class SubsampleSerializer(serializers.ModelSerializer[Subsample]):
    references = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Subsample
        fields = ["language", "stem", "guide", "references", "paused", "human_only", "held"]


class ItemSerializer(serializers.ModelSerializer[Item]):
    item = serializers.CharField(source="key")
    references = serializers.ListField(child=serializers.CharField())
    codes = ItemCodeSerializer(many=True)
    subsamples = SubsampleSerializer(many=True)

    class Meta:
        model = Item
        fields = ["item", "domain", "stem", "guide", "references", "codes", "subsamples"]


@extend_schema(tags=["assessments"])
class AssessmentList(generics.ListAPIView[Assessment]):
    """The assessments in which the caller has a role."""

    serializer_class = AssessmentNameSerializer
    pagination_class = AfterPagination
    queryset = Assessment.objects.none()

    def get_queryset(self) -> QuerySet[Assessment]:
        return assessments_of(self.request.user)  # type: ignore[arg-type]


@extend_schema(tags=["assessments"])
class AssessmentDetail(CoordinatorView):
    serializer_class = AssessmentSerializer

    def get(self, request: Request, key: str) -> Response:
        """The settings that `omethi configure` prints."""
        return Response(AssessmentSerializer(self.assessment).data)

    def patch(self, request: Request, key: str) -> Response:
        """Change some settings. Open machine codes that depend on them are decided again."""
        body = AssessmentSerializer(self.assessment, data=request.data, partial=True)
        body.is_valid(raise_exception=True)
        configure(self.assessment, actor=self.actor, **body.validated_data)
        return self.get(request, key)


@extend_schema(tags=["assessments"])
class Status(CoordinatorView):
    serializer_class = StatusSerializer

    def get(self, request: Request, key: str) -> Response:
        """The figures that `omethi status` prints."""
        return Response(status(self.assessment))


@extend_schema(tags=["assessments"])
class ItemList(CoordinatorView, generics.ListAPIView[Any]):
    """Items with their codes, and their wording in each language."""

    serializer_class = ItemSerializer
    queryset = Item.objects.prefetch_related("codes", "subsamples")
    filterset_fields = ["domain"]
