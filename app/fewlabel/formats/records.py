"""Rows on their way in and out, whatever the file's format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fewlabel.terms import Source


class Vote(NamedTuple):
    """One person's answer for a row."""

    person: str
    labels: tuple[str, ...]


class Record(NamedTuple):
    """One row of a file."""

    text: str  # as typed; "" when the row has none
    # The row's own columns as JSON values, the text's among them. Left out are those that the
    # fields below replace: `label`, another tool's answers, and our own source and confidence.
    values: dict[str, Any]
    labels: tuple[str, ...] | None = None  # None: unlabelled; (): "none of these"
    source: Source | None = None  # set exactly when there are labels
    confidence: float | None = None
    votes: tuple[Vote, ...] = ()  # `labels` is their majority, and None on a tie


@dataclass(frozen=True)
class Choices:
    """What the user said about a file. None means "find out"."""

    text: Sequence[str] | None = None  # several columns are joined
    label: str | None = None  # "" means that no column holds labels
    id: str | None = None
    sheet: str | None = None
    multi_label: bool = False


NO_CHOICES = Choices()


@dataclass(frozen=True)
class Dataset:
    """What an export writes."""

    columns: Sequence[str]  # every key of any record's values, in first-seen order
    label_names: Sequence[str]
    multi_label: bool
    records: Iterable[Record]  # each iteration starts afresh, and streams
    with_votes: bool = False  # add a column with every person's answer


@dataclass
class WriteReport:
    """What an export did."""

    rows: int = 0
    labelled_rows: int = 0
    guarded_cells: int = 0
    notes: list[str] = field(default_factory=list)
