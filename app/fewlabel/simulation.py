"""Run the live loop on a labelled file, with its label column playing the annotator."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabel.errors import FewlabelError
from fewlabel.formats import format_for, label_key, read_records, write_file
from fewlabel.formats.records import Choices, Dataset, Record
from fewlabel.home import cache_folder
from fewlabel.learning.encoding import Encoder, choose_encoder, load_encoder
from fewlabel.learning.inputs import Answer, Asking, Corpus, Meaning, RoundRequest
from fewlabel.learning.lessons import as_columns
from fewlabel.learning.results import Question, RoundResult
from fewlabel.learning.round import Trainer
from fewlabel.predictions import NO_GUESS, LabelSet, Predictions, as_exported
from fewlabel.settings import AUTO_ENCODER, NO_ENCODER, Settings
from fewlabel.terms import NONE_OF_THESE, How, LabelSpec, Source, StopReason


@dataclass(frozen=True)
class RoundReport:
    """One round. `human_labels` counts answers; the other figures count the file's rows."""

    human_labels: int
    dataset_accuracy: float | None
    model_accuracy: float | None
    estimate: float | None
    lower_bound: float | None
    auto_labels: int
    auto_accuracy: float | None
    stop_reason: StopReason | None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class MultiLabelReport(RoundReport):
    micro_f1: float | None  # of the model, on the rows that no person labelled


def simulate(
    path: Path,
    *,
    choices: Choices,
    settings: Settings,
    labels: Sequence[LabelSpec] = (),
    rows: int | None = None,
    seed: int = 0,
    noise: float = 0,
    out: Path | None = None,
) -> Iterator[RoundReport]:
    """Report each round until the loop stops, then write the labelled rows to `out`."""
    if rows is not None and rows < 1:
        raise FewlabelError(f"The number of rows must be at least 1, not {rows}.")
    if out:  # so that a slip in its name does not waste the run
        format_for(out)
        if not out.parent.is_dir():
            raise FewlabelError(f"The folder {out.parent} does not exist.")
    multi_label = settings.multi_label or choices.multi_label
    table = read_records(path, replace(choices, multi_label=multi_label))
    records = list(islice(table, rows))
    multi_label |= table.multi_label or any(len(record.labels or ()) > 1 for record in records)
    settings = settings.changed(multi_label=multi_label)
    simulation = Simulation(records, settings=settings, labels=labels, seed=seed, noise=noise)
    for result in simulation.rounds():
        if result.stop_reason and out:
            labelled = simulation.labelled_records(result.predictions)
            columns = list(dict.fromkeys(key for record in records for key in record.values))
            write_file(Dataset(columns, simulation.names, settings.multi_label, labelled), out)
        yield simulation.report(result)


