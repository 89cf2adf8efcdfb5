"""Asking for exports, and fetching their files."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from scoring.api.base import CoordinatorView, texts
from scoring.api.jobs import JobSerializer
from scoring.cascade.records import Missing
from scoring.models import Job
from scoring.services.exports import ATTEMPTS, LAYOUTS, STATES, ExportRequest, start_export


class NewExportSerializer(serializers.Serializer[Any]):
    layout = serializers.ChoiceField(list(LAYOUTS), default="long")
    format = serializers.CharField(required=False, help_text="A file extension. By default the layout's first.")
    batches = texts("Names or ids.", required=False)
    domains = texts("Empty takes all.", required=False)
    languages = texts("Empty takes all.", required=False)
    keep = texts("Subgroups that a matrix has as columns.", required=False)
    history = serializers.BooleanField(allow_null=True, default=None, help_text="By default in, except in a matrix.")
    attempt = serializers.ChoiceField(ATTEMPTS, required=False, help_text="Which answer a matrix takes, of several.")
    state = serializers.ChoiceField(STATES, required=False, help_text="With amendments (the default), or at closing.")
    zero = serializers.ListField(
        child=serializers.ChoiceField([kind.value for kind in Missing]),
        required=False,
        help_text="The kinds of missing that score 0 in a matrix. By default omitted, and more in a gradebook.",
    )


@extend_schema(tags=["exports"])
class ExportView(CoordinatorView):
    serializer_class = JobSerializer
    queryset = Job.objects.filter(kind=Job.Kind.EXPORT)


class ExportList(ExportView, generics.ListAPIView[Any]):
    """The export jobs."""

    filterset_fields = ["state"]

    @extend_schema(request=NewExportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, key: str) -> Response:
        """Start an export. When its job is done, fetch `file/`."""
        body = self.valid(NewExportSerializer)
        extension = body.pop("format", LAYOUTS[body["layout"]].formats[0])
        job = start_export(self.assessment, ExportRequest.from_json(body), extension=extension, actor=self.actor)
        return Response(JobSerializer(job).data, status=202)


class ExportDetail(ExportView, generics.RetrieveAPIView[Any]):
    """One export job. Its `result` says how many responses still waited."""


@extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
class ExportFile(ExportView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The file has its own type, whatever the client says that it accepts."""
        return super().perform_content_negotiation(request, force=True)

    def get(self, request: Request, key: str, pk: int) -> FileResponse:
        """The file of a finished export."""
        job = self.get_object()
        if job.file is None:
            raise exceptions.NotFound(f"This export has no file. Its job is {job.state}.")
        return FileResponse(job.file.open("rb"), as_attachment=True)
