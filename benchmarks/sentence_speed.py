"""Sentence vectors against `sentence-transformers` at its defaults, which must be installed beside Omethi.

Both sides get the same distinct texts and threads, and neither's time includes loading the model. Ours starts with an
empty cache, and includes filling it.
"""

import os
import random
import time

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.files import scratch
from benchmarks.subsamples import parser_for, read_subsamples
from benchmarks.transformer_speed import hardware
from scoring.cascade.classifiers.kernels.similarity import directions
from scoring.cascade.storage.pretrained import locate
from scoring.cascade.storage.resources import SENTENCE_MODEL, Resources


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--responses", type=int, default=2000)
    parser.add_argument("--model", default=SENTENCE_MODEL)
    options = parser.parse_args()
    os.environ.pop("OMETHI_VECTORS", None)
    every = sorted({example.answer.text for one in read_subsamples(options.data) for example in one.train + one.test})
    texts = random.Random(1).sample(every, min(options.responses, len(every)))
    stock = SentenceTransformer(str(locate(options.model).folder))
    with scratch() as folder:
        resources, seconds, vectors = Resources(folder), [], []
        for encode in (lambda some: resources.embed(options.model, some), stock.encode):
            encode(["A text to load the model with."])
            started = time.perf_counter()
            vectors.append(encode(texts))
            seconds.append(time.perf_counter() - started)
    cosines = np.prod([directions(one) for one in vectors], axis=0).sum(axis=1)
    print(f"{len(texts)} texts: Omethi {seconds[0]:.1f} s, sentence-transformers {seconds[1]:.1f} s")
    print(f"{seconds[1] / seconds[0]:.1f} times as fast ({hardware()})")
    print(f"Cosine between the two: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


if __name__ == "__main__":
    main()
