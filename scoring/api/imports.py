"""Uploading files, and the batches that they become."""

from typing import Any

from django.db.models import Sum
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from scoring.api.base import CoordinatorView, texts
from scoring.api.jobs import JobSerializer
from scoring.models import Batch
from scoring.services.imports import OnConflict, remove_batch, save_upload, start_import
from scoring.services.verdicts.closing import close_if_ready
from scoring.tables.reading.mapping import EMPTY_MEANINGS, HEADER_CHOICES, HTML_CHOICES
from scoring.tables.reading.options import mapping_of


class BatchSerializer(serializers.ModelSerializer[Batch]):
    responses = serializers.IntegerField(source="size")
    state = serializers.CharField(help_text="`open` or `closed`.")

    class Meta:
        model = Batch
        fields = ["id", "name", "state", "responses", "file_name", "created_at", "closed_at"]


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(default=None, help_text="Responses, in any format that `omethi import` reads.")
    items = serializers.FileField(default=None, help_text="An items file or a codebook.")
    batch = serializers.CharField(max_length=255, default="")
    language = serializers.CharField(default=None)
    layout = serializers.CharField(default=None)
    encoding = serializers.CharField(default=None)
    separator = serializers.CharField(default=None, help_text="One character, or tab.")
    header = serializers.ChoiceField(HEADER_CHOICES, default=None, help_text="Whether the table has one.")
    html = serializers.ChoiceField(HTML_CHOICES, default=None, help_text="What becomes of an essay editor's markup.")
    sheet = serializers.CharField(default=None)
    item = serializers.CharField(default=None, help_text="The item of a file that has no column of items.")
    column = texts("Such as text=Antwort.", default=list)
    keep = texts("Columns to keep as subgroups.", default=list)
    missing = texts("Such as 9=omitted, 7=score or -1=uncoded, or just none.", default=list)
    score = texts("A code's score, such as correct=1.", default=list)
    answer = texts("A wide table's columns of responses, such as Response 1=R12.", default=list)
    codes = texts("A wide table's columns of human codes, such as Points=R12.", default=list)
    empty = serializers.ChoiceField(EMPTY_MEANINGS, default=None, help_text="What a wide table's empty cell means.")
    on_conflict = serializers.ChoiceField([choice.value for choice in OnConflict], default=OnConflict.REFUSE.value)
    confirm = serializers.BooleanField(default=False, help_text="Accept the proposed reply to each question.")
    dry_run = serializers.BooleanField(default=False)

    def validate(self, upload: dict[str, Any]) -> dict[str, Any]:
        if not (upload["file"] or upload["items"]):
            raise serializers.ValidationError("Send `file`, `items` or both.")
        return upload


class CloseSerializer(serializers.Serializer[Any]):
    force = serializers.BooleanField(default=False, help_text="Even if codes are waiting, flagged or unconfirmed.")


@extend_schema(tags=["imports"])
class BatchView(CoordinatorView):
    serializer_class = BatchSerializer
    queryset = Batch.objects.visible().annotate(size=Sum("tallies__count", default=0))


class ImportList(BatchView, generics.ListAPIView[Any]):
    """The batches: one for each import that added responses."""

    parser_classes = [MultiPartParser]
    filterset_fields = ["name"]

    @extend_schema(request=UploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, key: str) -> Response:
        """Import files in a job."""
        body = self.valid(UploadSerializer)
        mapping = mapping_of(body)
        job = start_import(
            self.assessment,
            save_upload(self.assessment, responses=body["file"], items=body["items"]),
            mapping=mapping,
            batch=body["batch"],
            on_conflict=OnConflict(body["on_conflict"]),
            dry_run=body["dry_run"],
            actor=self.actor,
        )
        return Response(JobSerializer(job).data, status=202)


class ImportDetail(BatchView, generics.RetrieveAPIView[Any]):
    """One batch."""

    @extend_schema(responses={202: JobSerializer})
    def delete(self, request: Request, key: str, pk: int) -> Response:
        """Remove a batch that no rater has worked on."""
        return Response(JobSerializer(remove_batch(self.get_object(), actor=self.actor)).data, status=202)


@extend_schema(request=CloseSerializer)
class ImportClose(BatchView):
    def post(self, request: Request, key: str, pk: int) -> Response:
        """Make the batch's codes final. Without `force`, a 409 lists what is still open."""
        batch = self.get_object()
        if batch.state == Batch.State.OPEN:
            concerns = close_if_ready(batch, force=self.valid(CloseSerializer)["force"], actor=self.actor)
            if batch.state == Batch.State.OPEN:
                listed = [concern.to_json() for concern in concerns if concern.blocks]
                return Response({"detail": "The batch stays open.", "concerns": listed}, status=409)
        return Response(BatchSerializer(batch).data)
