"""The bounded random part of a corpus that a round works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fewlabel.learning.arrays import Flags, Floats, largest
from fewlabel.learning.inputs import Corpus, Numbers, RoundRequest
from fewlabel.learning.space import Features, Space
from fewlabel.learning.teachers import Teacher, from_names
from fewlabel.terms import LabelSpec

POOL_SIZE = 6000
VISITORS = 1000  # texts from outside the pool that each round looks at
ENCODED_EARLY = 300  # answered texts that a round encodes rather than wait for
_GROWTH_BEFORE_REBUILD = 1.5
_SKIPPED_BEFORE_REBUILD = 0.02
_WORDED_LIKE = 1.4  # times the root of the pool's size


@dataclass(frozen=True)
class Sample:
    """Texts that stand for all the free ones. The first VISITORS of them are a uniform draw."""

    numbers: Numbers
    weights: Floats  # how many free texts each stands for
    pool_rows: Numbers  # -1 for a visitor
    visitors: Features
    pool: Features

    def surroundings(self, rows: Numbers) -> Floats:
        return self.gather(self.pool.surroundings, self.visitors.surroundings, rows)

    def apply(self, function: Callable[[Features], Floats]) -> Floats:
        return self.gather(function(self.pool), function(self.visitors), slice(None))

    def gather(self, on_pool: Floats, on_visitors: Floats, rows: Numbers | slice) -> Floats:
        """These rows of the sample, from values for the pool and values for the visitors."""
        visitor_rows = (np.cumsum(self.pool_rows < 0) - 1)[rows]
        visiting = self.pool_rows[rows] < 0
        values = on_pool[self.pool_rows[rows]]
        values[visiting] = on_visitors[visitor_rows[visiting]]
        return values


class Pool:
    """A feature space and the texts that it was fitted on. It is only ever a cache."""

    def __init__(self, corpus: Corpus, request: RoundRequest):
        wanted = np.setdiff1d(corpus.ready, request.skipped)
        order = np.random.default_rng(request.seed).permutation(wanted)
        self.numbers = np.sort(order[:POOL_SIZE])
        self._fingerprint = _fingerprint(corpus)
        self._ready, self._wanted = len(corpus.ready), len(wanted)
        self._size = corpus.size
        self._early: dict[int, Floats] = {}
        self._worded_like: dict[int, Numbers] = {}
        self._named: tuple[tuple[LabelSpec, ...], list[Teacher]] = ((), [])
        layers = corpus.meaning.layers if corpus.meaning else 1
        self.space = Space(corpus.texts(self.numbers), self._vectors(corpus, self.numbers), layers)

    def suits(self, corpus: Corpus, skipped: Numbers) -> bool:
        ready = len(corpus.ready)
        if _fingerprint(corpus) != self._fingerprint or corpus.size < self._size:
            return False
        if np.isin(self.numbers, skipped).mean() > _SKIPPED_BEFORE_REBUILD:
            return False
        if ready == corpus.size != self._ready and len(self.numbers) < POOL_SIZE:
            return False
        wanted = ready - np.isin(skipped, corpus.ready).sum()
        return self._ready <= ready and wanted < _GROWTH_BEFORE_REBUILD * self._wanted

    def usable(self, corpus: Corpus, numbers: Numbers) -> Flags:
        """Which of these texts have a vector, after encoding a few that had none."""
        if corpus.meaning is None:
            return np.ones(len(numbers), bool)
        ready = np.isin(numbers, corpus.ready)
        waiting = numbers[~ready].tolist()
        self._early = {n: self._early[n] for n in waiting if n in self._early}
        missing = [n for n in waiting if n not in self._early]
        if missing := missing[: ENCODED_EARLY - len(self._early)]:
            vectors = corpus.meaning.encode(corpus.texts(np.array(missing)))
            self._early |= zip(missing, vectors, strict=True)
        return ready | np.isin(numbers, list(self._early))

    def rows_of(self, numbers: Numbers) -> Numbers:
        """Each text's row in the pool, or -1."""
        return np.where(np.isin(numbers, self.numbers), np.searchsorted(self.numbers, numbers), -1)

    def features(self, corpus: Corpus, numbers: Numbers) -> Features:
        rows = self.rows_of(numbers)
        inside, outside = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        features = self.space.pool[rows[inside]]
        if not len(outside):
            return features
        outside = outside[np.argsort(numbers[outside])]
        others = numbers[outside]
        features += self.space.describe(corpus.texts(others), self._vectors(corpus, others))
        return features[np.argsort(np.concatenate([inside, outside]))]

    def named(self, corpus: Corpus, labels: Sequence[LabelSpec]) -> list[Teacher]:
        if self._named[0] != tuple(labels):
            encode = corpus.meaning.encode if corpus.meaning else None
            self._named = tuple(labels), from_names(self.space, labels, encode)
        return self._named[1]

    def worded_like(self, numbers: list[int], features: Features) -> Numbers:
        """For each of these texts, the rows of the others in the pool that share most wording."""
        new = np.array([n for n, number in enumerate(numbers) if number not in self._worded_like])
        if len(new):
            fresh = np.array(numbers)[new]
            alike = (self.space.pool.wording @ features.wording[new].T).T.toarray()
            alike[fresh[:, None] == self.numbers] = -1
            count = max(int(_WORDED_LIKE * np.sqrt(len(self.numbers) - 1)), 1)
            self._worded_like |= zip(fresh.tolist(), largest(alike, count).copy(), strict=True)
        return np.array([self._worded_like[number] for number in numbers])

    def sample(self, corpus: Corpus, free: Flags, rng: np.random.Generator) -> Sample:
        """The pool's free texts, and a fresh draw of the others.

        Asking takes the hard texts out of the pool, so the pool alone would flatter the model.
        """
        order = rng.permutation(corpus.ready[free[corpus.ready]])
        inside = np.isin(order, self.numbers)
        visiting = np.cumsum(~inside) <= VISITORS
        outsiders = np.count_nonzero(~inside)
        numbers, in_pool = order[inside | visiting], inside[inside | visiting]
        weights = np.where(in_pool, 1, max(outsiders / VISITORS, 1))
        # Imports are encoded one after another, so what is ready is not an even share of each.
        imports = corpus.import_of(numbers)
        wanted = np.bincount(corpus.import_of(np.flatnonzero(free)))
        weights = weights * wanted[imports] / np.bincount(imports, weights)[imports]
        visitors = self.features(corpus, numbers[~in_pool])
        return Sample(numbers, weights, self.rows_of(numbers), visitors, self.space.pool)

    def _vectors(self, corpus: Corpus, numbers: Numbers) -> Floats | None:
        if corpus.meaning is None:
            return None
        early = np.isin(numbers, list(self._early))
        if not early.any():
            return np.asarray(corpus.meaning.vectors(numbers), np.float32)
        known = np.array([self._early[n] for n in numbers[early].tolist()])
        vectors = np.empty((len(numbers), known.shape[1]), np.float32)
        vectors[early] = known
        if not early.all():
            vectors[~early] = corpus.meaning.vectors(numbers[~early])
        return vectors


def _fingerprint(corpus: Corpus) -> str | None:
    return corpus.meaning.fingerprint if corpus.meaning else None
