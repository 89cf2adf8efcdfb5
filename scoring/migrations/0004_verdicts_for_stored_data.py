"""Gives stored assessments what verdicts and first blind codes need. It stands alone, so no later code can change it."""

from collections import Counter, defaultdict
from hashlib import blake2b
from struct import pack

from django.db import migrations
from django.db.models import Count, Exists, F, OuterRef, Q, Subquery, Sum
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone
from scipy.special import bdtrc

MACHINE = ("flm", "transformer", "svm", "reference")
HUMAN = ("imported", "rater", "adjudication")


def upgrade(apps, schema_editor):
    def table(name):
        return apps.get_model(name if "." in name else f"scoring.{name}").objects.using(schema_editor.connection.alias)

    table("Assessment").filter(audit_rate=0.05, audit_minimum=10).update(audit_rate=None, audit_minimum=0)
    mark_first_blind_codes(table)
    restore_audits(table)
    mend_exclusions(table)
    recount(table)
    for batch in table("Batch").filter(state="closed"):
        batch.verdicts_at_close = verdicts_of(batch)
        batch.save(update_fields=["verdicts_at_close"])
    record_pauses(table)
    score_again(table)


def mark_first_blind_codes(table):
    """A rater's own correction moved their assignment on to the new rating, and sending back did not."""
    ratings = table("Rating")
    answered = table("raters.Assignment").filter(response=OuterRef("response"), rating=OuterRef("pk"))
    ratings.filter(purpose="adjudication").update(first_blind=False)
    ratings.filter(~Exists(answered), user__isnull=False, withdrawn_at__isnull=False).update(first_blind=False)
    firsts = ratings.filter(first_blind=True, user__isnull=False)
    repeated = firsts.values("response").annotate(given=Count("pk")).filter(given__gt=1).values("response")
    limit = Greatest("response__raters_needed", "response__batch__assessment__double_code_raters")
    raters, late = defaultdict(set), []
    for pk, response, user, most in (
        firsts.filter(response__in=repeated).order_by("pk").values_list("pk", "response", "user", limit)
    ):
        if user in raters[response] or len(raters[response]) >= most:
            late.append(pk)
        else:
            raters[response].add(user)
    for start in range(0, len(late), 900):
        ratings.filter(pk__in=late[start : start + 900]).update(first_blind=False)
    ruled = table("Response").filter(source="adjudication", codings__gt=0)
    ruled.update(codings=F("codings") - 1)


def restore_audits(table):
    """A ruling or sending back had overwritten the rater's code."""
    audits = table("Audit")
    first = table("Rating").filter(response=OuterRef("response"), first_blind=True, user__isnull=False)
    code = Subquery(first.exclude(purpose="second").order_by("pk").values("code")[:1])
    audits.update(human_code=Coalesce(code, "human_code"))
    table("Response").filter(audit__discarded=True).update(audited=False)
    discarded = Counter(audits.filter(discarded=True).values_list("subsample", "batch"))
    changed = list(audits.annotate(first_draw=F("response__draw")).only("subsample", "batch"))
    for audit in changed:
        count = discarded[audit.subsample_id, audit.batch_id]
        digest = blake2b(pack("<d", audit.first_draw), digest_size=6, person=b"audit%d" % count if count else b"audit")
        audit.draw = int.from_bytes(digest.digest(), "little") / 2**48
    audits.bulk_update(changed, ["draw"], batch_size=500)


def mend_exclusions(table):
    """Where only a part of a batch's history was excluded, that was for its code: by a merge, or by a lead."""
    responses = table("Response")
    kept = responses.filter(subsample=OuterRef("subsample"), batch=OuterRef("batch"), source__in=HUMAN, excluded=False)
    picked = responses.filter(Exists(kept), excluded=True, copy_of="")
    merged = table("Code").filter(item=OuterRef("subsample__item"), value=OuterRef("code"), retired=True)
    table("Subsample").filter(responses__in=picked).update(stale=F("stale") + 1, outdated=True)
    picked.filter(Exists(merged)).exclude(exemplar__use="anchor").update(excluded=False)
    picked.update(still_evidence=True)
    ruled = responses.filter(in_sample=True, source="adjudication")
    table("Subsample").filter(responses__in=ruled).update(stale=F("stale") + 1)


