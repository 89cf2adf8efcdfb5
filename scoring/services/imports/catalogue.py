"""Sets what a file says about items beside what is stored, and saves the difference."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from django.db.models import F
from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Missing, Source
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Code, Item, Response, Subsample
from scoring.services.assessments.codes import BLANK_KINDS, uses_of
from scoring.services.assessments.items import with_former
from scoring.services.coding.rescoring import request_routing
from scoring.tables.codes import CodeSpec, Scheme
from scoring.tables.problems import excerpt, listing
from scoring.tables.reading.items import ItemSpec, ItemWording


def spec_of(code: Code) -> CodeSpec:
    return CodeSpec(
        code.value, code.score, code.label, code.description, Missing(code.missing) if code.missing else None
    )


class Catalogue:
    """An assessment's items during an import. An import never takes a code away."""

    def __init__(self, assessment: Assessment | None, specs: Mapping[str, ItemSpec]) -> None:
        self.stems: Mapping[str, str] = {}
        """The questions in a wide table's header, for items that have none."""
        self.reload(assessment)
        renamed = {old: key for key, item in self.items.items() for old in item.former_keys if old not in self.items}
        self.specs = {renamed.get(name, name): replace(s, key=renamed.get(name, name)) for name, s in specs.items()}
        self.schemes = {key: self._scheme(key) for key in (*self.items, *self.specs)}
        """By every name that a file may use. A scheme's `item` is today's."""
        self.schemes |= {old: self.schemes[key] for old, key in renamed.items()}

    def reload(self, assessment: Assessment | None) -> None:
        """Another import may have landed while this one's file was read."""
        items = Item.objects.filter(assessment=assessment).prefetch_related("codes") if assessment else ()
        self.items = {item.key: item for item in items}
        keys = {item.pk: key for key, item in self.items.items()}
        subsamples = Subsample.objects.filter(item__assessment=assessment).defer(*Subsample.LARGE)
        self.subsamples = {(keys[s.item_id], s.language): s for s in (subsamples if keys else ()) if s.item_id in keys}

    def new_items(self) -> list[str]:
        return [key for key, scheme in self.schemes.items() if key == scheme.item and key not in self.items]

    def merges(self) -> dict[str, dict[str, str]]:
        """By item, what each merged code has become."""
        return {key: merges for key, item in self.items.items() if (merges := _merges(item))}

    def blank_code(self, item: str, kind: Missing) -> str:
        code = self.schemes[item].code_for(kind)
        return _merges(self.items[item]).get(code, code) if item in self.items else code

    def changed_items(self) -> list[str]:
        reworded = {key for (key, tag), s in self.subsamples.items() if self._subsample_changes(key, tag, s)}
        return [
            key for key, item in self.items.items() if key in reworded or self._item_changes(item) or self._codes(item)
        ]

    def check(self, used: Iterable[str]) -> list[str]:
        """Refuses to change a closed batch or credit a blank. Returns warnings about the items that have responses."""
        for item in self.items.values():
            rescored = [code.value for code in self._rescored(item)]
            stored = (code for code in item.codes.all() if code.value in rescored)
            if code := next(
                (one.value for one in stored if uses_of(one).filter(batch__state=Batch.State.CLOSED).exists()), None
            ):
                raise OmethiError(
                    _(
                        "The items file gives code %(code)s of item %(item)s another score, but a closed batch uses "
                        "that code, and a closed batch never changes. Keep its score, or give the new scheme a new "
                        "item."
                    )
                    % {"code": code, "item": item.key}
                )
            credited = [code.value for code in self._rescored(item) if code.score]
            blanks = Response.objects.visible().filter(subsample__item=item, code__in=credited, source=Source.BLANK)
            later = item.codes.filter(merged_into__in=credited, missing__in=BLANK_KINDS).values_list(
                "merged_into", flat=True
            )
            if credited and (code := blanks.values_list("code", flat=True).first() or later.first()):
                raise OmethiError(
                    _(
                        "The items file makes code %(code)s of item %(item)s a score, but blank responses have that "
                        "code and would earn it. Remove their batch, and import it again after the items file."
                    )
                    % {"code": code, "item": item.key}
                )
        used = list(dict.fromkeys(used))
        lists = {
            "These items have no codes yet, so nobody can code them. Import an items file, or edit the items": [
                key for key in used if all(code.score is None for code in self.schemes[key].codes.values())
            ],
            "These items are not in the items file": [
                key for key in used if self.specs and key not in self.specs and key not in self.items
            ],
            "These items keep codes that the items file lacks. Remove them on the item's page": [
                key for key, spec in self.specs.items() if key in self.items and self._has_other_codes(spec)
            ],
        }
        return [f"{warning}: {listing(list(map(excerpt, keys)), 8)}." for warning, keys in lists.items() if keys]

    def create(self, assessment: Assessment, wanted: Iterable[tuple[str, str]]) -> Json:
        """Adds the items and subsamples that are new. Returns their ids, which the batch keeps for undoing it."""
        items = [Item(assessment=assessment, key=key) for key in self.new_items()]
        for item in items:
            vars(item).update(self._item_changes(item))
        Item.objects.bulk_create(items, batch_size=500)
        codes = [self._code(item, code) for item in items for code in self.schemes[item.key].codes.values()]
        Code.objects.bulk_create(codes, batch_size=500)
        ids = {key: item.pk for key, item in self.items.items()} | {item.key: item.pk for item in items}
        pairs = dict.fromkeys((*self.subsamples, *wanted))
        covered = {(key, tag.split("-")[0]) for key, tag in pairs}
        worded = ((key, tag) for key, spec in self.specs.items() for tag in spec.wordings if tag)
        pairs |= dict.fromkeys(pair for pair in worded if pair not in covered)
        subsamples = []
        for key, tag in (pair for pair in pairs if pair not in self.subsamples):
            subsample = Subsample(item_id=ids[key], language=tag)
            if sibling := self.subsamples.get((key, tag.split("-")[0])):
                subsample.stem, subsample.guide, subsample.references = sibling.stem, sibling.guide, sibling.references
                subsample.code_wording = sibling.code_wording
            vars(subsample).update(self._subsample_changes(key, tag, subsample))
            subsamples.append(subsample)
        Subsample.objects.bulk_create(subsamples, batch_size=500)
        self.reload(assessment)
        return {"items": [item.pk for item in items], "subsamples": [subsample.pk for subsample in subsamples]}

    def update(self) -> set[int]:
        """Saves the changes to stored items. Returns the ids of the items whose cascades they touch."""
        touched = set()
        for item in self.items.values():
            changes, codes = self._item_changes(item), self._codes(item)
            if self._rescored(item) or {"stem", "references"} & set(changes):
                touched.add(item.pk)
            if "stem" in changes:
                changes["former_stems"] = with_former(item.former_stems, item.stem)
            if changes:
                Item.objects.filter(pk=item.pk).update(**changes)
            if "domain" in changes:  # It joins another pool, whose evidence and audits are then read again.
                request_routing(item.subsamples.filter(live_version__isnull=False))
            if "guide" in changes:
                item.subsamples.filter(guide="").update(guide_revision=F("guide_revision") + 1)
            if codes:
                Code.objects.bulk_create(
                    [self._code(item, code) for code in codes],
                    update_conflicts=True,
                    unique_fields=["item", "value"],
                    update_fields=["score", "missing", "label", "description"],
                )
            if spec := self.specs.get(item.key):
                item.codes.filter(value__in=spec.codes, from_responses=True).update(from_responses=False)
        for (key, tag), subsample in self.subsamples.items():
            if changes := self._subsample_changes(key, tag, subsample):
                revision = F("guide_revision") + int("guide" in changes or "code_wording" in changes)
                Subsample.objects.filter(pk=subsample.pk).update(**changes, guide_revision=revision)
                touched.add(subsample.item_id)
        return touched

    def _scheme(self, key: str) -> Scheme:
        item, spec = self.items.get(key), self.specs.get(key, ItemSpec(key))
        codes = {code.value: spec_of(code) for code in item.codes.all()} if item else {}
        for value, code in spec.codes.items():
            old = codes.get(value, code)
            keeps_meaning = spec.bounds and old.score is not None  # a range says less than a codebook did
            stand_in = spec.stand_in(value)
            label = code.label or old.label or stand_in.get("label", "")
            description = code.description or old.description or stand_in.get("description", "")
            named = replace(code, label=label, description=description)
            codes[value] = old if keeps_meaning else named
        return Scheme(key, codes, declared=bool(spec.codes or (item and item.codes_declared)), bounds=spec.bounds)

    def _code(self, item: Item, code: CodeSpec) -> Code:
        return Code(
            item=item,
            value=code.value,
            score=code.score,
            missing=code.missing or "",
            label=code.label,
            description=code.description,
            from_responses=code.value not in self.specs.get(item.key, ItemSpec("")).codes,
        )

    def _codes(self, item: Item) -> list[CodeSpec]:
        """Those that are new, or that the items file changes. An edit made during the import stands."""
        stored = {code.value: spec_of(code) for code in item.codes.all()}
        listed = self.specs.get(item.key, ItemSpec("")).codes
        codes = self.schemes.get(item.key, Scheme("")).codes.values()
        return [c for c in codes if c.value not in stored or (c.value in listed and c != stored[c.value])]

    def _rescored(self, item: Item) -> list[CodeSpec]:
        stored = {code.value: (code.score, code.missing or None) for code in item.codes.all()}
        return [c for c in self._codes(item) if stored.get(c.value, (c.score, c.missing)) != (c.score, c.missing)]

    def _has_other_codes(self, spec: ItemSpec) -> bool:
        stored = [code.value for code in self.items[spec.key].codes.all() if code.score is not None]
        return bool(spec.codes) and any(value not in spec.codes and "." not in value for value in stored)

    def _item_changes(self, item: Item) -> dict[str, object]:
        spec = self.specs.get(item.key, ItemSpec(item.key))
        wording = spec.wordings.get("", ItemWording()).over(ItemWording(item.stem or self.stems.get(item.key, "")))
        return _differences(item, wording, domain=spec.domain, codes_declared=bool(spec.codes))

    def _subsample_changes(self, key: str, tag: str, subsample: Subsample) -> dict[str, object]:
        spec = self.specs.get(key, ItemSpec(key))
        own = spec.wordings.get(tag, ItemWording()).over(spec.wordings.get(tag.split("-")[0], ItemWording()))
        codes = dict(subsample.code_wording)
        for language in (tag.split("-")[0], tag):
            codes |= {code: codes.get(code, {}) | texts for code, texts in spec.code_wordings.get(language, {}).items()}
        return _differences(subsample, own, code_wording=codes)


def _differences(stored: Item | Subsample, wording: ItemWording, **more: object) -> dict[str, object]:
    """What a file leaves empty stays as it is."""
    given = {"stem": wording.stem, "guide": wording.guide, "references": list(wording.references), **more}
    return {name: value for name, value in given.items() if value and value != getattr(stored, name)}


def _merges(item: Item) -> dict[str, str]:
    return {code.value: code.merged_into for code in item.codes.all() if code.merged_into}
