"""Guesses that were made without seeing the answer, and how the answers graded them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewlabel.learning.calibration import Cases, Evidence
from fewlabel.learning.expectations import Expectations
from fewlabel.learning.inputs import Answer, Corpus, RoundRequest
from fewlabel.learning.ledger import distinct_sets
from fewlabel.learning.training import Training
from fewlabel.predictions import LabelSet
from fewlabel.terms import How, Reason

_MOST_EVIDENCE = 3000
_MOST_IMPORTED = 150
_IMPORTED_ODDNESS = 0.15
_CHOSEN_WEIGHT = 0.5  # of a text that was asked for a reason, beside a check
_HELD_OUT_WEIGHT = 0.5


class _Test(NamedTuple):
    answer: Answer
    reason: Reason
    guess: LabelSet
    score: float
    known: int  # how many answers the model that guessed had learnt from
    weight: float


def _worth(answers_known: int, answers_given: int) -> float:
    return min(4 * (answers_known + 10) / (answers_given + 10), 1)


class Grader:
    def __init__(
        self, corpus: Corpus, request: RoundRequest, training: Training, expected: Expectations
    ):
        self._corpus, self._training, self._expected = corpus, training, expected
        self._answers_known = len(request.answers)
        # Accepting teaches little.
        teaching = [answer for answer in request.answers if answer.how is not How.ACCEPTED]
        self._places = {answer.number: place for place, answer in enumerate(teaching)}
        self._can_hold_out = request.settings.learner == "auto"
        self._held_out = training.task.verdicts(training.default.held_out)

    def asked(self, answers: Sequence[Answer]) -> tuple[Evidence, Evidence]:
        """The guesses graded as right or wrong, and graded by F1."""
        tests = list(self._tests(answers))[-_MOST_EVIDENCE:]
        cases = Cases(
            self._expected.log_odds(
                np.array([test.score for test in tests]), np.array([test.known for test in tests])
            ),
            np.array([min(test.guess, default=0) for test in tests], np.intp),
            self._corpus.import_of(np.array([test.answer.number for test in tests], np.intp)),
        )
        chosen = np.array([test.reason is not Reason.CHECK for test in tests], bool)
        weights = np.array([test.weight for test in tests]) * np.where(chosen, _CHOSEN_WEIGHT, 1)
        oddness = self._expected.oddness_of_chosen * chosen
        shared = np.array([len({*test.answer.labels} & {*test.guess}) for test in tests])
        sizes = np.array([(len(test.answer.labels) + len(test.guess)) / 2 for test in tests])
        return (
            Evidence(cases, (shared == sizes).astype(float), weights, oddness),
            Evidence(cases, shared / np.maximum(sizes, 0.5), weights * sizes, oddness),
        )

    def imported(self) -> Evidence | None:
        """How the model does without each imported answer, as weak evidence."""
        lessons = self._training.lessons
        draw = next((each for each in lessons.draws if each.how is How.IMPORTED), None)
        if not draw or not self._can_hold_out:
            return None
        rows = np.flatnonzero(draw.rows)
        weight = min(_HELD_OUT_WEIGHT, _MOST_IMPORTED / len(rows)) * draw.typicality**2
        guesses = self._held_out.guesses[rows]
        cases = Cases(
            self._expected.log_odds(self._held_out.scores[rows], self._answers_known),
            guesses.argmax(axis=1),
            self._corpus.import_of(np.array([self._training.answers[row].number for row in rows])),
        )
        return Evidence(
            cases,
            credit=(guesses == lessons.targets[rows]).all(axis=1).astype(float),
            weights=np.full(len(rows), weight),
            oddness=np.full(len(rows), _IMPORTED_ODDNESS),
        )

    def _tests(self, answers: Sequence[Answer]) -> Iterator[_Test]:
        """A guess by a model that knew much less says little about today's.

        Where there was none, or the answers had far outrun the rounds, today's model guesses
        instead, trained without that answer.
        """
        learnt = self._training.answers if self._can_hold_out else []
        rows = {answer.number: row for row, answer in enumerate(learnt)}
        label_sets, which = distinct_sets(self._held_out.guesses)
        for answer in answers:
            if not (asking := answer.asking):
                continue
            guess, score, known = asking.guess, asking.score, asking.answers_known
            weight = _worth(known, len(self._places))
            outrun = weight < _HELD_OUT_WEIGHT and _worth(known, self._places[answer.number]) < 1
            if (guess is None or outrun) and (row := rows.get(answer.number)) is not None:
                guess, score = label_sets[which[row]], float(self._held_out.scores[row])
                known, weight = self._answers_known, _HELD_OUT_WEIGHT
            if guess is not None:
                yield _Test(answer, asking.reason, guess, score, known, weight)
