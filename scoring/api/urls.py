"""The coordinators' routes under /api/v1/, and the schema of the whole API."""

from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from scoring.api import assessments, exports, imports, jobs, responses

of_assessment = [
    path("", assessments.AssessmentDetail.as_view(), name="api_assessment"),
    path("status/", assessments.Status.as_view(), name="api_status"),
    path("items/", assessments.ItemList.as_view(), name="api_items"),
    path("responses/", responses.ResponseList.as_view(), name="api_responses"),
    path("responses/<int:pk>/", responses.ResponseDetail.as_view(), name="api_response"),
    path("imports/", imports.ImportList.as_view(), name="api_imports"),
    path("imports/<int:pk>/", imports.ImportDetail.as_view(), name="api_import"),
    path("imports/<int:pk>/close/", imports.ImportClose.as_view(), name="api_import_close"),
    path("jobs/", jobs.JobList.as_view(), name="api_jobs"),
    path("jobs/<int:pk>/", jobs.JobDetail.as_view(), name="api_job"),
    path("jobs/<int:pk>/problems/", jobs.JobProblems.as_view(), name="api_job_problems"),
    path("jobs/<int:pk>/cancel/", jobs.JobCancel.as_view(), name="api_job_cancel"),
    path("jobs/<int:pk>/retry/", jobs.JobRetry.as_view(), name="api_job_retry"),
    path("exports/", exports.ExportList.as_view(), name="api_exports"),
    path("exports/<int:pk>/", exports.ExportDetail.as_view(), name="api_export"),
    path("exports/<int:pk>/file/", exports.ExportFile.as_view(), name="api_export_file"),
]

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(throttle_classes=[]), name="api_schema"),
    path("assessments/", assessments.AssessmentList.as_view(), name="api_assessments"),
    path("assessments/<slug:key>/", include(of_assessment)),
]
