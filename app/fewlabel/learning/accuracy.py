"""How far the model can be trusted: each guess's confidence, and accuracy with its bounds."""

from dataclasses import dataclass

import numpy as np

from fewlabel.learning import stopping
from fewlabel.learning.arrays import Flags, Floats
from fewlabel.learning.calibration import Calibration, Cases, Evidence, confidence_of
from fewlabel.learning.expectations import UNFAMILIAR, Expectations
from fewlabel.learning.inputs import Corpus, Numbers, RoundRequest
from fewlabel.learning.pool import Sample
from fewlabel.learning.results import Interval
from fewlabel.learning.tasks import Verdicts
from fewlabel.learning.training import Training
from fewlabel.terms import How, Reason

FEWEST_ASKED = 20  # before there is an estimate
_MOST_EVIDENCE = 3000
_MOST_IMPORTED = 150
_IMPORTED_ODDNESS = 0.15
_CHOSEN_WEIGHT = 0.5  # of a text that was asked for a reason, beside a check


@dataclass(frozen=True)
class Assessment:
    """A sample's guesses. `exact` and `overlap` have a row for each, and a column for each draw."""

    guesses: Flags
    imports: Numbers
    weights: Floats
    exact: Floats  # the chance of being wholly right
    overlap: Floats | None  # the expected F1, which with one label a text is the same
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
        return _interval(self.exact[rows], self.weights[rows], 1, self.rng) if rows.any() else None

    def share_right_by_label(self, rows: Flags) -> dict[int, Interval]:
        each = (self.share_right(rows & has_label) for has_label in self.guesses.T)
        return {label: interval for label, interval in enumerate(each) if interval}


class Judge:
    """Accuracy rests on asked answers alone, as no others were blind tests.

    Confidence also heeds imported ones, as far as they look like a random draw.
    """

    def __init__(
        self, corpus: Corpus, request: RoundRequest, training: Training, rng: np.random.Generator
    ):
        self._corpus, self._request, self._rng = corpus, request, rng
        asked = stopping.asked(request) - sum(answer.is_outdated for answer in request.answers)
        self._can_estimate = asked >= FEWEST_ASKED
        labels, imports = len(request.labels), len(corpus.import_starts)
        self._expected = Expectations.of(corpus, request, training)
        exact, overlap = _evidence(corpus, request, self._expected)
        imported = self._held_out(training)
        belief = self._expected.belief(asked + (imported.weights.sum() if imported else 0))
        self._exact = Calibration(exact, belief, labels, imports, rng)
        self._lenient = self._overlap = None
        if imported:
            self._lenient = Calibration(exact + imported, belief, labels, imports, rng)
        if request.settings.multi_label:
            self._overlap = Calibration(overlap, UNFAMILIAR, labels, imports, rng)

    def confidence(self, numbers: Numbers, verdicts: Verdicts) -> Floats:
        return confidence_of((self._lenient or self._exact).chances(self._cases(numbers, verdicts)))

    def assess(self, sample: Sample, verdicts: Verdicts) -> Assessment:
        cases = self._cases(sample.numbers, verdicts)
        exact = self._exact.chances(cases)
        overlap = self._overlap.chances(cases) if self._overlap else exact
        return Assessment(
            verdicts.guesses,
            cases.imports,
            sample.weights,
            exact,
            overlap if self._can_estimate else None,
            np.maximum(verdicts.guesses.sum(axis=1) + verdicts.probabilities.sum(axis=1), 1e-6) / 2,
            self.confidence(sample.numbers, verdicts) if self._lenient else confidence_of(exact),
            self._rng,
        )

    def _held_out(self, training: Training) -> Evidence | None:
        """How the model does without each imported answer, as weak evidence."""
        draw = next((each for each in training.lessons.draws if each.how is How.IMPORTED), None)
        if not draw or self._request.settings.learner != "auto":
            return None
        rows = np.flatnonzero(draw.rows)
        weight = min(0.5, _MOST_IMPORTED / len(rows)) * draw.typicality**2
        verdicts = training.task.verdicts(training.default.held_out[rows])
        return Evidence(
            self._cases(np.array([training.answers[row].number for row in rows]), verdicts),
            credit=(verdicts.guesses == training.lessons.targets[rows]).all(axis=1).astype(float),
            weights=np.full(len(rows), weight),
            oddness=np.full(len(rows), _IMPORTED_ODDNESS),
        )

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


def _evidence(
    corpus: Corpus, request: RoundRequest, expected: Expectations
) -> tuple[Evidence, Evidence]:
    """The blind guesses graded as right or wrong, and graded by F1."""
    blind = [
        (answer.number, set(answer.labels), set(asking.guess), asking)
        for answer in request.answers
        if (asking := answer.asking) and asking.guess is not None
    ][-_MOST_EVIDENCE:]
    known = np.array([asking.answers_known for *_, asking in blind])
    cases = Cases(
        expected.log_odds(np.array([asking.score for *_, asking in blind]), known),
        np.array([min(guess, default=0) for _, _, guess, _ in blind], np.intp),
        corpus.import_of(np.array([number for number, *_ in blind], np.intp)),
    )
    chosen = np.array([asking.reason is not Reason.CHECK for *_, asking in blind], bool)
    # A guess by a model that knew much less says little about today's. Accepting teaches little.
    known_now = sum(answer.how is not How.ACCEPTED for answer in request.answers)
    weights = np.minimum(4 * (known + 10) / (known_now + 10), 1)
    weights[chosen] *= _CHOSEN_WEIGHT
    oddness = expected.oddness_of_chosen * chosen
    shared = np.array([len(given & guess) for _, given, guess, _ in blind])
    sizes = np.array([(len(given) + len(guess)) / 2 for _, given, guess, _ in blind])
    return (
        Evidence(cases, (shared == sizes).astype(float), weights, oddness),
        Evidence(cases, shared / np.maximum(sizes, 0.5), weights * sizes, oddness),
    )