def recount(table):
    for tally in table("Tally").filter(Q(audited__gt=0) | Q(second_codings__gt=0) | ~Q(reason="")):
        cell = {name: getattr(tally, name) for name in ("subsample_id", "batch_id", "imported", "source", "reason")}
        counted = (
            table("Response")
            .filter(**cell)
            .aggregate(
                audits=Count("pk", filter=Q(audited=True)),
                seconds=Sum(Greatest(F("codings") - 1, 0), default=0),
                owed=Sum(Greatest(F("raters_needed") - F("codings"), 1), filter=~Q(reason=""), default=0),
            )
        )
        tally.audited, tally.second_codings, tally.codes_owed = counted.values()
        tally.save()


def verdicts_of(batch):
    """These audits were no sample of a pool, so it is confirmed only if each subsample's own audits confirm it."""
    settings = {"target": batch.assessment.target, "assurance": batch.assessment.assurance} | batch.settings_at_close
    coded = batch.audits.filter(discarded=False).exclude(human_code="")
    audits = Counter(coded.values_list("subsample", flat=True))
    agreed = Counter(coded.filter(code=F("human_code")).values_list("subsample", flat=True))
    pools = defaultdict(dict)
    cells = batch.tallies.filter(source__in=MACHINE, count__gt=0)
    for language, domain, subsample, count in cells.values_list(
        "subsample__language", "subsample__item__domain", "subsample"
    ).annotate(Sum("count")):
        pools[language, domain][subsample] = count
    verdicts = []
    for (language, domain), codes in sorted(pools.items()):
        luck = max(bdtrc(agreed[one] - 1, audits[one], settings["target"] - 0.05) for one in codes)
        state = "confirmed" if luck <= 1 - settings["assurance"] else "unconfirmed"
        size, right = sum(audits[one] for one in codes), sum(agreed[one] for one in codes)
        sample = {"population": sum(codes.values()) + size, "agreed": right, "differed": size - right}
        verdicts.append(
            {"language": language, "domain": domain, "state": state, "machine_codes": codes, "sample": sample}
        )
    return verdicts


def record_pauses(table):
    """A pause was a refutation. The next job carries it out, which ends the history's use as evidence."""
    for subsample in table("Subsample").filter(paused=True):
        coded = subsample.audits.filter(discarded=False).exclude(human_code="")
        if last := coded.order_by("coded_at").last():
            own = coded.filter(batch=last.batch_id)
            table("Refutation").create(
                batch_id=last.batch_id,
                subsample=subsample,
                whole_pool=False,
                audits=own.count(),
                agreed=own.filter(code=F("human_code")).count(),
                target=subsample.item.assessment.target,
                created_at=last.coded_at or timezone.now(),
            )


def score_again(table):
    """Routing gives open machine codes their audit draws, and then asks for their verdict."""
    coded = table("Tally").filter(subsample=OuterRef("pk"), batch__state="open", source__in=MACHINE, count__gt=0)
    due = table("Subsample").filter(Exists(coded) | Q(stale__gt=0) | Q(paused=True))
    due.update(unrouted=F("unrouted") + 1)
    for pk, assessment, item, language in due.values_list("pk", "item__assessment", "item__key", "language"):
        job = {
            "assessment_id": assessment,
            "title": f"{item} ({language})",
            "params": {"subsample": pk},
            "queue": "quick",
        }
        if not table("Job").filter(kind="score", target=f"subsample:{pk}", state="queued").exists():
            table("Job").create(kind="score", target=f"subsample:{pk}", **job)


class Migration(migrations.Migration):
    dependencies = [("scoring", "0003_verdicts"), ("raters", "0001_initial")]
    operations = [migrations.RunPython(upgrade, migrations.RunPython.noop)]