class Simulation:
    """Rows with no label are treated as skipped.

    With `noise`, that share of the texts gets a wrong label from the annotator, and every figure
    measures agreement with that annotator.
    """

    def __init__(
        self,
        records: Sequence[Record],
        *,
        settings: Settings,
        labels: Sequence[LabelSpec] = (),
        seed: int = 0,
        noise: float = 0,
    ):
        if not 0 <= noise <= 1:
            raise FewlabelError(f"The noise must be from 0 to 1 (0.1 is 10%), not {noise}.")
        if seed < 0:
            raise FewlabelError(f"The seed must be 0 or more, not {seed}.")
        self._records, self._settings, self._seed = records, settings, seed
        distinct: dict[str, int] = {}
        self._numbers = {
            record.text: distinct.setdefault(key, len(distinct))
            for record in records
            if (key := record.text.strip())
        }
        self.texts = list(distinct)
        graded = [r for r in records if r.labels is not None and r.text in self._numbers]
        if not graded:
            raise FewlabelError("No row has both a text and a label; name the column with --label.")

        found = [LabelSpec(name) for record in graded for name in record.labels or ()]
        specs = {label_key(label.name): label for label in (*dict.fromkeys(found), *labels)}
        # Sorted, because the order in which labels first appear would tell the learner something.
        self._labels = sorted(specs.values(), key=lambda label: label.name)
        self.names = [label.name for label in self._labels]
        empty: LabelSet = ()
        if not settings.multi_label and not all(record.labels for record in graded):
            empty = (len(self._labels),)
            self._labels.append(LabelSpec(NONE_OF_THESE))
        position = {label_key(name): index for index, name in enumerate(self.names)}
        truth = [tuple(position[label_key(n)] for n in r.labels or ()) or empty for r in graded]
        self._row_texts = np.array([self._numbers[record.text] for record in graded])
        self.truth = as_columns(truth, len(self._labels))
        self._add_noise(noise)
        first_rows = np.unique(self._row_texts, return_index=True)
        self._first_row = dict(zip(*(part.tolist() for part in first_rows), strict=True))
        self.answers: list[Answer] = []

    def _add_noise(self, noise: float) -> None:
        """Moving every label along the list gives each wrong label the same chance."""
        rng, labels = np.random.default_rng(self._seed), len(self._labels)
        wrong = rng.random(len(self.texts)) < noise
        shifts = (wrong * rng.integers(1, max(labels, 2), len(wrong)))[self._row_texts]
        self.truth = np.take_along_axis(
            self.truth, (np.arange(labels) + shifts[:, None]) % labels, axis=1
        )

    def rounds(self, trainer: Trainer | None = None) -> Iterator[RoundResult]:
        trainer, settings = trainer or Trainer(), self._settings
        corpus = corpus_of(self.texts, settings.encoder)
        skipped = np.setdiff1d(corpus.ready, self._row_texts)
        request = RoundRequest(
            self._labels, [], settings, self._seed, skipped, guess_all=True, spares=0
        )
        curve: list[tuple[int, float]] = []
        self.answers = []
        while True:
            result = trainer.run(corpus, request)
            yield result
            if result.stop_reason:
                return
            if result.accuracy:
                curve.append((len(self.answers), result.accuracy.estimate))
            batch = result.queue[: min(settings.batch, settings.budget - len(self.answers))]
            self.answers = self.answers + [self._ask(each, result.predictions) for each in batch]
            request = replace(
                request, answers=self.answers, previous=result.predictions, curve=curve
            )

    def _ask(self, question: Question, predictions: Predictions) -> Answer:
        number = question.number
        guess, score = predictions.labels_of(number), float(predictions.score[number])
        asking = Asking(question.reason, guess, score, len(self.answers), len(self.texts))
        return Answer(number, self.answer_to(number), How.ASKED, asking)

    def answer_to(self, number: int) -> LabelSet:
        """What the annotator says of a text: the labels of its first row."""
        return tuple(np.flatnonzero(self.truth[self._first_row[number]]).tolist())

    def outcome(self, predictions: Predictions) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Each graded row's labels as columns, and whether the model gave them."""
        given = as_columns([*predictions.label_sets, ()], len(self._labels))[predictions.guess]
        answered = [answer.number for answer in self.answers]
        given[answered] = as_columns([answer.labels for answer in self.answers], given.shape[1])
        return given[self._row_texts], ~np.isin(self._row_texts, answered)

    def report(self, result: RoundResult) -> RoundReport:
        given, by_model = self.outcome(result.predictions)
        guessed = by_model & (result.predictions.guess[self._row_texts] != NO_GUESS)
        right = (given == self.truth).all(axis=1) & (guessed | ~by_model)
        auto = result.predictions.auto[self._row_texts]
        report = RoundReport(
            human_labels=len(self.answers),
            dataset_accuracy=_share(right) if self.answers or guessed.any() else None,
            model_accuracy=_share(right[by_model]) if guessed.any() else None,
            estimate=result.accuracy.estimate if result.accuracy else None,
            lower_bound=result.accuracy.lower if result.accuracy else None,
            auto_labels=int(auto.sum()),
            auto_accuracy=_share(right[auto]) if auto.any() else None,
            stop_reason=result.stop_reason,
        )
        if not self._settings.multi_label:
            return report
        given, truth = given[by_model], self.truth[by_model]
        micro_f1 = 2 * int((given & truth).sum()) / max(int(given.sum() + truth.sum()), 1)
        return MultiLabelReport(**asdict(report), micro_f1=micro_f1 if guessed.any() else None)

    def labelled_records(self, predictions: Predictions) -> list[Record]:
        """Every row with the annotator's label, an auto-label or a guess."""
        answered = {answer.number: answer.labels for answer in self.answers}

        def labelled(record: Record) -> Record:
            number = self._numbers.get(record.text)
            if number in answered:
                return Record(record.text, record.values, named(answered[number]), Source.HUMAN)
            if number is None or (guess := predictions.labels_of(number)) is None:
                return Record(record.text, record.values)
            source = Source.AUTO if predictions.auto[number] else Source.GUESS
            confidence = float(as_exported(predictions.confidence[number]))
            return Record(record.text, record.values, named(guess), source, confidence)

        def named(labels: LabelSet) -> tuple[str, ...]:
            return tuple(self.names[label] for label in labels if label < len(self.names))

        return [labelled(record) for record in self._records]


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean())


def corpus_of(texts: list[str], encoder_name: str) -> Corpus:
    meaning = None
    if encoder_name != NO_ENCODER:
        chosen = choose_encoder(texts) if encoder_name == AUTO_ENCODER else encoder_name
        encoder = load_encoder(chosen)
        meaning = Meaning(
            encoder.fingerprint, cached_vectors(encoder, texts).__getitem__, encoder.encode
        )
    return Corpus(
        len(texts), np.arange(len(texts)), lambda numbers: [texts[n] for n in numbers], meaning
    )


def cached_vectors(encoder: Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    key = hashlib.sha256(ascii([encoder.fingerprint, *texts]).encode()).hexdigest()[:32]
    path = cache_folder() / "vectors" / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path, mmap_mode="r")
    vectors = encoder.encode(texts)
    with suppress(OSError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.npy")
        np.save(draft, vectors)
        draft.replace(path)
    return vectors
