"""The routes of the leads' pages, under an assessment."""

from django.urls import path

from raters.views.leads import exemplars, explore, guides, history, monitor, pilots, report, review

urlpatterns = [
    path("review/", review.waiting, {"tab": "disagreements"}, name="review"),
    path("review/flags/", review.waiting, {"tab": "flags"}, name="review_flags"),
    path("review/differences/", review.waiting, {"tab": "differences"}, name="review_differences"),
    path("review/raters/", review.raters_to_read, name="review_raters"),
    path("review/raters/<int:pk>/", review.read_behind, name="read_behind"),
    path("review/groups/", history.groups, name="review_groups"),
    path("review/doubts/", history.doubts, name="review_doubts"),
    path("review/pilots/", pilots.overview, name="review_pilots"),
    path("review/pilots/<int:pk>/", pilots.pilot, name="pilot"),
    path("review/guides/", guides.overview, name="review_guides"),
    path("review/guides/<int:pk>/", guides.versions, name="guide_versions"),
    path("review/responses/<int:pk>/", review.one_response, name="review_response"),
    path("raters/", monitor.overview, name="rater_monitor"),
    path("raters/anchors/", monitor.anchor_drift, name="anchor_drift"),
    path("raters/<int:pk>/", monitor.rater, name="rater_detail"),
    path("exemplars/", exemplars.overview, name="exemplars"),
    path("exemplars/items/<int:pk>/", exemplars.of_item, name="item_exemplars"),
    path("exemplars/items/<int:pk>/raters/<int:user_id>/", exemplars.change_qualification, name="change_qualification"),
    path("exemplars/responses/<int:pk>/", exemplars.panel, name="exemplar_panel"),
    path("items/explore/", explore.explore_ticked, name="explore_ticked"),
    path("items/explore/<int:pk>/", explore.explore, name="explore"),
    path("batches/<int:pk>/report/", report.report, name="quality_report"),
    path("batches/<int:pk>/report.xlsx", report.workbook, name="quality_workbook"),
]
