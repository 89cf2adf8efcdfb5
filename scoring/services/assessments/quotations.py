"""Takes erased or replaced texts out of the guides' examples and the lists of non-attempts that quote them."""

from collections.abc import Iterable, Sequence
from functools import cache

from django.db.models import Q, QuerySet

from scoring.models import Assessment, Code, GuideVersion, Item, NonAttempt, Response, Subsample
from scoring.services.assessments.items import revise_guides
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.rescoring import request_routing


def items_quoting(erased: Sequence[Response]) -> QuerySet[Item]:
    """Their assessments' items, and those that an archive has brought: it carries examples without their responses."""
    own = Item.objects.filter(subsamples__in={response.subsample_id for response in erased})
    names = {name for item in own for name in (item.key, *item.former_keys)}
    carried = Item.objects.filter(assessment__activities__action="archive.opened")
    namesakes = [item.pk for item in carried.only("key", "former_keys") if names & {item.key, *item.former_keys}]
    return Item.objects.filter(Q(assessment__in=own.values("assessment")) | Q(pk__in=namesakes))


def forget_quotations(erased: Sequence[Response], items: QuerySet[Item]) -> None:
    """Call it once their texts are gone. A line that another student wrote too is theirs as well, and stays."""
    written = {line for response in erased for line in _lines(response.text)}
    assessments = list(Assessment.objects.filter(items__in=items).distinct())
    others = Response.objects.filter(batch__assessment__in=assessments)

    @cache
    def goes(line: str) -> bool:
        if (line := " ".join(line.split())) not in written:
            return False
        candidates = others.filter(text__contains=max(line.split(), key=len)).values_list("text", flat=True)
        return not any(line in _lines(text) for text in candidates.iterator())

    def cleared(entries: Iterable[dict[str, str]]) -> bool:
        changed = False
        for entry in entries:
            if any(map(goes, lines := entry.get("example", "").splitlines())):
                entry["example"], changed = "\n".join(line for line in lines if not goes(line)), True
        return changed

    subsamples = Subsample.objects.filter(pk__in=lock_subsamples(Subsample.objects.filter(item__in=items)))
    for code in Code.objects.filter(item__in=items).exclude(example=""):
        if cleared([own := {"example": code.example}]):
            Code.objects.filter(pk=code.pk).update(**own)
            revise_guides(subsamples.filter(item=code.item_id))
    for pk, wording in subsamples.values_list("pk", "code_wording"):
        if cleared(wording.values()):
            subsamples.filter(pk=pk).update(code_wording=wording)
            revise_guides(subsamples.filter(pk=pk))
    for version in GuideVersion.objects.filter(subsample__in=subsamples):
        if cleared(version.content["codes"]):
            version.save(update_fields=["content"])
    for listed in NonAttempt.objects.filter(assessment__in=assessments):
        if goes(listed.text):
            listed.delete()
            request_routing(subsamples.filter(item__assessment=listed.assessment_id, language=listed.language))


def _lines(text: str) -> set[str]:
    """As a guide may hold it: joined into one line, or pasted line by line."""
    return {" ".join(line.split()) for line in (text, *text.splitlines())} - {""}
