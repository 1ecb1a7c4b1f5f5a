"""Finding texts, and acting on all that match."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Query
from pydantic import Field

from fewlabel.projects import answering, browsing, erasing, history, search
from fewlabel.projects.actions import Done
from fewlabel.projects.browsing import Filter
from fewlabel.projects.scope import Scope
from fewlabel.projects.texts import body_of, cells_of
from fewlabel.projects.voting import Mark
from fewlabel.web.access import Visit, Visiting, Who, allow
from fewlabel.web.api.shared import Body, Id, Names, api_router

router = api_router("Texts")
MARKS = {"exclude": Mark.EXCLUDED, "include": Mark.INCLUDED, "ask-again": Mark.REOPENED}


class Search(Filter):
    offset: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=browsing.PAGE, ge=1, le=1000)


class Selection(Body):
    filter: Filter


class BulkLabel(Selection):
    labels: Names
    replace: bool = Field(default=False, description="Also where a person gave a label")


@dataclass(frozen=True)
class TextDetail:
    text: browsing.TextView
    columns: dict[str, Any]
    history: list[history.Event]


@router.get("/texts")
@allow(Who.OWNERS)
def find_texts(visit: Visiting, wanted: Annotated[Search, Query()]) -> browsing.Page:
    prepare_search(visit, wanted)
    with visit.read() as scope:
        return browsing.browse(scope, wanted, wanted.offset, wanted.limit)


@router.get("/texts/{text_id}")
@allow(Who.OWNERS)
def get_text(visit: Visiting, text_id: Id) -> TextDetail:
    with visit.read() as scope:
        return text_detail(scope, text_id)


@router.post("/bulk/label")
@allow(Who.OWNERS)
def label_all(visit: Visiting, bulk: BulkLabel) -> Done:
    """Label every text that matches, as one action."""
    prepare_search(visit, bulk.filter)
    with visit.write() as scope:
        ids = browsing.ids_to_label(scope, bulk.filter, replace=bulk.replace)
        return answering.accept(scope, dict.fromkeys(ids, bulk.labels))


@router.post("/bulk/erase")
@allow(Who.OWNERS)
def erase_all(visit: Visiting, selection: Selection) -> Done:
    """Remove the texts with their rows, vectors and history. This cannot be undone."""
    prepare_search(visit, selection.filter)
    with visit.read() as scope:
        ids = browsing.ids_to_erase(scope, selection.filter)
    return erasing.erase(visit.handle, ids)


@router.post("/bulk/{mark}")
@allow(Who.OWNERS)
def mark_all(
    visit: Visiting, mark: Literal["exclude", "include", "ask-again"], selection: Selection
) -> Done:
    """Excluded texts are not asked, trained on or labelled, but their rows are exported."""
    prepare_search(visit, selection.filter)
    with visit.write() as scope:
        ids = browsing.ids_to_mark(scope, selection.filter, MARKS[mark])
        return answering.mark(scope, ids, MARKS[mark])


def prepare_search(visit: Visit, wanted: Filter) -> None:
    if wanted.q:
        search.catch_up(visit.handle)


def text_detail(scope: Scope, text_id: int) -> TextDetail:
    body_of(scope, text_id)
    (view,) = browsing.view_texts(scope, np.array([scope.project.number_of(text_id)]))
    return TextDetail(view, cells_of(scope, text_id), history.events_of(scope, text_id))
