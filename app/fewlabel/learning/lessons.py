"""The answers as arrays to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewlabel.learning.arrays import Flags, Floats
from fewlabel.learning.draws import Draw
from fewlabel.learning.inputs import Answer, Numbers
from fewlabel.learning.space import Features
from fewlabel.predictions import LabelSet
from fewlabel.terms import How

MOST_LESSONS = 5000
_ACCEPTED_WEIGHT = 0.2


@dataclass(frozen=True)
class Lessons:
    features: Features
    targets: Flags  # a column for each label
    weights: Floats
    pool_rows: Numbers  # each lesson's row in the pool, or -1
    # The pool's auto-labels. They teach only through self-training, so they weigh less.
    auto_rows: Numbers
    auto_targets: Flags
    draws: Sequence[Draw] = ()

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def impartiality(self) -> Floats:
        return np.ones(len(self)) - sum((1 - draw.impartiality) * draw.rows for draw in self.draws)

    @property
    def fair_weights(self) -> Floats:
        """For judging how sure the model may be. A slanted draw is easier than the pool."""
        slants = sum(draw.slant * draw.surplus for draw in self.draws)
        return self.weights * self.impartiality / (1 + slants) ** 2


def choose_answers(answers: Sequence[Answer], seed: int) -> list[Answer]:
    """At most MOST_LESSONS: those given one by one first, and the rest evenly by label."""
    if len(answers) <= MOST_LESSONS:
        return list(answers)
    order = np.random.default_rng(seed).permutation(len(answers))
    seen: dict[LabelSet, int] = {}
    ranks = []
    for index in order.tolist():
        answer = answers[index]
        seen[answer.labels] = seen.get(answer.labels, 0) + 1
        ranks.append(0 if answer.how is How.ASKED else seen[answer.labels] / weight_of(answer))
    kept = np.sort(order[np.argsort(ranks, kind="stable")[:MOST_LESSONS]])
    return [answers[index] for index in kept]


def weight_of(answer: Answer) -> float:
    return _ACCEPTED_WEIGHT if answer.how is How.ACCEPTED else 1.0


def as_columns(label_sets: Sequence[LabelSet], labels: int) -> Flags:
    columns = np.zeros((len(label_sets), labels), bool)
    rows = np.repeat(np.arange(len(label_sets)), [len(each) for each in label_sets])
    columns[rows, [label for each in label_sets for label in each]] = True
    return columns
