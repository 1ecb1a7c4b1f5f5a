"""One round: retrain, auto-label, estimate, decide whether to stop, choose the next texts."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from fewlabel.learning import ledger, stopping
from fewlabel.learning.accuracy import FEWEST_ASKED, Judge
from fewlabel.learning.arrays import Flags, Floats
from fewlabel.learning.autolabels import grow_auto_labels
from fewlabel.learning.forecast import forecast
from fewlabel.learning.inputs import Corpus, Numbers, RoundRequest
from fewlabel.learning.mistakes import second_opinions
from fewlabel.learning.pool import Pool
from fewlabel.learning.rare import Hunt
from fewlabel.learning.results import RoundResult
from fewlabel.learning.sampling import Outlook, next_questions
from fewlabel.learning.tasks import Verdicts
from fewlabel.learning.training import train
from fewlabel.predictions import NO_GUESS, Predictions

_TEXTS_AT_ONCE = 2000
_GUESSING_THREADS = 2  # more would wait for the GIL; the other learners may not be thread-safe
_ALL_THE_SAME = "Every answer so far is the same, so nothing is auto-labelled until one differs."
_NO_MODEL = "The {} learner makes no guesses until it has more answers, with different labels."
_UNTESTED = "Nothing is auto-labelled yet: the model must first be tested on texts that it asks."
_RETESTING = (
    "A label was added, so the estimate, and auto-labels for texts that may have it, "
    "wait for fresh answers."
)
_HUNTING = "Accuracy is on target, but asking goes on while texts with a rare label may be missing."


class Trainer:
    """Runs one project's rounds. It keeps only caches, so a fresh one can take over at any time."""

    def __init__(self) -> None:
        self._pool: Pool | None = None

    def run(self, corpus: Corpus, request: RoundRequest) -> RoundResult:
        # On matrices this small, BLAS threads cost more in waiting for each other than they save.
        with threadpool_limits(1, "blas"):
            return self._run(corpus, request)

    def _run(self, corpus: Corpus, request: RoundRequest) -> RoundResult:
        free = np.ones(corpus.size, bool)
        free[[answer.number for answer in request.answers]] = False
        free[request.skipped] = False
        stop = stopping.stop_reason(request, any_free=bool(free.any()), on_target=False)
        blank = RoundResult(Predictions.empty(corpus.size), [], stop, None, None, {}, 0, None, None)
        if np.isin(corpus.ready, request.skipped).all():
            return blank
        if self._pool is None or not self._pool.suits(corpus, request.skipped):
            self._pool = None  # frees its memory before the next is built
            self._pool = Pool(corpus, request)
        return _play(self._pool, corpus, request, free, blank)


def _play(
    pool: Pool, corpus: Corpus, request: RoundRequest, free: Flags, result: RoundResult
) -> RoundResult:
    settings = request.settings
    rng = np.random.default_rng([request.seed, len(request.answers), len(request.skipped)])
    predictions = ledger.carried_over(request.previous, corpus.size, len(request.labels))
    predictions.guess[request.skipped] = NO_GUESS
    varied = len({frozenset(answer.labels) for answer in request.answers}) > 1
    predictions.auto[~free | (not varied)] = False
    if request.answers and not varied:
        result = replace(result, note=_ALL_THE_SAME)

    training = train(pool, corpus, request, predictions, rng) if request.labels else None
    if training and varied:
        held_out, disputed = second_opinions(pool, training)
        result = replace(result, held_out=held_out, disputed=disputed)
    sample = pool.sample(corpus, free, rng)
    if not training or not training.model:
        if training and varied:
            result = replace(result, note=_NO_MODEL.format(settings.learner))
        queue = [] if result.stop_reason else next_questions(sample, request, None, rng)
        return replace(result, queue=queue)
    result = replace(result, predictions=predictions)
    if not len(sample.numbers):
        return result

    model, task = training.model, training.task
    on_visitors = model.probabilities(sample.visitors) if len(sample.visitors) else model.on_pool
    verdicts = task.verdicts(sample.gather(model.on_pool, on_visitors, slice(None)))
    judge = Judge(pool, corpus, request, training, rng)
    assessment = judge.assess(sample, verdicts)
    ledger.record(predictions, sample.numbers, verdicts, assessment.confidence)
    accuracy = assessment.accuracy()

    hunt = Hunt.of(request.answers, verdicts, sample.weights)
    met = varied and stopping.reached(accuracy, settings)
    all_ready = len(corpus.ready) == corpus.size
    on_target = met and hunt.dry and all_ready and stopping.checked_enough(corpus, request, free)
    stop = stopping.stop_reason(request, any_free=True, on_target=on_target)
    if stop or request.guess_all:
        rest = np.setdiff1d(corpus.ready[free[corpus.ready]], sample.numbers)

        def guess(start: int) -> tuple[Numbers, Verdicts, Floats]:
            numbers = rest[start : start + _TEXTS_AT_ONCE]
            features = pool.features(corpus, numbers)
            said = task.verdicts(model.probabilities(features))
            return numbers, said, judge.confidence(numbers, features, said)

        with ThreadPoolExecutor(_GUESSING_THREADS if settings.learner == "auto" else 1) as threads:
            for guessed in threads.map(guess, range(0, len(rest), _TEXTS_AT_ONCE)):
                ledger.record(predictions, *guessed)

    confident = free & (predictions.confidence > settings.threshold) & varied
    predictions.auto[:] = confident if stop else predictions.auto & confident
    grow_auto_labels(predictions, pool.numbers[confident[pool.numbers]], request, rng)
    auto = predictions.auto[sample.numbers]
    result = replace(
        result,
        stop_reason=stop,
        accuracy=accuracy,
        accuracy_by_import=assessment.accuracy_by_import(),
        auto_accuracy=assessment.share_right(auto),
        auto_accuracy_by_label=assessment.share_right_by_label(auto),
        confident_share=float(np.average(confident[sample.numbers], weights=sample.weights)),
    )
    if varied and not accuracy:
        if stopping.asked(request) >= FEWEST_ASKED:
            result = replace(result, note=_RETESTING)
        elif not confident.any():
            result = replace(result, note=_UNTESTED)
    if accuracy and not met:
        ahead = forecast(request.curve, stopping.asked(request), accuracy, settings, free.sum())
        result = replace(result, forecast=ahead)
    if stop:
        return result
    doubt = task.doubt(verdicts.probabilities, settings.sampling)
    if accuracy and not varied:  # the model has no idea where other labels are, so look everywhere
        doubt = np.ones_like(doubt)
    outlook = Outlook(
        probabilities=verdicts.probabilities,
        doubt=doubt,
        promise=hunt.promise,
        answered=training.lessons.features.surroundings,
        checks=stopping.check_share(request, accuracy, hunting=not hunt.dry),
        hunting=hunt.share(nothing_else_to_do=varied and stopping.likely(accuracy, settings)),
    )
    note = _HUNTING if met and not hunt.dry else result.note
    return replace(result, queue=next_questions(sample, request, outlook, rng), note=note)
