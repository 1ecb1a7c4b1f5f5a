"""How many more answers the target will take."""

from collections.abc import Sequence

import numpy as np

from fewlabel.learning.results import Forecast, Interval
from fewlabel.settings import Settings

FEWEST_ANSWERS = 50
HORIZON = 10  # times the answers so far, or the budget if that is more
_USUAL_DECAY = 0.3
_DECAY_FIRMNESS = 6
_MORE_CHECKS = 4  # near the target, checks come this many times as often as before


def forecast(
    curve: Sequence[tuple[int, float]],
    asked: int,
    accuracy: Interval,
    settings: Settings,
    free: int,
) -> Forecast | None:
    """Let the error fall as a power of the answers (Cortes et al., 1993), and the band narrow."""
    target, budget = settings.target_accuracy, settings.budget
    if target >= 1 or asked < FEWEST_ANSWERS:
        return None
    earlier = [point for point in curve if max(FEWEST_ANSWERS, asked / 5) <= point[0] < asked]
    answers, estimates = np.array([*earlier, (asked, accuracy.estimate)]).T
    x, y = np.log(answers), np.log(np.maximum(1 - estimates, 1e-4))
    # Rounds share their evidence, so the curve counts as a few points, however many it has.
    span, fall = 8 * x.var(), -8 * np.mean((x - x.mean()) * y)
    decay = np.clip((fall + _DECAY_FIRMNESS * _USUAL_DECAY) / (span + _DECAY_FIRMNESS), 0.02, 1.5)

    more = np.append(0, np.geomspace(1, max(1, min(free, HORIZON * max(asked, budget))), 200))
    growth = 1 + more / asked
    error = (1 - accuracy.estimate) * growth**-decay
    evidence = 1 + _MORE_CHECKS * more / asked
    band = (accuracy.estimate - accuracy.lower) / np.sqrt(evidence * growth**decay)
    enough = more[1 - error - band >= target]
    return Forecast(int(np.ceil(enough[0])) if len(enough) else None)
