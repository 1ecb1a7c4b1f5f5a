"""Where every text stands, as arrays: people's verdicts laid over the model's predictions."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Text, cast, func, select

from fewlabel.predictions import NO_GUESS, LabelSet, Predictions
from fewlabel.projects.labels import load_labels, unpack
from fewlabel.projects.rounds import load_predictions
from fewlabel.projects.scope import Scope
from fewlabel.projects.tables import verdicts
from fewlabel.projects.voting import Status
from fewlabel.terms import How, Source

Mask = NDArray[np.bool_]


class Kind(IntEnum):
    UNLABELLED = 0
    HUMAN = 1
    ACCEPTED = 2
    AUTO = 3
    GUESS = 4
    SKIPPED = 5
    TIED = 6
    EXCLUDED = 7
    ERASED = 8


PEOPLE = (Kind.HUMAN, Kind.ACCEPTED)
MODEL = (Kind.AUTO, Kind.GUESS)
SOURCE_OF = {
    Kind.HUMAN: Source.HUMAN,
    Kind.ACCEPTED: Source.ACCEPTED,
    Kind.AUTO: Source.AUTO,
    Kind.GUESS: Source.GUESS,
}


@dataclass(frozen=True)
class Standing:
    label_sets: list[LabelSet]  # of live label ids
    labels: NDArray[np.int32]  # a position in label_sets, or NO_GUESS
    kind: NDArray[np.uint8]
    confidence: NDArray[np.float32]  # 0 unless the label is the model's

    def of_kind(self, *kinds: Kind) -> Mask:
        return np.isin(np.arange(len(Kind)), kinds)[self.kind]

    def with_label(self, label_id: int | None) -> Mask:
        """None stands for "none of these"."""
        holds = [label_id in labels if label_id else not labels for labels in self.label_sets]
        return np.array([*holds, False])[self.labels]

    def labels_of(self, number: int) -> LabelSet | None:
        return None if self.labels[number] == NO_GUESS else self.label_sets[self.labels[number]]

    def count_by_label(self, among: Mask) -> dict[int | None, int]:
        chosen = self.labels[among]
        counts: dict[int | None, int] = {}
        for labels, count in zip(self.label_sets, np.bincount(chosen[chosen >= 0]), strict=False):
            for label_id in labels or (None,):
                counts[label_id] = counts.get(label_id, 0) + int(count)
        return counts


def load_standing(scope: Scope) -> Standing:
    project = scope.project
    version = (project.round_id, project.revision, project.changes)
    return scope.cached("standing", version, lambda: _build(scope))


def cached_predictions(scope: Scope) -> Predictions:
    version = (scope.project.round_id, scope.project.text_count)
    return scope.cached("predictions", version, lambda: load_predictions(scope))


def _build(scope: Scope) -> Standing:
    project, known = scope.project, load_labels(scope)

    def still_possible(guess: LabelSet) -> LabelSet | None:
        """The project may have allowed several labels when the guess was made."""
        today = known.current(guess)
        return today if project.settings.multi_label or len(today or ()) < 2 else None

    predictions = cached_predictions(scope).relabelled(still_possible)
    labels, confidence = predictions.guess, predictions.confidence
    kind = np.where(labels != NO_GUESS, Kind.GUESS, Kind.UNLABELLED).astype(np.uint8)
    kind[predictions.auto & (confidence >= project.settings.threshold)] = Kind.AUTO
    places = {label_set: place for place, label_set in enumerate(predictions.label_sets)}

    def place(label_set: LabelSet | None) -> int:
        return NO_GUESS if label_set is None else places.setdefault(label_set, len(places))

    # One row for each kind of verdict, which is far quicker than one for each text.
    groups = (verdicts.c.status, verdicts.c.how, verdicts.c.labels)
    ids = func.aggregate_strings(cast(verdicts.c.text_id, Text), ",")
    # Until a reopened text is answered, the model labels it like any other.
    decided = project.owns(verdicts.c.text_id) & (verdicts.c.status != Status.REOPENED)
    query = select(*groups, ids).where(decided).group_by(*groups)
    for status, how, packed, joined in scope.db.execute(query):
        numbers = np.fromstring(joined, np.int64, sep=",") - project.first_id
        labels[numbers], confidence[numbers] = place(unpack(packed)), 0
        if status == Status.LABELLED:
            kind[numbers] = Kind.ACCEPTED if how == How.ACCEPTED else Kind.HUMAN
        else:
            kind[numbers] = Kind[status.upper()]
    return Standing(list(places), labels, kind, confidence)
