"""Fine-tuning against the stock `Trainer`, and classifying against the stock `pipeline`.

Both sides get the same texts and threads, and neither's time includes loading the base model. One epoch includes
scoring the validation slice; ours also includes compressing and saving the weights. We classify with an empty cache.
"""

import os
import time
from dataclasses import replace
from itertools import cycle, islice

from benchmarks.files import scratch
from benchmarks.isolation import isolated, seconds_of
from benchmarks.subsamples import Subsample, parser_for, read_item, read_subsamples
from scoring.cascade.classifiers.fine_tuning import PAPER_SETTINGS, fine_tune, validation_slice
from scoring.cascade.classifiers.interface import codes_of
from scoring.cascade.classifiers.transformer import Transformer
from scoring.cascade.records import Answer, Json
from scoring.cascade.storage.pretrained import locate
from scoring.cascade.storage.resources import TRANSFORMER_MODEL, Resources

ONE_EPOCH = replace(PAPER_SETTINGS, epochs=1)


def stock_epoch(subsample: Subsample, resources: Resources) -> float:
    import transformers

    from scoring.cascade.storage.encoder import MAX_TOKENS

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder, codes = locate(resources.transformer_model).folder, codes_of(subsample.train)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(codes))
    started = time.perf_counter()
    rows = [
        {**tokenizer(example.answer.text, truncation=True, max_length=MAX_TOKENS), "label": codes.index(example.code)}
        for example in subsample.train
    ]
    validation = set(validation_slice(subsample.train))
    arguments = transformers.TrainingArguments(
        output_dir=str(resources.folder / "stock"),
        per_device_train_batch_size=ONE_EPOCH.batch_size,
        per_device_eval_batch_size=ONE_EPOCH.batch_size,
        learning_rate=ONE_EPOCH.learning_rate,
        num_train_epochs=1,
        lr_scheduler_type="cosine",
        warmup_steps=ONE_EPOCH.warm_up,
        eval_strategy="epoch",
        save_strategy="no",
        dataloader_pin_memory=False,
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        train_dataset=[row for position, row in enumerate(rows) if position not in validation],
        eval_dataset=[rows[position] for position in validation],
        processing_class=tokenizer,
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return time.perf_counter() - started


def our_epoch(subsample: Subsample, resources: Resources) -> float:
    import scoring.cascade.classifiers.neural.training  # noqa: F401
    from scoring.cascade.storage.encoder import load_encoder

    load_encoder(locate(resources.transformer_model))
    return seconds_of(fine_tune, subsample.question, subsample.train, resources, settings=ONE_EPOCH)


def stock_classifying(texts: list[str], resources: Resources) -> float:
    import transformers

    from scoring.cascade.storage.encoder import MAX_TOKENS

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    classify = transformers.pipeline("text-classification", str(locate(resources.transformer_model).folder))
    return seconds_of(classify, texts, batch_size=32, truncation=True, max_length=MAX_TOKENS)


def our_classifying(texts: list[str], subsample: Subsample, resources: Resources) -> float:
    # Speed does not depend on what the weights have learnt, so a short training will do.
    part: Json = fine_tune(subsample.question, subsample.train[:80], resources, settings=ONE_EPOCH)
    return seconds_of(lambda: Transformer.load(part, resources).predict([Answer(text) for text in texts]))


def hardware() -> str:
    import torch

    from scoring.cascade.storage.hardware import device, has_bf16

    return f"{device()}, {torch.get_num_threads()} threads, {'with' if has_bf16() else 'without'} bfloat16"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("work", choices=("fine-tune", "classify"))
    parser.add_argument("--item", default="SFQuestion_1", help="the item to fine-tune on")
    parser.add_argument(
        "--responses", type=int, help="how many; by default the item's train rows, or 10,000 to classify"
    )
    parser.add_argument("--model", default=TRANSFORMER_MODEL, help="the base model")
    options = parser.parse_args()
    os.environ.pop("OMETHI_VECTORS", None)
    subsample = read_item(options.data, options.item)
    with scratch() as folder:
        resources = Resources(folder, options.model)
        if options.work == "fine-tune":
            subsample = replace(subsample, train=subsample.train[: options.responses])
            print(f"One epoch on {len(subsample.train)} responses of {options.item}", flush=True)
            ours, stock = isolated(our_epoch, subsample, resources), isolated(stock_epoch, subsample, resources)
        else:
            every = (
                example.answer.text for each in read_subsamples(options.data) for example in each.train + each.test
            )
            texts = list(islice(cycle(every), options.responses or 10_000))
            print(f"Classifying {len(texts)} responses, {len(set(texts))} of them distinct", flush=True)
            ours = isolated(our_classifying, texts, subsample, resources)
            stock = isolated(stock_classifying, texts, resources)
    print(f"Omethi: {ours}\nStock:  {stock}\n{stock.seconds / ours.seconds:.1f} times as fast ({hardware()})")


if __name__ == "__main__":
    main()
