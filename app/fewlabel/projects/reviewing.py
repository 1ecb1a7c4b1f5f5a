"""What is worth a second look: auto-labels, likely mistakes and disagreements."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from fewlabel.projects import answering
from fewlabel.projects.actions import Done
from fewlabel.projects.browsing import TextView, view_texts
from fewlabel.projects.history import Said, independent_answers
from fewlabel.projects.labels import load_labels
from fewlabel.projects.mix_ups import Cell, texts_by_cell
from fewlabel.projects.rounds import round_details
from fewlabel.projects.scope import Scope
from fewlabel.projects.similarity import similarities
from fewlabel.projects.standing import PEOPLE, Kind, load_standing
from fewlabel.projects.tables import answers, verdicts
from fewlabel.projects.verdicts import histories_of
from fewlabel.projects.voting import Status
from fewlabel.terms import NONE_OF_THESE, How

PAGE = 20
NEIGHBOURS = 2
MOST_CANDIDATES = 3000


@dataclass(frozen=True)
class AutoLabel:
    text: TextView
    similar: list[TextView]  # labelled by a person


@dataclass(frozen=True)
class Dispute:
    text: TextView
    model_labels: list[str]
    confidence: float


@dataclass(frozen=True)
class Disagreement:
    text: TextView
    answers: list[Said]


@dataclass(frozen=True)
class Confusion:
    """counts[i][j]: answers of label i that the model, trained without them, took for j."""

    labels: list[str]
    counts: list[list[int]]


def auto_labels(scope: Scope, label: str, offset: int = 0) -> list[AutoLabel]:
    """A page of one label's auto-labels, the least confident first."""
    standing = load_standing(scope)
    found = np.flatnonzero(
        standing.of_kind(Kind.AUTO) & standing.with_label(load_labels(scope).id_named(label))
    )
    page = found[np.argsort(standing.confidence[found], kind="stable")[offset : offset + PAGE]]
    if not len(page):
        return []
    by_people = np.flatnonzero(standing.of_kind(Kind.HUMAN))
    by_people = by_people[:: len(by_people) // MOST_CANDIDATES + 1]
    alike = similarities(scope, page, by_people)
    return [
        AutoLabel(view, view_texts(scope, by_people[best[row[best] > 0]]))
        for view, row in zip(view_texts(scope, page), alike, strict=True)
        for best in [np.argsort(-row)[:NEIGHBOURS]]
    ]


def accept_as_shown(scope: Scope, shown: dict[int, list[str]]) -> Done:
    """Accept the labels that were on the page, though a round may have changed them since."""
    standing = load_standing(scope)
    spared = standing.of_kind(*PEOPLE, Kind.EXCLUDED, Kind.ERASED)
    return answering.accept(
        scope, {i: names for i, names in shown.items() if not spared[scope.project.number_of(i)]}
    )


def disputes(scope: Scope) -> list[Dispute]:
    """People's labels that the model confidently doubts, but for those already looked at again."""
    standing, known, project = load_standing(scope), load_labels(scope), scope.project
    listed = round_details(scope).get("disputed", [])
    ids = [project.first_id + number for number, *_ in listed]
    confirmed = set(_looked_at_again(scope, ids))
    found = [
        (number, now, confidence)
        for number, labels, confidence in listed
        if standing.kind[number] in PEOPLE and project.first_id + number not in confirmed
        if (now := known.current(tuple(labels))) not in (None, standing.labels_of(number))
    ]
    views = view_texts(scope, np.array([number for number, *_ in found], np.intp))
    return [
        Dispute(view, known.names(labels or ()), confidence)
        for view, (_, labels, confidence) in zip(views, found, strict=True)
    ]


def _looked_at_again(scope: Scope, ids: list[int]) -> list[int]:
    picked = answers.c.text_id.in_(ids) & (answers.c.how == How.PICKED)
    candidates = scope.db.scalars(select(answers.c.text_id).where(picked).distinct()).all()
    return [
        text_id
        for text_id, history in histories_of(scope, candidates).items()
        if history[-1].how == How.PICKED and any(e.labels is not None for e in history[:-1])
    ]


def confusion(scope: Scope) -> Confusion:
    counts: Counter[Cell] = Counter()
    for cell, numbers in texts_by_cell(scope):
        counts[cell] += len(numbers)
    names: dict[int | None, str] = {label.id: label.name for label in load_labels(scope).live}
    if any(None in cell for cell in counts):
        names[None] = NONE_OF_THESE
    return Confusion(list(names.values()), [[counts[i, j] for j in names] for i in names])


def count_disagreements(scope: Scope) -> int:
    return scope.db.scalar(select(func.count()).where(*_contested(scope))) or 0


def disagreements(scope: Scope, offset: int = 0) -> list[Disagreement]:
    """A page of the texts on which people differ, ties first."""
    query = select(verdicts.c.text_id).where(*_contested(scope))
    query = query.order_by(verdicts.c.status != Status.TIED, verdicts.c.text_id)
    ids = scope.db.scalars(query.offset(offset).limit(PAGE)).all()
    views = view_texts(scope, np.array(ids, np.intp) - scope.project.first_id)
    said = independent_answers(scope, histories_of(scope, ids))
    return [Disagreement(view, said[view.id]) for view in views]


def _contested(scope: Scope) -> tuple:
    return scope.project.owns(verdicts.c.text_id), verdicts.c.contested
