"""Answers that the model, trained without them, disagrees with.

Mistakes are ranked by a panel of witnesses, each of which gives every label a share of belief.
The model alone is too noisy about unlikely labels to tell a slip from a hard case, where some
witness still sees a reason for the answer.
"""

import numpy as np
from scipy.special import expit, softmax

from fewlabel.learning.arrays import Floats
from fewlabel.learning.inputs import Numbers
from fewlabel.learning.ledger import distinct_sets
from fewlabel.learning.pool import Pool
from fewlabel.learning.results import Dispute
from fewlabel.learning.tasks import Verdicts
from fewlabel.learning.teachers import Linear, standardised
from fewlabel.learning.training import Training
from fewlabel.predictions import LabelSet

MOST_DISPUTES = 200
_MOST_SUSPECTS = 400
_MOST_SUPPORT = 0.4  # that the model may give an answer and still dispute it
_LEAST_SUPPORT = 1e-4  # so that no witness has a veto
# Each witness's say, fitted by logistic regression to flipped answers on public sets.
_MODEL, _NAMES, _WORDING, _DISCRIMINANT, _HABIT, _SHARE = 0.45, 0.5, 1.2, 0.45, 1.4, -1.0
_SECOND_LOOK = 1.2
_ROUGHNESS = 0.15  # of a regression's scores, taken as shares of belief
_ODDS_AGAINST_A_SLIP = 2.2  # in logs: one answer in ten
_USUAL_MIX_UPS = 2  # of each label, before any is seen


def second_opinions(pool: Pool, training: Training) -> tuple[dict[int, LabelSet], list[Dispute]]:
    """The model's labels for every answered text, and its disputes, the likeliest mistake first."""
    answers = training.answers
    held_out = training.task.verdicts(training.default.held_out)
    label_sets, which = distinct_sets(held_out.guesses)
    said = {a.number: label_sets[index] for a, index in zip(answers, which, strict=True)}

    disputes = [
        Dispute(answers[row].number, said[answers[row].number], float(held_out.scores[row]))
        for row in _disputed(pool, training, held_out)[:MOST_DISPUTES]
    ]
    return said, disputes


def _disputed(pool: Pool, training: Training, held_out: Verdicts) -> Numbers:
    """Lessons that get less credit than a random label would, the least credible first."""
    targets = training.lessons.targets
    gaps = np.abs(held_out.probabilities - targets)
    # A slip is a label that the model rules out, even if it is torn between two others.
    support = 1 - gaps.max(axis=1)
    rows = np.flatnonzero((held_out.guesses != targets).any(axis=1) & (support < _MOST_SUPPORT))
    rows = rows[np.argsort(support[rows])[:_MOST_SUSPECTS]]

    def over_chance(belief: Floats) -> Floats:
        return np.log(targets.shape[1] * (belief + _LEAST_SUPPORT))

    by_model, by_others = _MODEL * over_chance(support[rows]), np.zeros(len(rows))
    # Of a label that was left out, the model alone can speak.
    at_issue = (gaps[rows] + _LEAST_SUPPORT * targets[rows]).argmax(axis=1)
    given = np.flatnonzero(targets[rows, at_issue])
    for say, beliefs in _witnesses(pool, training, rows) if len(rows) else ():
        by_others[given] += say * over_chance(beliefs[given, at_issue[given]])
    credit = by_model + by_others
    by_model[given] = _second_look(training, rows, credit)[given, at_issue[given]]
    order = np.argsort(by_model + by_others)
    return rows[order[credit[order] < 0]]


def _second_look(training: Training, rows: Numbers, credit: Floats) -> Floats:
    """The model's credit for each label of these lessons, once slips no longer teach it."""
    model, targets = training.default, training.lessons.targets.astype(np.float32)
    slipped = expit(-credit - _ODDS_AGAINST_A_SLIP)[:, None]
    targets[rows] += slipped * (model.held_out[rows] - targets[rows])
    even = 1 / targets.shape[1]
    belief = (model.held_out_scores(targets)[rows] + even).clip(min=0)
    return _SECOND_LOOK * np.log((belief + _ROUGHNESS) / (even + _ROUGHNESS))


def _witnesses(pool: Pool, training: Training, rows: Numbers) -> list[tuple[float, Floats]]:
    """Each one's say, and its belief in each label for these lessons."""
    model, lessons, space = training.default, training.lessons, pool.space
    features = lessons.features[rows]
    taken_as = lessons.targets.astype(np.float32)
    taken_as[rows] = model.held_out[rows]
    believed, inside = model.on_pool.copy(), lessons.pool_rows >= 0
    believed[lessons.pool_rows[inside]] = taken_as[inside]
    shares = believed.mean(axis=0) + 1e-6

    numbers = [training.answers[row].number for row in rows]
    alike = pool.worded_like(numbers, features)
    discriminant = Linear(space.precision @ (space.pool.layers.T @ (believed / shares - 1)))
    return [
        (_NAMES * model.worth_of_names, model.by_names[-1][rows]),  # the plain match
        (_WORDING, believed[alike].mean(axis=1)),
        (_DISCRIMINANT, softmax(2 * standardised(discriminant, space.pool)(features), axis=1)),
        (_HABIT, usual_answers(model.held_out, lessons.targets.astype(np.float32), rows)),
        # Two of the others favour a label merely for being common.
        (_SHARE, np.tile(shares, (len(rows), 1))),
    ]


def usual_answers(held_out: Floats, targets: Floats, rows: Numbers) -> Floats:
    """What people answered for the other texts that the model sees as it sees these."""
    seen = held_out[rows] / held_out[rows].sum(axis=1, keepdims=True)
    pairs = held_out.T @ targets + _USUAL_MIX_UPS / targets.shape[1]
    weights = seen / (pairs.sum(axis=1) - held_out[rows] * targets[rows].sum(axis=1)[:, None])
    own = (weights * held_out[rows]).sum(axis=1, keepdims=True) * targets[rows]
    return (weights @ pairs - own).clip(min=0)
