"""Fit the project's learner on its answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewlabel.learning.arrays import Floats
from fewlabel.learning.auto import AutoModel
from fewlabel.learning.draws import unasked_draws
from fewlabel.learning.inputs import Answer, Corpus, Numbers, RoundRequest
from fewlabel.learning.learners import fit_learner
from fewlabel.learning.lessons import Lessons, as_columns, choose_answers, weight_of
from fewlabel.learning.pool import Pool
from fewlabel.learning.space import Features
from fewlabel.learning.tasks import OneLabel, SeveralLabels, Task
from fewlabel.predictions import Predictions

_MOST_UNLABELLED = 5000  # that the other learners are sized for


@dataclass(frozen=True)
class Model:
    probabilities: Callable[[Features], Floats]
    on_pool: Floats


@dataclass(frozen=True)
class Training:
    answers: list[Answer]  # those learnt from
    lessons: Lessons
    task: Task
    default: AutoModel  # fitted whatever the learner, for its held-out guesses
    model: Model | None  # None when the learner cannot start from so few answers


def train(
    pool: Pool,
    corpus: Corpus,
    request: RoundRequest,
    predictions: Predictions,
    rng: np.random.Generator,
) -> Training:
    answers = choose_answers(request.answers, request.seed)
    usable = pool.usable(corpus, _numbers(answers))
    answers = [answer for answer, kept in zip(answers, usable, strict=True) if kept]
    lessons = _lessons(pool, corpus, answers, predictions, len(request.labels))
    task: Task = SeveralLabels() if request.settings.multi_label else OneLabel()
    is_default = request.settings.learner == "auto"
    named = pool.named(corpus, request.labels)
    auto = AutoModel(pool.space, named, lessons, task, rng, self_training=is_default)
    model: Model | None = Model(auto.probabilities, auto.on_pool)
    if not is_default:
        model = _fit_other(pool, corpus, request, lessons, rng)
    return Training(answers, lessons, task.tuned(auto.on_pool, lessons.targets), auto, model)


def _lessons(
    pool: Pool, corpus: Corpus, answers: list[Answer], predictions: Predictions, labels: int
) -> Lessons:
    auto_rows = np.flatnonzero(predictions.auto[pool.numbers])
    features = pool.features(corpus, _numbers(answers))
    targets = as_columns([answer.labels for answer in answers], labels)
    weights = np.array([weight_of(answer) for answer in answers], np.float32)
    return Lessons(
        features=features,
        targets=targets,
        weights=weights,
        draws=list(unasked_draws(answers, weights, targets, features, pool.space.pool)),
        pool_rows=pool.rows_of(_numbers(answers)),
        auto_rows=auto_rows,
        auto_targets=as_columns(predictions.label_sets, labels)[
            predictions.guess[pool.numbers[auto_rows]]
        ],
    )


def _fit_other(
    pool: Pool, corpus: Corpus, request: RoundRequest, lessons: Lessons, rng: np.random.Generator
) -> Model | None:
    others = np.setdiff1d(np.arange(len(pool.numbers)), lessons.pool_rows)
    unlabelled = pool.space.pool[np.sort(rng.permutation(others)[:_MOST_UNLABELLED])]
    features = lessons.features + unlabelled
    predictor = fit_learner(
        request.settings.learner,
        texts=features.texts.tolist(),
        vectors=features.meaning,
        y=np.append(lessons.targets.argmax(axis=1), np.full(len(unlabelled), -1)),
        labels=request.labels,
        seed=request.seed,
        encode=corpus.meaning.encode if corpus.meaning else None,
    )
    if predictor is None:
        return None

    def probabilities(features: Features) -> Floats:
        return predictor(features.texts.tolist(), features.meaning)

    return Model(probabilities, probabilities(pool.space.pool))


def _numbers(answers: list[Answer]) -> Numbers:
    return np.array([answer.number for answer in answers], np.intp)
