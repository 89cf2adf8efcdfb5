"""Fine-tunes the transformer in full on each item's `train` rows, and scores the stored model on the other rows.

The `assured` policy's SVM and the mean of the two stand beside it. The stored size is set against the base checkpoint.
"""

from collections.abc import Sequence
from statistics import fmean

from benchmarks.files import scratch
from benchmarks.subsamples import Subsample, parser_for, read_item
from scoring.cascade.classifiers.svm import Svm
from scoring.cascade.classifiers.transformer import Transformer
from scoring.cascade.components import Prediction
from scoring.cascade.storage.pretrained import locate
from scoring.cascade.storage.resources import TRANSFORMER_MODEL, Resources
from scoring.measures import exact_agreement, qwk

ITEMS = ("SFQuestion_1", "SFQuestion_3", "SFQuestion_5", "SS_Brian", "SS_Peabody")


def agreement(subsample: Subsample, predictions: Sequence[Prediction]) -> tuple[float, float]:
    """QWK and exact agreement on the test rows."""
    scores = subsample.question.scores
    human, machine = [example.code for example in subsample.test], [prediction.code for prediction in predictions]
    kappa = qwk([scores[code] for code in human], [scores[code] for code in machine])
    exact = exact_agreement(human, machine)
    if kappa is None or exact is None:
        raise SystemExit(f"Item {subsample.question.item} has too few test rows.")
    return kappa, exact


def blend(first: Prediction, second: Prediction) -> Prediction:
    return Prediction.of({code: (p + second.probabilities[code]) / 2 for code, p in first.probabilities.items()})


def measure(subsample: Subsample, resources: Resources) -> list[float]:
    answers = [example.answer for example in subsample.test]
    transformer = Transformer.fit(subsample.question, subsample.train, resources)
    tuned = transformer.predict(answers)
    svm = Svm.fit(subsample.question, subsample.train, resources).predict(answers)
    figures = [figure for found in (tuned, svm, list(map(blend, tuned, svm))) for figure in agreement(subsample, found)]
    megabytes = resources.store.path(transformer.part["weights"]).stat().st_size / 1e6
    return [*figures, len(transformer.part["brier_by_epoch"]), megabytes]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--items", default=",".join(ITEMS), help="comma-separated")
    parser.add_argument("--model", default=TRANSFORMER_MODEL, help="the base model")
    options = parser.parse_args()
    checkpoint = sum(path.stat().st_size for path in locate(options.model).folder.glob("*.safetensors"))
    print(f"Base checkpoint: {checkpoint / 1e6:.0f} MB")
    columns = ("tuned QWK", "exact", "SVM QWK", "exact", "blend QWK", "exact", "epochs", "stored MB")
    print(f"{'item':16}" + "".join(f"{column:>11}" for column in columns))
    rows = []
    with scratch() as folder:
        for item in options.items.split(","):
            rows.append(measure(read_item(options.data, item), Resources(folder, options.model)))
            print(f"{item:16}" + "".join(f"{figure:11.3f}" for figure in rows[-1]), flush=True)
    print(f"{'mean':16}" + "".join(f"{fmean(column):11.3f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
