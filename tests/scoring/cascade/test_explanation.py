from scoring.cascade.explanation import explain, neighbours
from scoring.cascade.records import Answer, Example


def test_each_component_that_looked_gets_a_sentence():
    evidence = {
        "svm": {"code": "1", "confidence": 0.97, "threshold": 0.9},
        "transformer": {"code": "0", "confidence": 0.6, "threshold": 0.8},
    }
    assert explain(evidence) == [
        "The transformer gave code 0 a confidence of 0.600, below its threshold of 0.800, and passed.",
        "The SVM gave code 1 a confidence of 0.970, which reaches its threshold of 0.900.",
    ]
    assert "13 human-coded" in explain({"flm": {"matches": 13, "agreeing": 12}})[0]
    assert explain({}) == []


def test_neighbours_are_the_most_alike_and_share_something():
    coded = [Example(Answer(text), "1") for text in ("the sun is hot", "xyz", "The sun dries it")]
    found = neighbours(Answer("the sun dries it"), coded)
    assert [example for example, _ in found] == [coded[2], coded[0]]
    assert found[0][1] == 1
