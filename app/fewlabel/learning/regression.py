"""Gaussian-process regression on the answers, around what the label names predict.

Formulas: Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), chapters 2 and 5.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewlabel.learning.arrays import Floats, inverse_of
from fewlabel.learning.lessons import Lessons
from fewlabel.learning.space import Features, closeness
from fewlabel.learning.teachers import Linear
from fewlabel.learning.wording import similarities

# What each kernel weighs before any answer.
_LAYERS, _SURROUNDINGS, _CLOSENESS, _WORDING = 0.25, 0.04, 0.15, 0.25
_NOISE = 0.3  # with two labels; the more labels, the more a single answer must be believed
_CONSTANT = 0.05
_OWN_SHARES = 2  # how freely a slanted draw's shares of the labels may differ
_TRUST_IN_NAMES = np.array([0.5, 0.25])  # in their refined teacher, and in the plain one
_TRUST_FIRMNESS = 20
_MIX_FIRMNESS = 3  # in answers
_TUNING_STEPS = 3
_TUNING_LESSONS = 500


@dataclass(frozen=True)
class Mix:
    views: Floats
    closeness: float
    wording: float
    noise: float
    trust: Floats  # in each of the teachers that the names give

    @property
    def worth_of_names(self) -> float:
        """From 0 if the answers show that they mean nothing, to 1 if they help as usual."""
        return min(float(self.trust.sum() / _TRUST_IN_NAMES.sum()), 1)


@dataclass(frozen=True)
class Correction:
    """What the answers add to a teacher's probabilities."""

    linear: Linear
    local: Floats  # for each lesson, by closeness to it


class Regression:
    def __init__(self, lessons: Lessons, priors: Floats, rng: np.random.Generator):
        """`priors` has each teacher's probabilities for the lessons, less an even share."""
        self.lessons = lessons
        self._targets = lessons.targets - np.float32(1 / lessons.targets.shape[1])
        heeded = np.flatnonzero(rng.random(len(lessons)) < lessons.impartiality)
        rows = np.sort(rng.permutation(heeded)[:_TUNING_LESSONS])
        kernels = list(_kernels(lessons.features[rows]))
        self.mix = mix = _tune(kernels, lessons.weights[rows], self._targets[rows], priors[:, rows])
        kernel = np.full((len(lessons),) * 2, _CONSTANT, np.float32)
        parts = iter(kernels) if len(rows) == len(lessons) else _kernels(lessons.features)
        for weight in [*mix.views, mix.closeness, mix.wording]:
            part = next(parts)  # not by zip, which would keep the last one in memory
            part *= np.float32(weight)
            kernel += part
            del part  # before the next is made
        # A slanted draw also gets a process of its own, which other texts do not inherit.
        for draw in (each for each in lessons.draws if each.slant):
            within = np.outer(draw.surplus, draw.surplus)
            np.multiply(kernel, 1 + draw.slant, out=kernel, where=within)
            np.add(kernel, _OWN_SHARES * draw.slant, out=kernel, where=within)
        kernel[np.diag_indices_from(kernel)] += mix.noise / lessons.weights
        self._inverse = inverse_of(kernel)

    def correction(self, expected: Floats) -> Correction:
        """Fit what is left of the answers once `expected` is taken away."""
        dual, known = self._inverse @ (self._targets - expected), self.lessons.features
        scales = np.repeat(self.mix.views, known.width).astype(np.float32)[:, None]
        linear = Linear(
            scales * (known.views.T @ dual),
            known.wording.T @ (self.mix.wording * dual),
            _CONSTANT * dual.sum(axis=0),
        )
        return Correction(linear, self.mix.closeness * dual)

    def held_out(self, targets: Floats, expected: Floats) -> Floats:
        """Each lesson's scores from all the other lessons' targets (equation 5.12)."""
        dual = self._inverse @ (targets - expected)
        return targets - dual / np.diag(self._inverse)[:, None]


def _kernels(features: Features) -> Iterator[Floats]:
    for start in range(0, features.views.shape[1], features.width):
        view = features.views[:, start : start + features.width]
        yield view @ view.T
    yield closeness(features.surroundings, features.surroundings)
    yield similarities(features.wording)


def _tune(kernels: list[Floats], weights: Floats, targets: Floats, priors: Floats) -> Mix:
    """Raise the marginal likelihood by MacKay's fixed-point steps, held back by the usual mix.

    Unlike cross-validation, the likelihood is not misled by how the texts were chosen.
    """
    size, columns, layers = len(targets), max(targets.shape[1] - 1, 1), len(kernels) - 3
    noise = _NOISE / columns**0.25
    mix = usual = np.array(
        [*[_LAYERS / layers] * layers, _SURROUNDINGS, _CLOSENESS, _WORDING, noise]
    )
    trust = usual_trust = _TRUST_IN_NAMES[: len(priors)]
    flat = np.array([*kernels, np.diag(1 / weights)], np.float32).reshape(len(mix), size * size)
    for _ in range(_TUNING_STEPS if size else 0):
        inverse = inverse_of((mix.astype(np.float32) @ flat).reshape(size, size) + _CONSTANT)
        solved_priors, solved = inverse @ priors, inverse @ targets
        dual = solved - np.tensordot(trust, solved_priors, 1)
        scale = (np.vdot(targets - np.tensordot(trust, priors, 1), dual) + 2) / (size + 2) / columns
        trust = np.linalg.solve(
            np.einsum("aij,bij->ab", solved_priors, priors) / scale
            + _TRUST_FIRMNESS * np.eye(len(trust)),
            np.einsum("aij,ij->a", solved_priors, targets) / scale + _TRUST_FIRMNESS * usual_trust,
        ).clip(0, 1)
        dual = (solved - np.tensordot(trust, solved_priors, 1)).astype(np.float32)
        explained = mix * (flat @ (dual @ dual.T).ravel()) / scale / columns
        allowed = mix * (flat @ inverse.ravel(order="K"))
        mix = mix * ((explained + _MIX_FIRMNESS) / (allowed + _MIX_FIRMNESS * mix / usual)) ** 1.5
    local, wording, noise = mix[-3:].tolist()
    return Mix(mix[:-3], local, wording, noise, trust.astype(np.float32))
