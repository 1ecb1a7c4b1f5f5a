"""The words that set each cluster of texts apart from the others."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, compress
from math import log

import numpy as np
from numpy.typing import NDArray

from fewlabel.learning.arrays import Floats
from fewlabel.learning.learners.words import FILLERS, split_words

WORDS_A_CLUSTER = 6
OPENING = 1000  # characters of each text
_CANDIDATES = 60
_LEAST_SHARE = 0.02  # of the cluster's texts
_LEAST_LIFT = 1.5  # times as common as elsewhere
_LONGEST_RUN = 4
_LONGEST_WORD = 30
_CONTRACTION = re.compile(r"\b[a-z]{1,8}['’](?:t|ll|ve|re)\b", re.IGNORECASE)
_PART_OF = 0.7  # a run is a piece of a longer one if this share of its texts have that too

Aptness = Callable[[int, list[str]], Floats]  # of a cluster's number and some words, from 0 up


def telling_words(
    texts: list[str], clusters: NDArray[np.intp], aptness: Aptness | None = None
) -> list[list[str]]:
    """For each cluster, the best first, by their part in its divergence from the other texts.

    `aptness` says how near each word's meaning is to a cluster's, which keeps fillers out.
    """
    held = [_terms(text[:OPENING]) for text in texts]
    everywhere = Counter(chain.from_iterable(held))
    found = []
    for cluster, size in enumerate(np.bincount(clusters).tolist()):
        inside = Counter(chain.from_iterable(compress(held, clusters == cluster)))
        others, scores = len(texts) - size, {}
        for term, count in inside.items():
            # With no other cluster, the commonest words tell the most.
            lift = count / size / ((everywhere[term] - count + 0.5) / others) if others else 2
            if count >= _LEAST_SHARE * size and lift > _LEAST_LIFT:
                scores[term] = count * log(lift / _LEAST_LIFT)
        best = sorted(scores, key=lambda term: (-scores[term], term))[:_CANDIDATES]
        if aptness and best:
            weights = aptness(cluster, best) ** 2
            best = [
                best[i] for i in np.argsort(-weights * [scores[t] for t in best], kind="stable")
            ]
        found.append(_whole_words({term: inside[term] for term in best}))
    return found


def _terms(text: str) -> set[str]:
    """Its words, and in scripts that have no spaces, every short run of characters."""
    words = split_words(_CONTRACTION.sub(" ", text))
    terms = {word for word in words if word not in FILLERS}
    for start in (place for place, word in enumerate(words) if len(word) == 1):
        run = words[start]
        for following in words[start + 1 : start + _LONGEST_RUN]:
            run += following
            if len(following) > 1 or run not in text:  # there was a space or a mark between them
                break
            terms.add(run)
    return {term for term in terms if 1 < len(term) <= _LONGEST_WORD and not term.isdigit()}


def _whole_words(counts: dict[str, int]) -> list[str]:
    """Complete the pieces of longer candidates, and leave out near-repeats of a better one."""
    chosen: list[str] = []
    for term, count in counts.items():
        whole = term
        if _is_run(term):
            longer = (w for w in counts if term in w and counts[w] >= _PART_OF * count)
            whole = max(longer, key=len)
        if not any(_repeats(whole, word) for word in chosen):
            chosen.append(whole)
    return chosen[:WORDS_A_CLUSTER]


def _is_run(term: str) -> bool:
    return len(split_words(term)) > 1


def _repeats(term: str, word: str) -> bool:
    if _is_run(term):
        return any(term[start : start + 2] in word for start in range(len(term) - 1))
    shorter, longer = sorted((term, word), key=len)
    return len(shorter) > 2 and longer.startswith(shorter) and len(longer) <= len(shorter) + 3
