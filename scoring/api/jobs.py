"""Following, cancelling and retrying jobs."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from scoring.api.base import CoordinatorView
from scoring.models import Job
from scoring.services.imports.uploads.keeping import find_upload
from scoring.services.jobs import queue as jobs


class JobSerializer(serializers.ModelSerializer[Job]):
    result = serializers.DictField(help_text="What the matching command prints with --json.")

    class Meta:
        model = Job
        fields = ["id", "kind", "title", "state", "progress", "message", "error", "result", "created_at", "finished_at"]


class ProblemSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    row = serializers.IntegerField()
    message = serializers.CharField(source="problem")
    conflict = serializers.BooleanField(help_text="The row is sound, but disagrees with a stored response.")


class ProblemsSerializer(serializers.Serializer[Any]):
    problems = ProblemSerializer(many=True)
    questions = serializers.ListField(child=serializers.DictField(), help_text="Those that the import stopped to ask.")


@extend_schema(tags=["jobs"])
class JobView(CoordinatorView):
    serializer_class = JobSerializer
    queryset = Job.objects.all()


class JobList(JobView, generics.ListAPIView[Any]):
    """The assessment's jobs. Of its training jobs, only each subsample's latest is kept."""

    filterset_fields = ["kind", "state"]


class JobDetail(JobView, generics.RetrieveAPIView[Any]):
    """Poll until `state` is `done`, `failed` or `cancelled`."""


@extend_schema(responses=ProblemsSerializer)
class JobProblems(JobView):
    def get(self, request: Request, key: str, pk: int) -> Response:
        """The bad rows or the questions for which an import was refused. They are kept for a day."""
        upload = find_upload(self.assessment, self.get_object().params.get("upload", ""))
        problems, questions = (upload.bad_rows(), upload.open_questions()) if upload else ([], [])
        return Response(ProblemsSerializer({"problems": problems, "questions": [q.to_json() for q in questions]}).data)


@extend_schema(request=None)
class JobCancel(JobView):
    def post(self, request: Request, key: str, pk: int) -> Response:
        """Stop a queued or running job."""
        jobs.cancel(self.get_object(), actor=self.actor)
        return Response(JobSerializer(self.get_object()).data)


@extend_schema(request=None)
class JobRetry(JobView):
    def post(self, request: Request, key: str, pk: int) -> Response:
        """Queue a failed or cancelled job again."""
        jobs.retry(self.get_object(), actor=self.actor)
        return Response(JobSerializer(self.get_object()).data)
