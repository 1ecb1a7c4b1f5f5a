"""How far the texts that people chose to label are from a random draw.

Someone may import only the spam, accept one label's pages, label all that a search finds, or
correct only the model's errors. Taken at face value, such answers would pull every other text
towards their labels, and make the model look better or worse than it is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewlabel.learning.arrays import Flags, Floats
from fewlabel.learning.inputs import Answer
from fewlabel.learning.space import Features
from fewlabel.terms import How

_CHANCE_ALLOWANCE = 1.7
_SLANT_PER_SHIFT = 10
_SLANT_OF_CORRECTIONS = 4


@dataclass(frozen=True)
class Draw:
    """The lessons that were given in one way, other than by asking."""

    how: How
    rows: Flags
    typicality: float  # 1 if they could be a random draw, and near 0 if they could not
    impartiality: float  # how far they may speak to how good the model is, from 0 to 1
    surplus: Flags  # those that their labels could do without
    slant: float  # how much of what the surplus teaches holds for it alone, against 1 for all


def unasked_draws(
    answers: Sequence[Answer], weights: Floats, targets: Flags, lessons: Features, pool: Features
) -> Iterator[Draw]:
    """The squared distance between the mean of n random texts and that of all is variance / n."""
    for how in sorted({answer.how for answer in answers} - {How.ASKED}):
        rows = np.array([answer.how is how for answer in answers])
        centre = pool.surroundings.mean(axis=0)
        distance = np.square(lessons.surroundings[rows].mean(axis=0) - centre).sum()
        shift = float(distance / max(1 - centre @ centre, 1e-3))
        by_chance = _CHANCE_ALLOWANCE * (1 / int(rows.sum()) + 1 / len(pool))
        slant = _SLANT_PER_SHIFT * max(shift - by_chance, 0)
        # What is picked or accepted depends on the model, so it is heeded only for want of more.
        share = float(weights[rows].sum() / weights.sum())
        impartiality = 1 if how is How.IMPORTED else share**3
        if how is How.PICKED:
            slant += _SLANT_OF_CORRECTIONS * (1 - impartiality)
        surplus = _surplus(weights[:, None] * targets, rows)
        yield Draw(how, rows, by_chance / max(shift, by_chance), impartiality, surplus, slant)


def _surplus(counts: Floats, rows: Flags) -> Flags:
    """A label that is new or scarce needs examples, until it has as many as the usual label."""
    elsewhere = counts[~rows].sum(axis=0)
    usual = np.median(elsewhere[elsewhere > 0]) if elsewhere.any() else 0
    order = np.random.default_rng(0).permutation(np.flatnonzero(rows))
    wanted = np.where(elsewhere < usual / 2, usual - elsewhere, 0)
    needed = (counts[order] > 0) & (counts[order].cumsum(axis=0) <= wanted)
    surplus = rows.copy()
    surplus[order] = ~needed.any(axis=1)
    return surplus
