"""The keywords that the app offers for each label."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fewlabel.learning.learners.base import UNLABELLED, Encode, Integers, TooFewLabelsError
from fewlabel.learning.learners.keywords import find_keywords
from fewlabel.learning.learners.words import FILLERS, split_words
from fewlabel.terms import LabelSpec

_SUGGESTIONS = 15
_FROM_ANSWERS = 8


def suggest_keywords(
    texts: Sequence[str],
    y: Integers,
    labels: Sequence[LabelSpec],
    seed: int,
    encode: Encode | None = None,
) -> list[list[str]]:
    """For each label, words of the corpus that it does not list yet.

    Words that set its answered texts apart lead, and WeSTClass's widened keywords follow.
    """
    try:
        found = find_keywords(texts, y, labels, np.random.default_rng(seed), encode)
    except TooFewLabelsError:
        return [[] for _ in labels]
    words = found.vocabulary.words
    offered = (found.vocabulary.counts > 0) & [not word.isdigit() for word in words]
    texts_with: list[Counter[int]] = [Counter() for _ in labels]
    for row in np.flatnonzero(y != UNLABELLED):
        texts_with[y[row]].update(np.unique(found.documents[row]).tolist())
    overall = sum(texts_with, Counter[int]())
    listed = split_words(" ".join(word for label in labels for word in label.keywords))
    suggestions = []
    for label, own, widened in zip(labels, texts_with, found.widened, strict=True):
        unwanted = FILLERS.union(listed, split_words(label.name))
        telling, near = (
            [words[n] for n in ranked if offered[n] and words[n] not in unwanted]
            for ranked in (_telling(own, overall), widened)
        )
        suggestions.append(list(dict.fromkeys(telling[:_FROM_ANSWERS] + near))[:_SUGGESTIONS])
    return suggestions


def _telling(own: Counter[int], overall: Counter[int]) -> list[int]:
    """Recurring words, by their count times the log of how much likelier they are in this label."""
    sizes = (overall.total() - own.total() + 1) / (own.total() + 1)
    scores = {
        word: count * math.log(sizes * count / (overall[word] - count + 0.5))
        for word, count in own.items()
        if count > 1
    }
    return sorted((word for word in scores if scores[word] > 0), key=lambda word: -scores[word])
