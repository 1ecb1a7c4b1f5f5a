"""Looking at the data: search, one text, and the map with the labels' shares."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from fewlabel.projects import browsing, shares
from fewlabel.projects.studies import StudyKind, load_study
from fewlabel.projects.texts import body_of, cell_text, column_names, imports_of
from fewlabel.web.access import Visiting, Who, allow
from fewlabel.web.api.shared import Id
from fewlabel.web.api.texts import Search, prepare_search, text_detail
from fewlabel.web.rendering import render

router = APIRouter(prefix="/projects/{name}", include_in_schema=False)


@router.get("/browse")
@allow(Who.OWNERS)
def browse(visit: Visiting, wanted: Annotated[Search, Query()]) -> Response:
    prepare_search(visit, wanted)
    unused = {"offset", "limit"}
    if not (wanted.column and wanted.value):  # one filters nothing without the other
        unused |= {"column", "value"}
    with visit.read() as scope:
        page = browsing.browse(scope, wanted, wanted.offset, wanted.limit)
        if page.total and not page.texts:  # the last page's texts no longer match
            last = (page.total - 1) // wanted.limit * wanted.limit
            page = browsing.browse(scope, wanted, last, wanted.limit)
        return render(
            visit,
            "browse.html",
            scope,
            wanted=wanted,
            given=wanted.model_dump(exclude_defaults=True, exclude=unused),
            page=page,
            example=None if wanted.like is None else body_of(scope, wanted.like),
            columns=column_names(scope, with_text=False),
            imports=imports_of(scope),
        )


@router.get("/texts/{text_id}")
@allow(Who.OWNERS)
def one_text(visit: Visiting, text_id: Id) -> Response:
    with visit.read() as scope:
        return render(
            visit, "text.html", scope, detail=text_detail(scope, text_id), cell_text=cell_text
        )


@router.get("/explore")
@allow(Who.OWNERS)
def explore(visit: Visiting, column: str = "") -> Response:
    with visit.read() as scope:
        return render(
            visit,
            "explore.html",
            scope,
            study=load_study(scope, StudyKind.MAP),
            column=column,
            columns=column_names(scope, with_text=False),
            groups=shares.label_shares(scope, column),
        )
