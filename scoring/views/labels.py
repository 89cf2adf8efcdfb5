"""What pages call the sources of codes and the reasons for deferral."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import Reason, Source

SOURCE_LABELS: dict[str, Any] = {
    Source.IMPORTED: _("Imported"),
    Source.BLANK: _("Blank"),
    Source.FLM: _("FLM"),
    Source.TRANSFORMER: _("Transformer"),
    Source.SVM: _("SVM"),
    Source.REFERENCE: _("Reference"),
    Source.RATER: _("Rater"),
    Source.ADJUDICATION: _("Adjudication"),
}
COMPONENT_MEANINGS: dict[Source, Any] = {
    Source.FLM: _("copies the human code of responses that read the same"),
    Source.TRANSFORMER: _("a language model, fine-tuned on the item’s human codes"),
    Source.SVM: _("a quick classifier, trained on the item’s human codes"),
    Source.REFERENCE: _("compares a response with the reference answers"),
}
REASON_LABELS: dict[str, Any] = {
    Reason.UNTRAINED: _("Untrained"),
    Reason.UNCERTAIN: _("Uncertain"),
    Reason.CALIBRATION: _("Calibration"),
    Reason.AUDIT: _("Audit"),
    Reason.RELIABILITY: _("Reliability"),
    Reason.RETURNED: _("Returned"),
    Reason.PAUSED: _("Paused"),
}
REASON_MEANINGS: dict[str, Any] = {
    Reason.UNTRAINED: _("The machine has not yet learned enough about this item in this language."),
    Reason.UNCERTAIN: _("No component was sure enough."),
    Reason.CALIBRATION: _("Drawn at random, so that human codes can show how well the components do."),
    Reason.AUDIT: _("Drawn at random from the machine codes, for a rater to code blind."),
    Reason.RELIABILITY: _("Drawn at random for two or more raters to code."),
    Reason.RETURNED: _("Sent back to be coded again."),
    Reason.PAUSED: _("Automation is off for this item in this language."),
}
