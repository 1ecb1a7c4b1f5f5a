"""The default learner: label names first, then the answers, then its own confident guesses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fewlabel.learning.arrays import Flags, Floats
from fewlabel.learning.lessons import Lessons
from fewlabel.learning.regression import Regression
from fewlabel.learning.space import Features, Space, closeness
from fewlabel.learning.tasks import Link, Task
from fewlabel.learning.teachers import Linear, Teacher

_SELF_TRAINING_STEPS = 2
_SELF_TAUGHT_SAY = 0.6
_WORDING_SAY = 0.3
_NEIGHBOURS_SAY = 0.5


class AutoModel:
    """`on_pool` is for the pool's texts; `held_out` and `by_names` are for the lessons."""

    def __init__(
        self,
        space: Space,
        named: Sequence[Teacher],
        lessons: Lessons,
        task: Task,
        rng: np.random.Generator,
        *,
        self_training: bool = True,
    ):
        self._space, self._lessons, self._task = space, lessons, task
        self._even = np.float32(1 / lessons.targets.shape[1])
        self._teachers = list(named)
        self._said = [self._on_lessons(teacher) for teacher in named]
        priors = np.reshape(self._said, (len(named), *lessons.targets.shape)).astype(np.float32)
        self._regression = Regression(lessons, priors, rng)
        self._trust = trust = self._regression.mix.trust.tolist()
        self.by_names = [said + self._even for said in self._said]  # one for each teacher, if any
        self.worth_of_names = self._regression.mix.worth_of_names
        self._named = np.tensordot(np.float32(trust), priors, 1)
        held_out = self.held_out_scores(lessons.targets)
        self._link = task.link(held_out, lessons.targets, lessons.fair_weights)
        self.held_out = self._link(held_out)

        close = closeness(space.pool.surroundings, lessons.features.surroundings)
        scores = untaught = self._refit(close)
        steps = _SELF_TRAINING_STEPS if self_training and len(lessons) else 0
        for step in range(steps):
            teacher = self._self_taught(scores, with_wording=step == steps - 1)
            self._teachers[len(named) :] = [teacher]
            self._said[len(named) :] = [self._on_lessons(teacher)]
            self._trust = [*((1 - _SELF_TAUGHT_SAY) * each for each in trust), _SELF_TAUGHT_SAY]
            scores = self._refit(close)
        if steps:  # learning from its own guesses is no reason to be surer of them
            self._link = self._link.as_sure_as(untaught, scores)
        self.on_pool = self._link(scores)

    def probabilities(self, features: Features) -> Floats:
        close = closeness(features.surroundings, self._lessons.features.surroundings)
        said = [teacher(features) - self._even for teacher in self._teachers]
        return self._link(self._scores(features, said, close))

    def held_out_scores(self, targets: Floats | Flags) -> Floats:
        """For each lesson, had the others been answered so. 0 stands for an even share."""
        return self._regression.held_out(targets - self._even, self._named)

    def _on_lessons(self, teacher: Teacher) -> Floats:
        rows = self._lessons.pool_rows
        said = teacher.on_pool[rows]
        if (rows < 0).any():
            said[rows < 0] = teacher(self._lessons.features)[rows < 0]
        return said - self._even

    def _refit(self, close: Floats) -> Floats:
        self._correction = self._regression.correction(self._expected(self._said))
        said = [teacher.on_pool - self._even for teacher in self._teachers]
        return self._scores(self._space.pool, said, close)

    def _scores(self, features: Features, said: list[Floats], close: Floats) -> Floats:
        correction = self._correction
        return self._expected(said) + correction.linear(features) + close @ correction.local

    def _expected(self, said: list[Floats]) -> Floats:
        return sum((t * each for t, each in zip(self._trust, said, strict=True)), np.zeros(1, "f"))

    def _self_taught(self, scores: Floats, with_wording: bool) -> Teacher:
        """Linear discriminants from the pool's own guesses, which pull boundaries into the gaps."""
        pool, lessons = self._space.pool, self._lessons
        believed = self._link(scores)
        believed[lessons.auto_rows] = lessons.auto_targets
        inside = lessons.pool_rows >= 0
        believed[lessons.pool_rows[inside]] = lessons.targets[inside]
        shares = np.clip(believed.mean(axis=0), 1e-5, 1 - 1e-5)
        contrast = (believed - shares) / (shares * len(pool))
        linear = Linear(self._space.precision @ (pool.layers.T @ contrast))
        taught = linear(pool)
        if with_wording:
            wording = pool.wording.T @ contrast
            # A text's match with itself would only repeat its own guess.
            worded = pool.wording @ wording - contrast
            scale = _WORDING_SAY * taught.std() / max(worded.std(), np.float32(1e-9))
            linear, taught = Linear(linear.views, scale * wording), taught + scale * worded
        midpoints = (believed * taught).sum(axis=0) / (shares * len(pool)) / 2
        link = self._task.imitate(taught - midpoints, believed)
        own = link(taught - midpoints)
        around = (believed + own) / 2
        on_pool = (1 - _NEIGHBOURS_SAY) * own + _NEIGHBOURS_SAY * (pool.edges @ around)
        return Teacher(
            partial(_linked, link, replace(linear, bias=-midpoints)),
            around,
            _NEIGHBOURS_SAY,
            on_pool,
        )


def _linked(link: Link, linear: Linear, features: Features) -> Floats:
    return link(linear(features))
