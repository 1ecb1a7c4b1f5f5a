"""The review pages: auto-labels, likely mistakes and disagreements."""

from heapq import nlargest
from typing import Any

from fastapi import APIRouter, Response

from fewlabel.projects import progress, reviewing
from fewlabel.projects.rounds import round_details
from fewlabel.projects.scope import Scope
from fewlabel.terms import NONE_OF_THESE
from fewlabel.web.access import Visit, Visiting, Who, allow
from fewlabel.web.api.shared import Offset
from fewlabel.web.rendering import render

router = APIRouter(prefix="/projects/{name}/review", include_in_schema=False)
MIX_UPS_LISTED = 5


@router.get("")
@allow(Who.OWNERS)
def auto_labels(visit: Visiting, label: str = "", offset: Offset = 0) -> Response:
    with visit.read() as scope:
        counts = {
            row.label.name if row.label else NONE_OF_THESE: row
            for row in progress.count_by_label(scope)
            if row.auto
        }
        if label not in counts:  # all reviewed: on to the next label
            label, offset = next(iter(counts), ""), 0
        if label and offset >= counts[label].auto:
            offset = 0
        found = reviewing.auto_labels(scope, label, offset) if label else []
        note = round_details(scope).get("note")
        return _page(
            visit,
            scope,
            "auto_labels",
            counts=counts,
            label=label,
            found=found,
            offset=offset,
            note=note,
        )


@router.get("/mistakes")
@allow(Who.OWNERS)
def mistakes(visit: Visiting) -> Response:
    with visit.read() as scope:
        return _page(visit, scope, "mistakes", found=reviewing.disputes(scope))


@router.get("/confusion")
@allow(Who.OWNERS)
def confusion(visit: Visiting) -> Response:
    with visit.read() as scope:
        matrix = reviewing.confusion(scope)
        mix_ups = (
            (count, given, guessed)
            for given, counts in zip(matrix.labels, matrix.counts, strict=True)
            for guessed, count in zip(matrix.labels, counts, strict=True)
            if count and given != guessed
        )
        commonest = nlargest(MIX_UPS_LISTED, mix_ups)
        return _page(visit, scope, "confusion", matrix=matrix, mix_ups=commonest)


@router.get("/disagreements")
@allow(Who.OWNERS)
def disagreements(visit: Visiting, offset: Offset = 0) -> Response:
    with visit.read() as scope:
        found = reviewing.disagreements(scope, offset)
        return _page(visit, scope, "disagreements", found=found, offset=offset)


def _page(visit: Visit, scope: Scope, name: str, **context: Any) -> Response:
    shared = {"page_size": reviewing.PAGE, "contested": reviewing.count_disagreements(scope)}
    return render(visit, f"review/{name}.html", scope, tab=name, **shared, **context)
