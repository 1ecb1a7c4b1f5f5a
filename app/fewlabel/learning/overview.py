"""A first look at a corpus, which needs no labels: a map of its texts, and their topics."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score
from sklearn.utils.extmath import randomized_svd

from fewlabel.learning.arrays import Floats, largest, unit
from fewlabel.learning.inputs import Corpus, Meaning, Numbers
from fewlabel.learning.learners.words import split_words
from fewlabel.learning.neighbours import Neighbours
from fewlabel.learning.telling_words import OPENING, Aptness, telling_words
from fewlabel.learning.wording import Wording

SAMPLE_SIZE = 5000
LANDMARKS = 2000
TOPIC_COUNTS = (6, 8, 10, 12)
_TEXTS_A_TOPIC = 5  # at least, on average
_DIMENSIONS = 50
_NEIGHBOURS = 8
_TEXTS_AT_ONCE = 2000
_MARGIN = 0.02


@dataclass(frozen=True)
class Topic:
    words: list[str]
    share: float
    example: int  # the number of its most typical text


def draw_map(corpus: Corpus, *, seed: int) -> NDArray[np.float32]:
    """A point in the unit square for each text that is ready, and NaN for the others.

    t-SNE (van der Maaten, 2014) lays out a bounded number of landmarks, and every other text is
    put among the landmarks most like it (Kobak and Berens, 2019).
    """
    points = np.full((corpus.size, 2), np.nan, np.float32)
    points[corpus.ready] = 0.5
    numbers, texts = _sample(corpus, seed)
    if len(numbers) < 2:
        return points
    sketch = _Sketch(corpus, numbers, texts, seed)
    chosen = np.random.default_rng(seed).permutation(len(numbers))[:LANDMARKS]
    landmarks = sketch.sample[chosen]
    layout = _lay_out(landmarks, seed)
    points[numbers] = _place(sketch.sample, landmarks, layout)
    points[numbers[chosen]] = layout
    rest = np.setdiff1d(corpus.ready, numbers)
    for start in range(0, len(rest), _TEXTS_AT_ONCE):
        part = rest[start : start + _TEXTS_AT_ONCE]
        points[part] = _place(sketch.of(part), landmarks, layout)
    return points


def find_topics(corpus: Corpus, *, seed: int) -> list[Topic]:
    """Clusters of the texts that are ready, the largest first. A small corpus has fewer."""
    numbers, texts = _sample(corpus, seed)
    if not texts:
        return []
    vectors = _Sketch(corpus, numbers, texts, seed).sample
    clusters = _cluster(_evened(vectors) if corpus.meaning else vectors, seed)
    aptness = _aptness(corpus.meaning, numbers, clusters) if corpus.meaning else None
    topics = []
    for cluster, words in enumerate(telling_words(texts, clusters, aptness)):
        inside = clusters == cluster
        typical = np.argmax(vectors[inside] @ vectors[inside].mean(axis=0))
        topics.append(Topic(words, float(inside.mean()), int(numbers[inside][typical])))
    return sorted(topics, key=lambda topic: -topic.share)


def _aptness(meaning: Meaning, numbers: Numbers, clusters: NDArray[np.intp]) -> Aptness:
    vectors = meaning.subject(meaning.vectors(numbers))
    centre = vectors.mean(axis=0) if clusters.any() else 0

    def aptness(cluster: int, words: list[str]) -> Floats:
        direction = vectors[clusters == cluster].mean(axis=0) - centre
        likeness = meaning.subject(meaning.encode(words)) @ direction
        return likeness - likeness.min()

    return aptness


def _sample(corpus: Corpus, seed: int) -> tuple[Numbers, list[str]]:
    """Random texts that are ready and not erased."""
    order = np.random.default_rng(seed).permutation(corpus.ready)
    found: dict[int, str] = {}
    start = 0
    while start < len(order) and len(found) < SAMPLE_SIZE:
        part = np.sort(order[start : start + max(SAMPLE_SIZE - len(found), 100)])
        found |= {n: text for n, text in zip(part, corpus.texts(part), strict=True) if text.strip()}
        start += len(part)
    numbers = sorted(found)
    return np.array(numbers, np.intp), [found[number] for number in numbers]


class _Sketch:
    """Texts as short unit vectors: the principal components of a sample's meaning or wording."""

    def __init__(self, corpus: Corpus, numbers: Numbers, texts: list[str], seed: int):
        self._corpus = corpus
        if corpus.meaning:
            vectors = corpus.meaning.subject(corpus.meaning.vectors(numbers))
        else:
            self._wording, vectors = Wording.fit(_bare(texts))
        self._axes = randomized_svd(vectors, _DIMENSIONS, n_iter=2, random_state=seed)[2].T.copy()
        projected = unit(vectors @ self._axes)
        self._centre = projected.mean(axis=0)
        self.sample = self._centred(projected)

    def of(self, numbers: Numbers) -> Floats:
        if meaning := self._corpus.meaning:
            vectors = meaning.subject(meaning.vectors(numbers))
        else:
            vectors = self._wording.transform(_bare(self._corpus.texts(numbers)))
        return self._centred(unit(vectors @ self._axes))

    def _centred(self, projected: Floats) -> Floats:
        return unit(projected - self._centre)


