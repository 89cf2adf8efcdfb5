"""How well the `assured` policy's SVM ranks its own predictions, by leave-one-out on the `train` rows alone.

The share at 95% is the most that could be coded at that agreement, with hindsight. A promise must code less.
"""

from dataclasses import replace

import numpy as np

from benchmarks.files import scratch
from benchmarks.subsamples import Subsample, parser_for, read_subsamples
from scoring.cascade.classifiers.svm import Svm
from scoring.cascade.storage.resources import Resources


def measure(subsample: Subsample, resources: Resources) -> tuple[float, float, float]:
    """Exact agreement, mean confidence, and the share at 95% agreement."""
    predictions = Svm.fit(subsample.question, subsample.train, resources).out_of_fold
    confidences = np.array([prediction.confidence for prediction in predictions])
    agrees = np.array([found.code == example.code for found, example in zip(predictions, subsample.train, strict=True)])
    running = np.cumsum(agrees[np.argsort(-confidences, kind="stable")]) / np.arange(1, len(agrees) + 1)
    return agrees.mean(), confidences.mean(), (np.flatnonzero(running >= 0.95).max(initial=-1) + 1) / len(agrees)


def main() -> None:
    subsamples = read_subsamples(parser_for(__doc__).parse_args().data)
    trainable = [each for each in subsamples if len({example.code for example in each.train}) > 1]
    with scratch() as folder:
        resources = Resources(folder)
        without_encoder = replace(resources, sentence_model=str(folder / "absent"))
        for name, each in (("n-grams alone", without_encoder), ("with the encoder", resources)):
            figures = [measure(subsample, each) for subsample in trainable]
            agreement, confidence, share = np.average(figures, axis=0, weights=[len(one.train) for one in trainable])
            print(f"{name}: agreement {agreement:.1%}, mean confidence {confidence:.1%}, share at 95% {share:.1%}")


if __name__ == "__main__":
    main()
