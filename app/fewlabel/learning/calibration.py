"""From the learner's own probability to the chance of being right, by guesses made blind.

The model is P(right) = (1 - slips) * expit(a + b * log-odds + effects of label and import),
where `slips` is the share of answers that no model could match. Its posterior is a mixture of
Laplace approximations, one for each level of `slips`, and is kept as random draws.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from fewlabel.learning.arrays import Floats
from fewlabel.learning.inputs import Numbers

DRAWS = 400
# The highest levels stand for labels that cannot be learnt from the text.
_SLIPS = np.array([0, 0.01, 0.025, 0.05, 0.08, 0.12, 0.18, 0.27, 0.4, 0.55])
_SLIPS_PRIOR = np.array([0.675, 0.11, 0.067, 0.045, 0.039, 0.033, 0.017, 0.006, 0.004, 0.004])
_LABEL_SPREAD, _IMPORT_SPREAD = 0.25, 0.8


@dataclass(frozen=True)
class Cases:
    """Guesses, by what calibration knows of them."""

    log_odds: Floats  # of being right, as far as can be told before any evidence
    labels: Numbers  # the first label of each guess
    imports: Numbers


@dataclass(frozen=True)
class Evidence:
    cases: Cases
    credit: Floats  # from 0 for wrong to 1 for right
    weights: Floats
    oddness: Floats  # by how many log-odds it may be harder or easier than a random text

    def __add__(self, other: Self) -> Self:
        def joined(first: Any, second: Any, names: list[str]) -> list[Any]:
            return [np.append(getattr(first, name), getattr(second, name)) for name in names]

        cases = Cases(*joined(self.cases, other.cases, ["log_odds", "labels", "imports"]))
        return type(self)(cases, *joined(self, other, ["credit", "weights", "oddness"]))


@dataclass(frozen=True)
class Belief:
    """How far `a` may be from 0, and `b` from 1, before any evidence."""

    a_spread: float
    b_spread: float


class Calibration:
    def __init__(
        self,
        evidence: Evidence,
        belief: Belief,
        labels: int,
        imports: int,
        rng: np.random.Generator,
    ):
        cases = evidence.cases
        seen_labels, label_of = np.unique(cases.labels, return_inverse=True)
        seen_imports, import_of = np.unique(cases.imports, return_inverse=True)
        import_spread = _IMPORT_SPREAD if imports > 1 else 1e-3
        design = np.column_stack(
            [
                np.ones(len(label_of)),
                cases.log_odds,
                evidence.oddness,
                np.eye(len(seen_labels))[label_of],
                np.eye(len(seen_imports))[import_of],
            ]
        )
        spreads = np.repeat(
            [belief.a_spread, belief.b_spread, 1, _LABEL_SPREAD, import_spread],
            [1, 1, 1, len(seen_labels), len(seen_imports)],
        )
        usual = np.zeros(len(spreads))
        usual[1] = 1
        self._slips, draws = _posterior(design * spreads, design @ usual, evidence, rng)
        draws = (usual + spreads * draws).T.astype(np.float32)
        self._slope = draws[1]
        self._by_label = rng.normal(0, _LABEL_SPREAD, (labels, DRAWS)).astype(np.float32)
        self._by_label[seen_labels] = draws[3 : 3 + len(seen_labels)]
        self._by_label += draws[0] + _making_up(self._slips)
        self._by_import = rng.normal(0, import_spread, (imports, DRAWS)).astype(np.float32)
        self._by_import[seen_imports] = draws[3 + len(seen_labels) :]

    def chances(self, cases: Cases) -> Floats:
        """A row for each guess, and a column for each draw."""
        odds = np.outer(-cases.log_odds.astype(np.float32), self._slope)
        odds -= self._by_label[cases.labels]
        odds -= self._by_import[cases.imports]
        return (1 - self._slips) / (1 + np.exp(odds.clip(max=30)))


def confidence_of(chances: Floats) -> Floats:
    """The mean less one standard deviation, so that a threshold is safe while little is known."""
    return (chances.mean(axis=1) - chances.std(axis=1)).clip(0, 1)


def _making_up(slips: Floats) -> Floats:
    """Slips also make the learner less sure of itself, so that `a` rises with them."""
    return 15 * np.minimum(slips, 0.1)


def _posterior(
    design: Floats, offset: Floats, evidence: Evidence, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draws of `slips`, and of coefficients whose prior is standard normal."""
    mode: Floats = np.zeros(design.shape[1])
    fits = []
    for slips in _SLIPS:
        fits.append(_laplace(design, offset + _making_up(slips), evidence, slips, mode))
        mode = fits[-1][0]
    chances = softmax(np.log(_SLIPS_PRIOR) + [marginal for _, _, marginal in fits])
    levels = np.searchsorted(np.cumsum(chances), (np.arange(DRAWS) + 0.5) / DRAWS)
    # Mirrored pairs keep the mean of the draws steady from round to round.
    noise = rng.standard_normal((DRAWS // 2, len(mode))).repeat(2, axis=0)
    noise[::2] *= -1
    for level in np.unique(levels):
        mode, root, _ = fits[level]
        noise[levels == level] = mode + np.linalg.solve(root.T, noise[levels == level].T).T
    return _SLIPS[levels].astype(np.float32), noise


def _laplace(
    design: Floats, offset: Floats, evidence: Evidence, slips: float, mode: Floats
) -> tuple[Floats, Floats, float]:
    """By Fisher scoring: the mode, a root of the curvature there, and the log marginal."""
    credit, weights = evidence.credit, evidence.weights

    def rightness(values: Floats) -> Floats:
        return (1 - slips) * expit((offset + design @ values).clip(-20, 20))

    def log_posterior(values: Floats) -> float:
        right = rightness(values)
        fit = weights @ (credit * np.log(right) + (1 - credit) * np.log1p(-right))
        return float(fit - values @ values / 2)

    best = log_posterior(mode)
    for _ in range(30):
        right = rightness(mode)
        headroom = (1 - right / (1 - slips)) / (1 - right)
        information = weights * right * (1 - right) * headroom**2
        curvature = np.eye(len(mode)) + (design.T * information) @ design
        step = np.linalg.solve(curvature, design.T @ (weights * (credit - right) * headroom) - mode)
        # Full steps can run away when the first guess is far out.
        while (found := log_posterior(mode + step)) < best - 1e-9:
            step /= 2
        mode, gain, best = mode + step, found - best, found
        if gain < 1e-3:
            break
    root = np.linalg.cholesky(curvature)
    return mode, root, best - float(np.log(np.diag(root)).sum())
