"""Finding texts by their words, label, source, confidence, columns or place on the map."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from fewlabel.errors import FewlabelError
from fewlabel.predictions import as_exported
from fewlabel.projects import mix_ups, search, text_map
from fewlabel.projects.columns import column_values, row_texts
from fewlabel.projects.labels import load_labels
from fewlabel.projects.scope import Scope
from fewlabel.projects.similarity import similarities
from fewlabel.projects.standing import MODEL, PEOPLE, Kind, Mask, load_standing
from fewlabel.projects.tables import notes
from fewlabel.projects.texts import bodies_of, body_of, import_named
from fewlabel.projects.vectors import Numbers
from fewlabel.projects.voting import Mark

PAGE = 25
MOST_ALIKE = 100

SourceFilter = Literal[
    "human", "accepted", "auto", "guess", "unlabelled", "skipped", "tied", "excluded", "flagged"
]


class Filter(BaseModel):
    """Every condition that is given must hold."""

    model_config = ConfigDict(extra="forbid")

    q: str = Field(default="", description='Words, the starts of words, or "a phrase"')
    label: str = ""
    source: SourceFilter | Literal[""] = ""
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    max_confidence: float | None = Field(default=None, ge=0, le=1)
    column: str = Field(default="", description="One of the file's own columns, with `value`")
    value: str = ""
    import_id: int | None = None
    like: int | None = Field(default=None, description=f"The {MOST_ALIKE} most like this text")
    region: str = Field(default="", description="left,top,right,bottom on the map")
    mistaken_for: str = Field(default="", description="With `label`, a confusion matrix's cell")
    ids: list[int] | None = Field(default=None, max_length=100_000)


@dataclass(frozen=True)
class TextView:
    id: int
    text: str
    labels: list[str] | None
    source: str
    confidence: float | None
    flagged: bool
    note: str


@dataclass(frozen=True)
class Page:
    texts: list[TextView]
    total: int
    by_people: int  # how many of the total a person labelled
    offset: int


def browse(scope: Scope, wanted: Filter, offset: int = 0, limit: int = PAGE) -> Page:
    numbers = select_texts(scope, wanted)
    by_people = int(load_standing(scope).of_kind(*PEOPLE)[numbers].sum())
    return Page(
        view_texts(scope, numbers[offset : offset + limit]), len(numbers), by_people, offset
    )


def select_texts(scope: Scope, wanted: Filter) -> Numbers:
    """In the file's order, or the most alike first. Excluded texts only when asked for."""
    standing, project = load_standing(scope), scope.project
    chosen = ~standing.of_kind(Kind.ERASED)
    if wanted.source == "flagged":
        flagged = select(notes.c.text_id).where(project.owns(notes.c.text_id), notes.c.flagged)
        chosen &= _mask(scope, [i - project.first_id for i in scope.db.scalars(flagged)])
    elif wanted.source:
        chosen &= standing.of_kind(Kind[wanted.source.upper()])
    elif wanted.ids is None:
        chosen &= ~standing.of_kind(Kind.EXCLUDED)
    if wanted.ids is not None:
        chosen &= _mask(scope, [project.number_of(text_id) for text_id in wanted.ids])
    if wanted.q.strip():
        chosen &= _mask(scope, search.matching(scope, wanted.q))
    if wanted.mistaken_for:
        chosen &= mix_ups.in_cell(scope, wanted.label, wanted.mistaken_for)
    elif wanted.label:
        chosen &= standing.with_label(load_labels(scope).id_named(wanted.label))
    if wanted.min_confidence is not None or wanted.max_confidence is not None:
        low = wanted.min_confidence or 0
        high = 1 if wanted.max_confidence is None else wanted.max_confidence
        shown = as_exported(standing.confidence)
        chosen &= standing.of_kind(*MODEL) & (shown >= low) & (shown <= high)
    if wanted.column and wanted.value:
        chosen &= _mask(scope, column_values(scope, wanted.column).texts_with(wanted.value))
    if wanted.import_id is not None:
        chosen &= _mask(scope, row_texts(scope, import_named(scope, wanted.import_id)))
    if wanted.region:
        chosen &= text_map.in_region(scope, wanted.region)
    if wanted.like is None:
        return np.flatnonzero(chosen)
    return _most_alike(scope, wanted.like, chosen)


def ids_to_label(scope: Scope, wanted: Filter, *, replace: bool) -> list[int]:
    """What a bulk label applies to. People's own labels stay unless they are to be replaced."""
    spared = (Kind.EXCLUDED,) if replace else (Kind.EXCLUDED, Kind.TIED, *PEOPLE)
    return _ids_to_change(scope, wanted, spared)


def ids_to_mark(scope: Scope, wanted: Filter, mark: Mark) -> list[int]:
    """Only excluded texts can be included, and only skipped ones asked again."""
    if mark == Mark.INCLUDED:
        return _ids_to_change(scope, wanted.model_copy(update={"source": "excluded"}))
    if mark == Mark.REOPENED:
        return _ids_to_change(scope, wanted, set(Kind) - {Kind.SKIPPED})
    return _ids_to_change(scope, wanted, [Kind.EXCLUDED])


def ids_to_erase(scope: Scope, wanted: Filter) -> list[int]:
    if not wanted.model_copy(update={"q": wanted.q.strip()}).model_dump(exclude_defaults=True):
        raise FewlabelError("The filter is empty; to erase every text, delete the project.")
    return _ids_to_change(scope, wanted)


def view_texts(scope: Scope, numbers: Numbers) -> list[TextView]:
    standing, known, ids = load_standing(scope), load_labels(scope), _ids_of(scope, numbers)
    found = scope.db.execute(select(notes).where(notes.c.text_id.in_(ids)))
    noted = {text_id: (flagged, note) for text_id, flagged, note in found}
    return [
        TextView(
            text_id,
            body,
            None if (labels := standing.labels_of(number)) is None else known.names(labels),
            Kind(standing.kind[number]).name.lower(),
            float(as_exported(standing.confidence[number]))
            if standing.kind[number] in MODEL
            else None,
            *noted.get(text_id, (False, "")),
        )
        for number, text_id, body in zip(numbers, ids, bodies_of(scope, numbers), strict=True)
    ]


def _ids_to_change(scope: Scope, wanted: Filter, spared: Iterable[Kind] = ()) -> list[int]:
    """What a bulk action applies to."""
    # A search form may be half filled in, but to act on every text then would be a slip.
    if bool(wanted.column) != bool(wanted.value):
        raise FewlabelError("Give both a column and its value, or neither.")
    numbers = select_texts(scope, wanted)
    return _ids_of(scope, numbers[~load_standing(scope).of_kind(*spared)[numbers]])


def _ids_of(scope: Scope, numbers: Numbers) -> list[int]:
    return (scope.project.first_id + numbers).tolist()


def _mask(scope: Scope, numbers: Iterable[int] | Numbers) -> Mask:
    mask = np.zeros(scope.project.text_count, bool)
    mask[np.asarray(numbers, np.intp)] = True
    return mask


def _most_alike(scope: Scope, text_id: int, among: Mask) -> Numbers:
    body_of(scope, text_id)
    number = scope.project.number_of(text_id)
    among[number] = False
    others = np.flatnonzero(among)
    (alike,) = similarities(scope, np.array([number]), others)
    best = np.argsort(-alike)[:MOST_ALIKE]
    return others[best[np.isfinite(alike[best])]]
