"""Compare a saved model with the project that it came from, on texts that neither was taught.

    python benchmarks/saved_model.py reviews.csv news.csv --rows 4000 --unseen 1000

Each file needs `text` and `label` columns. A project is simulated on the first rows until its
budget is spent. The project's own figure comes from adding the unseen texts to it afterwards.
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

from fewlabel.formats import read_records
from fewlabel.formats.records import Choices
from fewlabel.learning.encoding import ENGLISH, load_encoder
from fewlabel.learning.inputs import Corpus, Meaning, RoundRequest
from fewlabel.learning.portable import load_model, save_model
from fewlabel.learning.round import Trainer
from fewlabel.settings import NO_ENCODER, Settings
from fewlabel.simulation import Simulation, cached_vectors
from fewlabel.terms import LabelSpec

COLUMNS = (
    "File",
    "Student's agreement",
    "Project's accuracy",
    "Its mean confidence",
    "Saved model's accuracy",
    "Its mean confidence",
    "Right when over 0.85",
    "Speed, of the encoder's",
    "Seconds to save",
    "MB",
)


def corpus_of(parts: list[list[str]], encoder_name: str) -> Corpus:
    texts, meaning = [text for part in parts for text in part], None
    if encoder_name != NO_ENCODER:
        encoder = load_encoder(encoder_name)
        vectors = np.vstack([cached_vectors(encoder, part) for part in parts])
        meaning = Meaning(encoder.fingerprint, vectors.__getitem__, encoder.encode)
    return Corpus(len(texts), np.arange(len(texts)), lambda ns: [texts[n] for n in ns], meaning)


def seconds(job, texts: list[str]) -> float:
    start = time.process_time()
    job(texts)
    return time.process_time() - start


def measure(path: Path, options: argparse.Namespace, out: Path) -> list[str]:
    records = read_records(path, Choices(label=options.label, multi_label=options.multi_label))
    distinct = {record.text: record for record in records if record.labels and record.text.strip()}
    rows = list(islice(distinct.values(), options.rows + options.unseen))
    known, unseen = rows[: -options.unseen], rows[-options.unseen :]
    texts, new = [row.text for row in known], [row.text for row in unseen]
    settings = Settings(
        encoder=options.encoder, multi_label=options.multi_label, batch=50, target_accuracy=1
    )
    simulation = Simulation(known, settings=settings)
    *_, last = simulation.rounds()
    names, answers = simulation.names, simulation.answers

    corpus = corpus_of([texts], options.encoder)
    start = time.process_time()
    agreement = save_model(
        out,
        corpus=corpus,
        encoder_name=options.encoder,
        labels=names,
        multi_label=options.multi_label,
        predictions=last.predictions,
        answers=answers,
    )
    saving = time.process_time() - start
    model = load_model(out)
    said, confidences = zip(*model.predict_with_confidence(new), strict=True)
    confidences = np.array(confidences)
    truth = [set(row.labels) for row in unseen]
    right = np.equal([set(each) if options.multi_label else {each} for each in said], truth)

    request = RoundRequest([LabelSpec(name) for name in names], answers, settings, 0, finish=True)
    grown = Trainer().run(corpus_of([texts, new], options.encoder), request).predictions
    guesses = [{names[i] for i in grown.labels_of(n)} for n in range(len(texts), len(rows))]
    speed = corpus.meaning and seconds(corpus.meaning.encode, new) / seconds(model.predict, new)
    sure = right[confidences > 0.85]
    project = np.equal(guesses, truth).mean(), grown.confidence[len(texts) :].mean()
    shares = (agreement, *project, right.mean(), confidences.mean())
    return [
        path.stem,
        *(f"{share:.1%}" for share in shares),
        f"{sure.mean():.1%} of {len(sure)}" if len(sure) else "",
        f"{speed:.0%}" if speed else "",
        f"{saving:.0f}",
        f"{out.stat().st_size / 1e6:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--encoder", default=ENGLISH)
    parser.add_argument("--label", help="the label column")
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--unseen", type=int, default=1000)
    parser.add_argument("--multi-label", action="store_true")
    options = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n|", " --- |" * len(COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        for path in options.files:
            print("|", " | ".join(measure(path, options, Path(folder, "model"))), "|", flush=True)


if __name__ == "__main__":
    main()
