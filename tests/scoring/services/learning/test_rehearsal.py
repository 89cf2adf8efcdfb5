"""`simulate` measures what the site does."""

import random

import pytest

from scoring.cascade import Answer
from scoring.models import Response, Subsample
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.learning.cascades import resources
from scoring.studies.simulate.replay import Replay
from tests.builders import add_responses, score


@pytest.mark.parametrize(
    ("policy", "components", "audit_rate"),
    [("paper", ["flm"], None), ("assured", ["flm", "svm"], 0.2), ("assured", ["flm", "svm"], None)],
)
def test_a_replay_asks_people_for_the_same_responses_as_the_site(
    assessment, tiny_models, rater, policy, components, audit_rate
):
    configure(assessment, actor=None, policy_name=policy, components=components, target=0.8, audit_rate=audit_rate)
    texts = [f"{int(random.Random(number).paretovariate(1))} metres" for number in range(150)]
    add_responses(assessment, [(text, "") for text in texts])
    responses = list(Response.objects.order_by("pk"))
    truth = ["0" if text == "2 metres" or number % 50 == 7 else "1" for number, text in enumerate(texts)]

    asked = []
    score(assessment)
    while response := Response.objects.filter(wanted__gt=0).order_by("rank", "pk").first():
        asked.append(responses.index(response))
        record_rating(response.pk, user=rater, code=truth[asked[-1]])
        score(assessment)

    question, draws = Subsample.objects.get().question(), [response.draw for response in responses]
    replay = Replay(question, [Answer(text) for text in texts], draws, assessment.policy, resources())
    replayed = []
    replay.run(lambda position: replayed.append(position) or truth[position])
    assert len(asked) < 120
    audits = Response.objects.filter(audited=True).count()
    assert sum(case.audited for case in replay.cases) == audits
    assert audits >= 10 or (policy, audit_rate, audits) == ("assured", None, 0)
    assert Response.objects.filter(source="svm").exists() == ("svm" in components)
    assert replayed == asked
