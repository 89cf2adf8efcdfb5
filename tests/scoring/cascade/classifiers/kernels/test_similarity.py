import numpy as np
import pytest

from scoring.cascade.classifiers.kernels.ngrams import Overlap, character_ngrams, word_ngrams
from scoring.cascade.classifiers.kernels.similarity import Features, Kernel
from scoring.cascade.records import Answer
from tests.scoring.cascade.plant_item import answers, examples


def test_overlap_is_the_cosine_of_the_plain_sets():
    texts = [answer.text.lower() for answer in answers(examples(60))]
    plain = [{f" {t} "[i : i + n] for n in range(2, 7) for i in range(len(t) + 3 - n)} for t in texts]
    expected = [[len(one & other) / (len(one) * len(other)) ** 0.5 for other in plain[:40]] for one in plain]
    sets = character_ngrams(texts, "en")
    assert Overlap(sets[:40]).cosines(sets) == pytest.approx(np.array(expected), abs=0.02)


def test_the_hashes_in_saved_models_stay_as_they_are():
    assert character_ngrams(["No"], "en").indices.tolist() == [620619, 1114488, 2809709, 3405368, 3524512, 3782946]
    assert word_ngrams(["No light"], "en").indices.tolist() == [1698442, 1754775, 1952383]


@pytest.mark.parametrize("dimensions", [0, 8])
def test_the_kernel_is_positive_semi_definite_with_ones_on_its_diagonal(dimensions):
    texts = [answer.text for answer in answers(examples(50))] + ["", "5", "-5", "水"]
    given = [Answer(text, "ABC"[number % 3]) for number, text in enumerate(texts)]
    features = Features.of(given, "en", np.random.default_rng(0).normal(size=(len(given), dimensions)))
    matrix = Kernel(features)(features)
    assert np.diag(matrix) == pytest.approx(1, abs=1e-4)
    assert matrix == pytest.approx(matrix.T, abs=1e-5)
    assert np.linalg.eigvalsh(matrix).min() > -1e-4
