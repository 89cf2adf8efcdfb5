"""The SVM's QWK in a language with few codes, alone and with the same item's codes in its other languages."""

import random
from statistics import fmean

from benchmarks.files import scratch
from benchmarks.subsamples import parser_for
from scoring.cascade import Resources
from scoring.cascade.classifiers.svm import Svm
from scoring.measures import qwk
from scoring.studies.subsamples import by_subsample, examples_of
from scoring.tables.reading.coded import read_coded_table


def main() -> None:
    table = read_coded_table(parser_for(__doc__).parse_args().data / "responses.csv")
    coded = {key: examples_of(rows) for key, rows in by_subsample(table.rows).items()}
    with scratch() as folder:
        for size in (30, 100):
            found = []
            for key, examples in coded.items():
                question, shuffled = table.questions[key], random.Random(1).sample(examples, len(examples))
                others = [coded[other] for other in coded if other[0] == key[0] and other != key]
                human, kappas = [question.scores[one.code] for one in shuffled[size:]], []
                for lent in ([], others):
                    svm = Svm.fit(question, shuffled[:size], Resources(folder), other_languages=lent)
                    guesses = svm.predict([one.answer for one in shuffled[size:]])
                    kappas.append(qwk(human, [question.scores[guess.code] for guess in guesses]) or 0.0)
                found.append(kappas)
            alone, taught = map(fmean, zip(*found, strict=True))
            worst = min(after - before for before, after in found)
            print(f"{size} own codes: {alone:.3f} alone, {taught:.3f} with the others; least gain {worst:+.3f}")


if __name__ == "__main__":
    main()
