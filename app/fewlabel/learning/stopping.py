"""When the loop stops, and how much of the asking goes into finding that out."""

import numpy as np

from fewlabel.learning.arrays import Flags
from fewlabel.learning.inputs import Corpus, RoundRequest
from fewlabel.learning.late_labels import fair_tests
from fewlabel.learning.results import Interval
from fewlabel.settings import Settings
from fewlabel.terms import How, Reason, StopReason

FEW_CHECKS, SOME_CHECKS, MANY_CHECKS = 0.1, 0.25, 0.7
FEWEST_CHECKS = 20
_LAST_STRETCH = 0.7  # of the budget
_TIGHT_ENOUGH = 0.025


def asked(request: RoundRequest) -> int:
    return sum(answer.how is How.ASKED for answer in request.answers)


def likely(accuracy: Interval | None, settings: Settings) -> bool:
    return accuracy is not None and accuracy.estimate >= settings.target_accuracy


def reached(accuracy: Interval | None, settings: Settings) -> bool:
    target = settings.target_accuracy
    return accuracy is not None and target < 1 and accuracy.lower >= target


def checked_enough(corpus: Corpus, request: RoundRequest, free: Flags) -> bool:
    """No import is taken on trust: each needs checks in proportion to its free texts."""
    checks = [
        answer.number
        for answer in fair_tests(request.answers)
        if (asking := answer.asking) and asking.reason is Reason.CHECK and asking.guess is not None
    ]
    waiting = np.bincount(corpus.import_of(np.flatnonzero(free)))
    done = np.bincount(corpus.import_of(np.array(checks, np.intp)), minlength=len(waiting))
    return bool(np.all(done[: len(waiting)] >= FEWEST_CHECKS * waiting // waiting.sum()))


def stop_reason(request: RoundRequest, *, any_free: bool, on_target: bool) -> StopReason | None:
    if request.finish:
        return StopReason.USER
    if not any_free:
        return StopReason.EXHAUSTED
    if on_target:
        return StopReason.TARGET
    return StopReason.BUDGET if asked(request) >= request.settings.budget else None


def check_share(request: RoundRequest, accuracy: Interval | None, *, hunting: bool) -> float:
    """Checks teach little, so most wait until they can prove the target or fix the last figure."""
    if accuracy is None:
        return FEW_CHECKS
    band = accuracy.estimate - accuracy.lower
    margin = accuracy.estimate - request.settings.target_accuracy
    ending = asked(request) >= _LAST_STRETCH * request.settings.budget
    if margin < 0 or hunting:
        return MANY_CHECKS if ending and band > _TIGHT_ENOUGH else FEW_CHECKS
    # While the margin is slim, a better model proves the target sooner than a narrower band would.
    nearness = 1 if ending else margin / max(band, 1e-6)
    return float(np.interp(nearness, [0, 1], [SOME_CHECKS, MANY_CHECKS]))
