"""How far the model can be trusted: each guess's confidence, and accuracy with its bounds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewlabel.learning.arrays import Flags, Floats
from fewlabel.learning.calibration import Calibration, Cases, Evidence, confidence_of
from fewlabel.learning.evidence import Grader
from fewlabel.learning.expectations import UNFAMILIAR, Expectations
from fewlabel.learning.inputs import Answer, Corpus, Numbers, RoundRequest
from fewlabel.learning.late_labels import Likeness, fair_tests, late_labels
from fewlabel.learning.pool import Pool, Sample
from fewlabel.learning.results import Interval
from fewlabel.learning.space import Features
from fewlabel.learning.tasks import Verdicts
from fewlabel.learning.training import Training

FEWEST_ASKED = 20  # before there is an estimate


@dataclass(frozen=True)
class Assessment:
    """A sample's guesses. `exact` and `overlap` have a row for each, and a column for each draw."""

    guesses: Flags
    imports: Numbers
    weights: Floats
    exact: Floats  # the chance of being wholly right
    overlap: Floats | None  # the expected F1 (the same, with one label); None if untested
    sizes: Floats  # the mean size of the guess and the truth: micro-F1 weighs texts by it
    confidence: Floats
    rng: np.random.Generator

    def accuracy(self, rows: Flags | slice = slice(None)) -> Interval | None:
        if self.overlap is None:
            return None
        return _interval(self.overlap[rows], self.weights[rows], self.sizes[rows], self.rng)

    def accuracy_by_import(self) -> dict[int, Interval]:
        each = {n: self.accuracy(self.imports == n) for n in np.unique(self.imports).tolist()}
        return {position: interval for position, interval in each.items() if interval}

    def share_right(self, rows: Flags) -> Interval | None:
        if self.overlap is None or not rows.any():
            return None
        return _interval(self.exact[rows], self.weights[rows], 1, self.rng)

    def share_right_by_label(self, rows: Flags) -> dict[int, Interval]:
        each = (self.share_right(rows & has_label) for has_label in self.guesses.T)
        return {label: interval for label, interval in enumerate(each) if interval}


class Judge:
    """Accuracy rests on the answers asked with today's labels, as no others were fair tests.

    Confidence also heeds imported answers, as far as they look like a random draw, and answers
    from before a late label, for texts that are unlike it.
    """

    def __init__(
        self,
        pool: Pool,
        corpus: Corpus,
        request: RoundRequest,
        training: Training,
        rng: np.random.Generator,
    ):
        self._corpus, self._request, self._rng = corpus, request, rng
        self._expected = Expectations.of(corpus, request, training)
        grader = Grader(corpus, request, training, self._expected)
        labels, imports = len(request.labels), len(corpus.import_starts)
        imported = grader.imported()

        def calibration(evidence: Evidence, tests: list[Answer]) -> Calibration:
            belief = self._expected.belief(len(tests) + (imported.weights.sum() if imported else 0))
            return Calibration(evidence, belief, labels, imports, rng)

        tests = fair_tests(request.answers)
        self._can_estimate = len(tests) >= FEWEST_ASKED
        exact, overlap = grader.asked(tests)
        self._exact = calibration(exact, tests)
        self._lenient = calibration(exact + imported, tests) if imported else self._exact
        self._overlap = self._earlier = None
        if request.settings.multi_label:
            self._overlap = Calibration(overlap, UNFAMILIAR, labels, imports, rng)
        if late := late_labels(request.answers):
            tests = fair_tests(request.answers, but_for=late)
            exact, _ = grader.asked(tests)
            likeness = Likeness(late, pool.named(corpus, request.labels), training, pool.space)
            self._earlier = calibration(exact + imported if imported else exact, tests), likeness

    def confidence(self, numbers: Numbers, features: Features, verdicts: Verdicts) -> Floats:
        cases = self._cases(numbers, verdicts)
        return self._confidence(self._lenient.chances(cases), cases, lambda like: like(features))

    def assess(self, sample: Sample, verdicts: Verdicts) -> Assessment:
        cases = self._cases(sample.numbers, verdicts)
        exact = self._exact.chances(cases)
        overlap = self._overlap.chances(cases) if self._overlap else exact
        lenient = exact if self._lenient is self._exact else self._lenient.chances(cases)
        return Assessment(
            verdicts.guesses,
            cases.imports,
            sample.weights,
            exact,
            overlap if self._can_estimate else None,
            np.maximum(verdicts.guesses.sum(axis=1) + verdicts.probabilities.sum(axis=1), 1e-6) / 2,
            self._confidence(lenient, cases, sample.apply),
            self._rng,
        )

    def _confidence(
        self, chances: Floats, cases: Cases, on_texts: Callable[[Likeness], Floats]
    ) -> Floats:
        if not self._earlier:
            return confidence_of(chances)
        earlier, likeness = self._earlier
        alike = on_texts(likeness) >= 0
        return confidence_of(np.where(alike[:, None], chances, earlier.chances(cases)))

    def _cases(self, numbers: Numbers, verdicts: Verdicts) -> Cases:
        log_odds = self._expected.log_odds(verdicts.scores, len(self._request.answers))
        return Cases(log_odds, verdicts.guesses.argmax(axis=1), self._corpus.import_of(numbers))


def _interval(
    chances: Floats, weights: Floats, sizes: Floats | float, rng: np.random.Generator
) -> Interval:
    """The share that is right among texts that stand for `weights` texts each."""
    shares = (weights * sizes / np.sum(weights * sizes)).astype(np.float32)
    means, each = shares @ chances, chances.mean(axis=1)
    estimate = float(np.median(means))
    # Even with the chances known, the texts themselves may be lucky, and so may the sample.
    luck = shares**2 @ (each * (1 - each) / weights + (1 - 1 / weights) * (each - estimate) ** 2)
    outcomes = means + np.sqrt(max(luck, 0)) * rng.standard_normal(len(means))
    lower, upper = np.quantile(outcomes.clip(0, 1), [0.05, 0.95]).tolist()
    return Interval(estimate, min(lower, estimate), max(upper, estimate))