def _bare(texts: list[str]) -> list[str]:
    """Words alone, or the texts would be grouped by their punctuation."""
    return [" ".join(split_words(text[:OPENING])) for text in texts]


def _lay_out(landmarks: Floats, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    # The noise parts texts that look the same to us, which t-SNE cannot start from.
    shape = (len(landmarks), max(landmarks.shape[1], 2))
    parted = landmarks + rng.normal(0, 1e-3, shape)
    perplexity = min(30, max((len(landmarks) - 1) / 3, 1))
    tsne = TSNE(perplexity=perplexity, max_iter=450, angle=0.8, random_state=seed)
    layout = tsne.fit_transform(parted)
    layout -= (layout.min(axis=0) + layout.max(axis=0)) / 2
    return 0.5 + layout * (0.5 - _MARGIN) / np.maximum(np.abs(layout).max(axis=0), 1e-9)


def _place(vectors: Floats, landmarks: Floats, layout: Floats) -> Floats:
    likeness = vectors @ landmarks.T
    nearest = largest(likeness, _NEIGHBOURS)
    likeness, spots = np.take_along_axis(likeness, nearest, axis=1), layout[nearest]
    weights = np.exp(10 * likeness)
    # A plain mean would put a text with neighbours in two clusters in the void between them, so
    # only the neighbours around the best supported one count.
    apart = np.square(spots[:, :, None] - spots[:, None]).sum(axis=3)
    support = weights[:, None] * np.exp(-apart / (2 * 0.04**2))
    weights = support[np.arange(len(vectors)), support.sum(axis=2).argmax(axis=1)]
    return np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), spots)


def _evened(vectors: Floats) -> Floats:
    """So that none of an encoder's axes rules, and an odd text follows its neighbours."""
    spreads = vectors.std(axis=0)
    vectors = unit(vectors / (spreads + spreads.mean() + 1e-9))
    return unit(vectors + 2 * (Neighbours(vectors).edges @ vectors))


def _cluster(vectors: Floats, seed: int) -> NDArray[np.intp]:
    """k-means, with the k that has the best silhouette (Rousseeuw, 1987). No cluster is empty."""
    most = len(vectors) // _TEXTS_A_TOPIC
    if most < 2:
        return np.zeros(len(vectors), np.intp)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # texts look alike
        tried = [
            KMeans(count, n_init=3, random_state=seed).fit_predict(vectors)
            for count in sorted({min(count, most) for count in TOPIC_COUNTS})
        ]
    judged = np.random.default_rng(seed).permutation(len(vectors))[:LANDMARKS]

    def silhouette(clusters: NDArray[np.intp]) -> float:
        varied = np.ptp(clusters[judged]) > 0
        return silhouette_score(vectors[judged], clusters[judged]) if varied else -1

    return np.unique(max(tried, key=silhouette), return_inverse=True)[1]
