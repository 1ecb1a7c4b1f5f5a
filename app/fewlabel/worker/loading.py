"""A project as the arrays and plain values that `learning` works on."""

from bisect import bisect
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import numpy as np
from sqlalchemy import select

from fewlabel.learning.inputs import Answer, Asking, Corpus, Meaning, Numbers
from fewlabel.predictions import LabelSet, Predictions
from fewlabel.projects.labels import load_labels, unpack
from fewlabel.projects.reshaping import when_added
from fewlabel.projects.scope import EncoderState, Handle, Project, Scope
from fewlabel.projects.standing import cached_predictions
from fewlabel.projects.tables import askings, verdicts
from fewlabel.projects.texts import bodies_of, imports_of
from fewlabel.projects.vectors import open_vectors
from fewlabel.projects.voting import Status
from fewlabel.terms import NONE_OF_THESE, How, LabelSpec, Reason
from fewlabel.worker.encoding import encoder_of


class LabelOrder:
    """Translates between label ids and the positions that `learning` uses.

    With one label a text, "none of these" is learnt as one more label, whose id is None.
    """

    def __init__(self, scope: Scope, *, none_was_answered: bool) -> None:
        self._known = load_labels(scope)
        self._single = not scope.project.settings.multi_label
        self.ids: list[int | None] = [label.id for label in self._known.live]
        self.specs = [label.spec for label in self._known.live]
        if self._single and none_was_answered:
            self.ids.append(None)
            self.specs.append(LabelSpec(NONE_OF_THESE))
        self._positions = {label_id: position for position, label_id in enumerate(self.ids)}

    def to_positions(self, stored: LabelSet | None) -> LabelSet | None:
        if (labels := self._known.current(stored)) is None:
            return None
        if self._single and len(labels) != 1:
            return (self._positions[None],) if not labels and None in self._positions else None
        return tuple(sorted(self._positions[label_id] for label_id in labels))

    def to_ids(self, positions: LabelSet) -> LabelSet:
        return tuple(sorted(i for position in positions if (i := self.ids[position]) is not None))


@dataclass(frozen=True)
class Loaded:
    project: Project
    corpus: Corpus
    order: LabelOrder
    answers: list[Answer]
    set_aside: Numbers  # skipped, tied, excluded or erased
    predictions: Predictions
    import_ids: list[int]  # one for each of corpus.import_starts


def load(handle: Handle, scope: Scope) -> Loaded:
    """The corpus reads texts later, through the handle, so the scope can be closed."""
    project = scope.project
    found = scope.db.execute(
        select(*verdicts.c["text_id", "since", "labels", "how"], *list(askings.c)[1:])
        .outerjoin_from(verdicts, askings, askings.c.text_id == verdicts.c.text_id)
        .where(project.owns(verdicts.c.text_id), verdicts.c.status != Status.REOPENED)
        .order_by(verdicts.c.since, verdicts.c.text_id)
    ).all()
    order = LabelOrder(scope, none_was_answered=any(row[2] == "" for row in found))
    positions = cache(lambda packed: order.to_positions(unpack(packed)))
    added = when_added(scope)
    additions = sorted((added[i], position) for position, i in enumerate(order.ids) if i in added)
    added_after = cache(lambda count: tuple(position for _, position in additions[count:]))
    answers, set_aside = [], []
    for text_id, since, packed, how, reason, guess, score, known, size in found:
        number = text_id - project.first_id
        if (labels := positions(packed)) is None:
            set_aside.append(number)
        elif how == How.ASKED and reason:
            later = added_after(bisect(additions, since, key=itemgetter(0)))
            asking = Asking(Reason(reason), positions(guess), score, known, size, later)
            answers.append(Answer(number, labels, How.ASKED, asking))
        else:
            answers.append(Answer(number, labels, How.PICKED if how == How.ASKED else How(how)))
    with_texts = [found for found in imports_of(scope) if found.new_texts]
    return Loaded(
        project,
        _corpus(handle, scope, tuple(found.first_text for found in with_texts)),
        order,
        answers,
        np.array(sorted(set_aside), np.intp),
        cached_predictions(scope).relabelled(order.to_positions),
        [found.id for found in with_texts],
    )


def _corpus(handle: Handle, scope: Scope, import_starts: tuple[int, ...]) -> Corpus:
    project = scope.project

    def texts(numbers: Numbers) -> list[str]:
        with handle.read() as later:
            return bodies_of(later, numbers)

    vectors = open_vectors(scope) if project.encoder_state == EncoderState.READY else None
    if vectors is None:
        return Corpus(project.text_count, np.arange(project.text_count), texts, None, import_starts)
    meaning = Meaning(str(project.fingerprint), vectors.of, encoder_of(handle, project).encode)
    return Corpus(project.text_count, vectors.ready, texts, meaning, import_starts)
