"""What a round gives back."""

from dataclasses import dataclass, field

from fewlabel.predictions import LabelSet, Predictions
from fewlabel.terms import Reason, StopReason


@dataclass(frozen=True)
class Interval:
    """An estimate. Each end is a one-sided 95% bound."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Question:
    number: int
    reason: Reason
    likeliest: tuple[int, ...] = ()  # up to five labels, for the type-ahead


@dataclass(frozen=True)
class Forecast:
    more_answers: int | None  # None: the target looks out of reach


@dataclass(frozen=True)
class Dispute:
    """An answer that the model, trained without it, disagrees with."""

    number: int
    labels: LabelSet  # the model's
    confidence: float  # the model's, in those labels


@dataclass(frozen=True)
class RoundResult:
    # As long as the corpus. A text that this round did not look at keeps what it had.
    predictions: Predictions
    # The next batch, then spares for an annotator who is faster than the next round.
    queue: list[Question]
    stop_reason: StopReason | None
    accuracy: Interval | None  # of the model, on the texts that no person labelled
    auto_accuracy: Interval | None
    auto_accuracy_by_label: dict[int, Interval]
    confident_share: float  # of the texts that no person labelled, auto-labelled or not
    forecast: Forecast | None
    note: str | None  # a plain sentence for the user, such as why nothing is auto-labelled
    # By position in Corpus.import_starts; an import with no free text that is ready is left out.
    accuracy_by_import: dict[int, Interval] = field(default_factory=dict)
    disputed: list[Dispute] = field(default_factory=list)  # the likeliest mistakes first
    # For each answer that was learnt from, by text number: the model's labels without it.
    held_out: dict[int, LabelSet] = field(default_factory=dict)
