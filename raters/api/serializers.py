"""What the coding screen and the REST routes take and give. A rater's payload holds these fields and no others."""

import math
from typing import Any

from rest_framework import serializers

from raters.models import Assignment
from raters.services.queue.assigning import MOST_LEASES
from scoring.services.coding.guides import guide_of

ANNOUNCED = (Assignment.Kind.PRACTICE, Assignment.Kind.QUALIFYING, Assignment.Kind.PILOT)
LONGEST_COMMENT = 2000


class NextSerializer(serializers.Serializer[Any]):
    holding = serializers.ListField(
        child=serializers.IntegerField(),
        max_length=MOST_LEASES,
        default=list,
        help_text="Ids of leases that the caller already has.",
    )


class CodeSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(max_length=50)
    revision = serializers.IntegerField(
        min_value=1,
        max_value=10**6,
        required=False,
        help_text="Counts up with each correction. Without it, a code that the assignment had before is ignored.",
    )
    seconds = serializers.FloatField(min_value=0, required=False, help_text="How long the rater took.")
    guide_version = serializers.CharField(
        max_length=16,
        required=False,
        help_text="The guide that the rater read. By default the lease's, and for a correction the newest.",
    )

    def validate_seconds(self, seconds: float) -> float:
        if not math.isfinite(seconds):
            raise serializers.ValidationError("Give a finite number of seconds.")
        return seconds


class AnswerSerializer(CodeSerializer):
    """One entry of the coding screen's save queue."""

    id = serializers.IntegerField()
    action = serializers.ChoiceField(["code", "skip", "flag"])
    code = serializers.CharField(max_length=50, default="")
    comment = serializers.CharField(max_length=LONGEST_COMMENT, allow_blank=True, default="")
    page = serializers.IntegerField(min_value=1, max_value=2**63 - 1, allow_null=True, default=None)


class LeaseCodeSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]  # Shadows `Field.label`, as declared fields may.
    score = serializers.FloatField(allow_null=True)
    description = serializers.CharField()
    example = serializers.CharField()


class LeaseSerializer(serializers.Serializer[Any]):
    """Documents `lease_payload`."""

    id = serializers.IntegerField()
    item = serializers.CharField()
    language = serializers.CharField()
    text = serializers.CharField()
    context = serializers.CharField()  # type: ignore[assignment]  # Likewise `Field.context`.
    mode = serializers.ChoiceField(["coding", "practice", "qualifying", "pilot"])
    stem = serializers.CharField()
    guide = serializers.CharField()
    guide_version = serializers.CharField()
    codes = LeaseCodeSerializer(many=True)


class FeedbackSerializer(serializers.Serializer[Any]):
    correct = serializers.BooleanField()
    code = serializers.CharField()
    explanation = serializers.CharField()


class SetResultSerializer(serializers.Serializer[Any]):
    passed = serializers.BooleanField()
    correct = serializers.IntegerField()
    size = serializers.IntegerField()
    attempts_left = serializers.IntegerField()


class ReceiptSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    code = serializers.CharField(help_text="The code that stands, which a replayed request leaves as it is.")
    revision = serializers.IntegerField()
    guide_version = serializers.CharField()
    feedback = FeedbackSerializer(allow_null=True, help_text="For practice only.")
    result = SetResultSerializer(allow_null=True, help_text="With the last answer of a qualifying set.")


def response_payload(assignment: Assignment) -> dict[str, Any]:
    """Checks and anchors pass for live work."""
    response = assignment.response
    own = response.subsample_id == assignment.subsample_id
    return {
        "id": assignment.pk,
        "item": assignment.subsample.item.key,
        "language": (assignment.subsample if own else response.subsample).language,
        "text": response.text,
        "context": response.context,
        "mode": assignment.kind if assignment.kind in ANNOUNCED else "coding",
    }


def lease_payload(assignment: Assignment) -> dict[str, Any]:
    guide = guide_of(assignment.subsample)
    return response_payload(assignment) | {
        "stem": guide.stem,
        "guide": guide.text,
        "guide_version": guide.version,
        "codes": [vars(entry) for entry in guide.codes],
    }
