"""What a round is given. Texts are numbered from 0, and labels by their position in the list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fewlabel.predictions import LabelSet, Predictions
from fewlabel.settings import Settings
from fewlabel.terms import How, LabelSpec, Reason

Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Meaning:
    """The encoder's view of a corpus."""

    fingerprint: str
    vectors: Callable[[Numbers], NDArray[np.float32]]  # only for texts that are ready
    encode: Callable[[Sequence[str]], NDArray[np.float32]]  # for label names and keywords
    layers: int = 2  # side by side in each vector, the encoder's last one first

    def subject(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The last layer alone, which says what a text is about; the others add its style."""
        return vectors[:, : vectors.shape[1] // self.layers]


@dataclass(frozen=True)
class Corpus:
    """A project's distinct texts, read on demand because there may be millions."""

    size: int
    # Sorted numbers of the texts that can be used now: while encoding goes on, a random part of
    # each import, and after that all of them.
    ready: Numbers
    texts: Callable[[Numbers], list[str]]
    meaning: Meaning | None  # None means wording alone
    import_starts: tuple[int, ...] = (0,)  # the number of each import's first new text

    def import_of(self, numbers: Numbers) -> Numbers:
        """Each text's import, as a position in `import_starts`."""
        return np.searchsorted(self.import_starts[1:], numbers, side="right")


@dataclass(frozen=True)
class Asking:
    """What was known at the moment a text was asked."""

    reason: Reason
    guess: LabelSet | None  # None when the model had none
    score: float  # Predictions.score
    answers_known: int  # how many answers that model had learnt from
    corpus_size: int
    later_labels: LabelSet = ()  # those that were added after it was answered


@dataclass(frozen=True)
class Answer:
    number: int
    labels: LabelSet
    how: How
    asking: Asking | None = None  # only when how is ASKED


@dataclass(frozen=True)
class RoundRequest:
    labels: Sequence[LabelSpec]  # may be empty, and may grow between rounds
    answers: Sequence[Answer]  # the current answer of each text, oldest first
    settings: Settings
    seed: int
    skipped: Numbers = field(default_factory=lambda: np.empty(0, np.intp))
    previous: Predictions | None = None  # shorter than the corpus if texts were added since
    # Earlier rounds as (asked answers, estimate), for the forecast.
    curve: Sequence[tuple[int, float]] = ()
    finish: bool = False  # the user asked to stop
    # Guess every ready text even if the loop goes on. A round that stops always does.
    guess_all: bool = False
    spares: int = 200  # texts to queue after the batch
