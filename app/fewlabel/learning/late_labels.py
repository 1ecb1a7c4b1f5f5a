"""Labels that were added after most of the asking.

The earlier answers could not use them, so the guesses that those answers graded flatter the
model. But that holds only for texts that may have a late label; for the rest they were fair tests.
"""

from collections import Counter
from collections.abc import Sequence, Set

import numpy as np

from fewlabel.learning.arrays import Floats
from fewlabel.learning.inputs import Answer
from fewlabel.learning.space import Features, Space
from fewlabel.learning.teachers import Teacher
from fewlabel.learning.training import Training
from fewlabel.terms import How

_LIKE_IT = 2  # even shares of the pool, by each teacher of a label's name and by its examples
_MOST_LIKE_IT = 0.5
_NAMES_WORTH_HEEDING = 0.5


def late_labels(answers: Sequence[Answer]) -> set[int]:
    askings = [answer.asking for answer in answers if answer.asking]
    missed = Counter(label for asking in askings for label in asking.later_labels)
    return {label for label, count in missed.items() if 2 * count >= len(askings)}


def fair_tests(answers: Sequence[Answer], but_for: Set[int] = frozenset()) -> list[Answer]:
    """The answers that were asked when all of today's labels were on offer."""
    return [
        answer
        for answer in answers
        if answer.how is How.ASKED
        and (not answer.asking or but_for >= set(answer.asking.later_labels))
    ]


class Likeness:
    """0 or more for the texts that may have a late label: many, as it may be a common one."""

    def __init__(self, late: set[int], named: list[Teacher], training: Training, space: Space):
        self._late = sorted(late)
        self._named = named if training.default.worth_of_names >= _NAMES_WORTH_HEEDING else []
        examples = training.lessons.targets[:, self._late]
        if self._named:  # else a label with no example scores 0 everywhere, so any text may have it
            examples = examples[:, examples.any(axis=0)]
        self._examples = training.lessons.features.surroundings.T @ examples
        share = min(_LIKE_IT / training.lessons.targets.shape[1], _MOST_LIKE_IT)
        self._bars = np.quantile(self._scores(space.pool), 1 - share, axis=0)

    def __call__(self, features: Features) -> Floats:
        return (self._scores(features) - self._bars).max(axis=1)

    def _scores(self, features: Features) -> Floats:
        by_names = [teacher(features)[:, self._late] for teacher in self._named]
        return np.hstack([*by_names, features.surroundings @ self._examples])
