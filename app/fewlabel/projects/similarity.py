"""Which texts are alike: by meaning where there are vectors, and otherwise by shared words."""

import math
from collections import Counter
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fewlabel.projects.scope import Scope
from fewlabel.projects.search import words_of
from fewlabel.projects.texts import bodies_of
from fewlabel.projects.vectors import Numbers, open_vectors

MOST_COMPARED_BY_WORDS = 5000


def similarities(scope: Scope, numbers: Numbers, others: Numbers) -> NDArray[np.float32]:
    """A cosine for each pair. It is -inf for another text that cannot be compared yet."""
    found = np.full((len(numbers), len(others)), -np.inf, np.float32)
    vectors = open_vectors(scope)
    if vectors is None or not np.isin(numbers, vectors.ready).all():
        usable = np.arange(len(others))[:MOST_COMPARED_BY_WORDS]
        found[:, usable] = _by_shared_words(scope, numbers, others[usable])
        return found
    width = vectors.dimensions // 2  # the model's own vector, without the inner layer's
    # Encoders put all texts in a narrow cone; around its centre, differences stand out.
    centre = vectors.of(vectors.ready[:: max(len(vectors.ready) // 1000, 1)], width).mean(axis=0)
    own = _unit(vectors.of(numbers, width) - centre)
    usable = np.flatnonzero(np.isin(others, vectors.ready, kind="table"))
    for places, block in vectors.blocks(others[usable], width):
        block -= centre
        # Not `@`, whose threads wait for each other when the worker is using the cores.
        found[:, usable[places]] = np.einsum("ij,kj->ik", own, block) / _lengths(block)
    return found


def _by_shared_words(scope: Scope, numbers: Numbers, others: Numbers) -> NDArray[np.float32]:
    """A word weighs by its inverse document frequency, or the commonest would decide."""
    texts = [set(words_of(text[:2000])) for text in bodies_of(scope, [*numbers, *others])]
    counts = Counter(chain.from_iterable(texts))
    squared = {word: math.log((len(texts) + 1) / count) ** 2 for word, count in counts.items()}
    own, rest = texts[: len(numbers)], texts[len(numbers) :]

    def weight(words: set[str]) -> float:
        return sum(map(squared.__getitem__, words))

    shared = np.array([[weight(a & b) for b in rest] for a in own], np.float32)
    return shared / (np.sqrt(np.outer([*map(weight, own)], [*map(weight, rest)])) + 1e-9)


def _lengths(table: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.sqrt(np.einsum("ij,ij->i", table, table)) + np.float32(1e-9)


def _unit(table: NDArray[np.float32]) -> NDArray[np.float32]:
    return table / _lengths(table)[:, None]
