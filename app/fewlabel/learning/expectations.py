"""What a learner's scores are taken to be worth before any blind guess has been graded.

The default learner's habits are known: its constants were fitted to simulations on public sets,
with careful and careless annotators, meaningless names and labels that cannot be learnt.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from fewlabel.learning.arrays import Floats
from fewlabel.learning.calibration import Belief
from fewlabel.learning.inputs import Corpus, RoundRequest
from fewlabel.learning.training import Training

UNFAMILIAR = Belief(1.5, 0.8)
_UNFAMILIAR_SLOPE = 0.7
_WORDING_ALONE = 0.6


@dataclass(frozen=True)
class Expectations:
    familiar: bool  # the default learner, with one label a text
    labels: int
    modesty: float  # above 1 where the learner is less sure than it could be
    atypical: float  # the share of the lessons that are neither asked nor a random draw

    @classmethod
    def of(cls, corpus: Corpus, request: RoundRequest, training: Training) -> Self:
        settings, lessons = request.settings, training.lessons
        odd = sum(
            (1 - draw.typicality) * lessons.weights[draw.rows].sum() for draw in lessons.draws
        )
        modesty = 1.5 - training.default.worth_of_names / 2
        return cls(
            familiar=settings.learner == "auto" and not settings.multi_label,
            labels=len(request.labels),
            modesty=modesty if corpus.meaning else modesty * _WORDING_ALONE,
            atypical=float(odd / max(lessons.weights.sum(), 1)),
        )

    @property
    def oddness_of_chosen(self) -> float:
        """Doubtful texts say little of the rest, but where the belief is vague they must do."""
        return 1 if self.familiar else 0.15

    def log_odds(self, scores: Floats, answers_known: Floats | int) -> Floats:
        """It is too sure with many labels or few answers, and too modest with two labels."""
        slope = 0.5 + 1.33 / np.sqrt(self.labels) - 2.5 / np.sqrt(25 + answers_known)
        slope = self.modesty * slope if self.familiar else _UNFAMILIAR_SLOPE
        return slope * logit(np.clip(scores, 0.01, 0.9995))

    def belief(self, graded: float) -> Belief:
        """It starts vague, so that nothing is sure until some guesses have been graded."""
        spread = 0.3 * (1 + 12 / (2 + graded))
        return Belief(spread * (1 + self.atypical), spread) if self.familiar else UNFAMILIAR
