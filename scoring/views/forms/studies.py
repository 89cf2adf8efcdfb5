"""The form that starts a study, and the one for a plan's raters."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import Policy, Source
from scoring.cascade.reference.graders import LOCAL_TECHNIQUES, TECHNIQUES, Task
from scoring.models import Assessment, Job, User
from scoring.services.studies.history import sampled_batches
from scoring.services.studies.job import StudyFile, study_history, study_upload
from scoring.services.studies.planning import plan_request
from scoring.studies.request import MAX_RESPONSES, MAX_SEED, Study, StudyRequest, TableSource
from scoring.views.forms.fields import COMPONENT_CHOICES, NOT_A_PERCENTAGE, offer

HISTORY, UPLOAD = "history", "upload"
KINDS = {
    Study.PLAN: (
        _("Staffing plan"),
        _(
            "How many codes and hours will each target and floor take? From this assessment’s history or, "
            "with a table of similar items, as a rehearsal in which raters start from nothing."
        ),
    ),
    Study.EVALUATE: (
        _("Evaluate"),
        _(
            "With this history, how much would the machine code, and how well? "
            "Trains on four fifths of the coded responses and tests on the rest."
        ),
    ),
    Study.SIMULATE: (
        _("Simulate"),
        _("With no history, how many codes would raters have to give? Replays the responses as if none were coded."),
    ),
    Study.COMPARE: (
        _("Compare"),
        _("Which technique grades best against a reference answer? For items with too little history of their own."),
    ),
}
FIELDS = {
    Study.PLAN: {"responses"},
    Study.EVALUATE: {"policy", "target", "floor", "assurance", "audit", "components", "seed", "keep"},
    Study.SIMULATE: {"policy", "target", "floor", "assurance", "audit", "components", "seed"},
    Study.COMPARE: {"techniques", "task", "seed"},
}
"""Those that not every study has."""


class StudyForm(forms.Form):
    """It starts from the assessment's own policy, and holds only the fields of its study."""

    data_from = forms.ChoiceField(label=_("Coded responses"))
    table = forms.FileField(
        label=_("Table to upload"),
        required=False,
        help_text=_("With the columns item, language, text and code. It is not imported, and is deleted afterwards."),
    )
    items = forms.FileField(label=_("Its items or codebook"), required=False)
    language = forms.CharField(label=_("Language"), required=False, help_text=_("For rows that name none."))
    text_column = forms.CharField(label=_("Column of texts"), required=False)
    code_column = forms.CharField(label=_("Column of codes"), required=False)
    keep = forms.CharField(label=_("Columns of subgroups"), required=False, help_text=_("Separated by commas."))
    scores = forms.CharField(
        label=_("Scores of codes"),
        required=False,
        help_text=_("One a line, as in correct=1."),
        widget=forms.Textarea({"rows": 2}),
    )
    encoding = forms.CharField(label=_("Encoding"), required=False)

    responses = forms.IntegerField(
        label=_("New responses for each item and language"), min_value=1, max_value=MAX_RESPONSES
    )
    policy = forms.ChoiceField(label=_("Policy"), choices=Assessment.PolicyName.choices)
    target = forms.FloatField(
        label=_("Target (%)"),
        help_text=_("How often machine codes must agree with a human."),
        min_value=0.01,
        max_value=99.99,
    )
    floor = forms.FloatField(
        label=_("Floor (%)"),
        help_text=_("What each item must reach by itself. Left empty, it is the target."),
        min_value=0,
        max_value=99.99,
        required=False,
    )
    assurance = forms.FloatField(label=_("Assurance (%)"), min_value=0.01, max_value=99.99)
    audit = forms.FloatField(
        label=_("Audit (%)"),
        min_value=0,
        max_value=100,
        required=False,
        help_text=_("Left empty: what the verdict needs."),
    )
    components = forms.MultipleChoiceField(
        label=_("Components"),
        help_text=_("The transformer takes minutes for each subsample on a CPU. The others take seconds."),
        choices=COMPONENT_CHOICES,
        widget=forms.CheckboxSelectMultiple,
    )
    techniques = forms.MultipleChoiceField(
        label=_("Techniques"),
        choices=[(name, f"{name}: {technique.description}") for name, technique in TECHNIQUES.items()],
        widget=forms.CheckboxSelectMultiple,
    )
    task = forms.ChoiceField(
        label=_("Task"),
        required=False,
        choices=[
            ("", _("By the codes")),
            (Task.CLASSIFICATION, _("Classification")),
            (Task.REGRESSION, _("Regression")),
        ],
    )
    seed = forms.IntegerField(label=_("Seed"), min_value=0, max_value=MAX_SEED)

    def __init__(self, study: Study, assessment: Assessment, data: Any, files: Any) -> None:
        initial = {
            "policy": assessment.policy_name,
            "target": f"{assessment.target * 100:g}",
            "floor": "" if assessment.floor is None else f"{assessment.floor * 100:g}",
            "assurance": f"{assessment.assurance * 100:g}",
            "audit": "" if assessment.audit_rate is None else f"{assessment.audit_rate * 100:g}",
            "components": [name for name in assessment.components if name != Source.TRANSFORMER],
            "techniques": list(LOCAL_TECHNIQUES),
            "seed": 0,
        }
        super().__init__(data, files, initial=initial)
        self.study, self.assessment = study, assessment
        self.batches = {str(batch.pk): batch for batch in sampled_batches(assessment)}
        own = [(HISTORY, str(_("All human codes of this assessment")))]
        if study != Study.PLAN:
            own += [(pk, _("Batch: %(name)s") % {"name": batch.name}) for pk, batch in self.batches.items()]
        offer(self, "data_from", [*(own if self.batches else []), (UPLOAD, _("A table that I upload"))])
        for name in set().union(*FIELDS.values()) - FIELDS[study]:
            del self.fields[name]

    def start_from(self, plan: Job) -> None:
        self.initial = {
            "responses": plan.params["request"]["responses"],
            "data_from": UPLOAD if "upload" in plan.params else HISTORY,
        }

    def start(self, actor: User) -> Job:
        given, assessment = self.cleaned_data, self.assessment
        if given["data_from"] != UPLOAD:
            batch = self.batches.get(given["data_from"])
            return study_history(assessment, request=self.request(), batch=batch, actor=actor)
        table, items = (file and StudyFile(file.name, file) for file in (given["table"], given["items"]))
        return study_upload(
            assessment, request=self.request(), table=table, items=items, source=self.source(), actor=actor
        )

    def clean(self) -> None:
        uploads = self.cleaned_data.get("data_from") == UPLOAD
        if uploads and not self.cleaned_data.get("table") and "table" not in self.errors:
            self.add_error("table", _("Choose a file."))
        for name in ("target", "floor", "assurance"):
            if 0 < (self.cleaned_data.get(name) or 0) < 1:
                self.add_error(name, NOT_A_PERCENTAGE)
        if (self.cleaned_data.get("floor") or 0) > self.cleaned_data.get("target", 100):
            self.add_error("floor", _("The floor cannot be above the target."))

    def request(self) -> StudyRequest:
        given, assessment = self.cleaned_data, self.assessment
        if self.study == Study.PLAN:
            return plan_request(assessment, given["responses"])
        if self.study == Study.COMPARE:
            return StudyRequest(self.study, Policy(), given["seed"], tuple(given["techniques"]), given["task"] or None)
        policy = Policy(
            name=given["policy"],
            components=tuple(given["components"]),
            target=round(given["target"] / 100, 8),
            floor=None if given["floor"] is None else round(given["floor"] / 100, 8),
            assurance=round(given["assurance"] / 100, 8),
            agree_on_score=assessment.agree_on_score,
            audit_rate=None if given["audit"] is None else round(given["audit"] / 100, 8),
            audit_minimum=assessment.audit_minimum,
        )
        return StudyRequest(self.study, policy, given["seed"], (assessment.reference_technique,))

    def source(self) -> TableSource:
        given = self.cleaned_data
        columns = {role: given[f"{role}_column"] for role in ("text", "code") if given[f"{role}_column"]}
        keep = tuple(filter(None, map(str.strip, given.get("keep", "").split(","))))
        scores = tuple(filter(str.strip, given["scores"].splitlines()))
        return TableSource(columns, given["language"] or None, given["encoding"] or None, keep, scores=scores)


class StaffingForm(forms.Form):
    seconds = forms.FloatField(
        label=_("Seconds a code"),
        help_text=_("Or your raters’ pace, or 10."),
        min_value=0.1,
        max_value=3600,
        required=False,
    )
    hours_a_day = forms.FloatField(
        label=_("Rater hours a day"),
        help_text=_("In each language, Monday to Friday."),
        min_value=0.01,
        max_value=100_000,
        required=False,
    )
    start = forms.DateField(
        label=_("First day"), help_text=_("Or today."), required=False, widget=forms.DateInput({"type": "date"})
    )
    deadline = forms.DateField(
        label=_("Deadline"),
        help_text=_("Or the items’ own."),
        required=False,
        widget=forms.DateInput({"type": "date"}),
    )
