"""`simulate` measures what the site does."""

import random

import pytest

from scoring.cascade import Answer
from scoring.models import Response, Subsample
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.coding.tallies import recount
from scoring.services.learning.cascades import resources
from scoring.studies.simulate.replay import Replay
from scoring.studies.simulate.subsample import SubsampleReplay
from tests.builders import add_responses, score


@pytest.mark.parametrize(
    ("policy", "components", "audit_rate", "floor", "items"),
    [
        ("paper", ["flm"], None, None, "a"),
        ("assured", ["flm", "svm"], 0.2, None, "a"),
        ("assured", ["flm", "svm"], None, None, "a"),
        ("assured", ["flm", "svm"], None, 0.6, "ab"),
    ],
)
def test_a_replay_asks_people_for_the_same_responses_as_the_site(
    assessment, tiny_models, rater, policy, components, audit_rate, floor, items
):
    promise = {"target": 0.8, "floor": floor, "audit_rate": audit_rate}
    configure(assessment, actor=None, policy_name=policy, components=components, **promise)
    texts = [f"{int(random.Random(number).paretovariate(1))} metres" for number in range(150)]
    truth = ["0" if text == "2 metres" or number % 50 == 7 else "1" for number, text in enumerate(texts)]
    batch, *others = (add_responses(assessment, [(text, "") for text in texts], item=item) for item in items)
    Response.objects.update(batch=batch)
    for changed in (*others, batch):
        recount(changed)
    subsamples = list(Subsample.objects.order_by("pk"))
    responses = [list(subsample.responses.order_by("pk")) for subsample in subsamples]

    asked, waiting = [], Response.objects.filter(wanted__gt=0).order_by("rank", "pk")
    score(assessment)
    while busy := [at for at, subsample in enumerate(subsamples) if waiting.filter(subsample=subsample).exists()]:
        for at in busy:
            if response := waiting.filter(subsample=subsamples[at]).first():
                asked.append((at, responses[at].index(response)))
                record_rating(response.pk, user=rater, code=truth[asked[-1][1]])
                score(assessment)

    answers, policy = [Answer(text) for text in texts], assessment.policy
    replays = [
        SubsampleReplay(subsample.question(), answers, [response.draw for response in own], policy, resources())
        for subsample, own in zip(subsamples, responses, strict=True)
    ]
    replayed = []
    Replay(replays, policy, resources()).run(lambda *place: replayed.append(place) or truth[place[1]])
    assert len(asked) < 120 * len(items)
    audits = Response.objects.filter(audited=True).count()
    assert sum(case.audited for replay in replays for case in replay.cases) == audits
    assert audits >= 10 or (policy.name, audit_rate, audits) == ("assured", None, 0)
    assert Response.objects.filter(source="svm").exists() == ("svm" in components)
    assert replayed == asked
