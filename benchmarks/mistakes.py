"""How many of the top disputes are real mistakes, beside cross-validated logistic regression.

    python benchmarks/mistakes.py news.csv reviews.csv --seeds 20

A tenth of the answers are flipped to another label at random. They are either 500 random texts,
imported, or the 500 that the loop asks, which are harder.
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from runs import NOISE, ROWS, csv_files, print_table, read
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from fewlabel.learning.arrays import unit
from fewlabel.learning.inputs import Answer, RoundRequest
from fewlabel.learning.results import RoundResult
from fewlabel.learning.round import Trainer
from fewlabel.settings import AUTO_ENCODER, Settings
from fewlabel.simulation import Simulation, corpus_of
from fewlabel.terms import How, LabelSpec

ANSWERS, DISPUTES = 500, 50


class Hunt:
    """Each run gives the flipped share of our top disputes, and of the peer's."""

    def __init__(self, path: Path, rows: int, encoder: str):
        self.records, self.trainer = read(path, rows), Trainer()
        self.settings = Settings(target_accuracy=1, encoder=encoder)
        clean = Simulation(self.records, settings=self.settings)
        self.labels = [LabelSpec(name) for name in clean.names]
        self.truth = [clean.answer_to(number)[0] for number in range(len(clean.texts))]
        self.corpus = corpus_of(clean.texts, encoder)

    def random(self, seed: int) -> tuple[float, float]:
        rng, labels, answers = np.random.default_rng(seed), len(self.labels), []
        for place, number in enumerate(rng.choice(len(self.truth), ANSWERS, False).tolist()):
            shift = int(rng.integers(1, labels)) if place < NOISE * ANSWERS else 0
            answers.append(Answer(number, ((self.truth[number] + shift) % labels,), How.IMPORTED))
        request = RoundRequest(self.labels, answers, self.settings, seed)
        return self._scored(self.trainer.run(self.corpus, request), answers)

    def asked(self, seed: int) -> tuple[float, float]:
        simulation = Simulation(self.records, settings=self.settings, seed=seed, noise=NOISE)
        *_, last = simulation.rounds(self.trainer)
        return self._scored(last, simulation.answers)

    def _scored(self, result: RoundResult, answers: Sequence[Answer]) -> tuple[float, float]:
        flipped = {each.number for each in answers if each.labels != (self.truth[each.number],)}
        ours = [each.number for each in result.disputed]
        return tuple(
            len(flipped.intersection(ranking[:DISPUTES])) / DISPUTES
            for ranking in (ours, self._peer(answers))
        )

    def _peer(self, answers: Sequence[Answer]) -> list[int]:
        numbers = np.array([answer.number for answer in answers])
        _, given = np.unique([answer.labels[0] for answer in answers], return_inverse=True)
        vectors = self.corpus.meaning.vectors(numbers)
        model, folds = LogisticRegression(max_iter=500), KFold(10, shuffle=True, random_state=0)
        features = unit(vectors - vectors.mean(axis=0))
        chances = cross_val_predict(model, features, given, cv=folds, method="predict_proba")
        return numbers[np.argsort(chances[np.arange(len(given)), given])].tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="CSV files, or a folder of them")
    parser.add_argument("--seeds", type=int, default=20, help="for random texts")
    parser.add_argument("--asked-seeds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=ROWS, help="of each file")
    parser.add_argument("--encoder", default=AUTO_ENCODER)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Number of classes in training fold")  # a rare label

    def row(path: Path) -> list[str]:
        hunt, cells = Hunt(path, options.rows, options.encoder), [path.stem]
        for run, seeds in ((hunt.random, options.seeds), (hunt.asked, options.asked_seeds)):
            ours, peer = 100 * np.array([run(seed) for seed in range(seeds)]).T
            cells += [f"{ours.mean():.1f}", f"{peer.mean():.1f}"]
        return cells

    header = ["Set", "Random texts", "Peer", "Asked texts", "Peer"]
    print_table(header, [row(path) for path in csv_files(options.files)])


if __name__ == "__main__":
    main()
