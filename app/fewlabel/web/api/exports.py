"""Downloads: the dataset, its card and the model."""

import tempfile
from collections.abc import Iterator
from typing import IO, Annotated
from urllib.parse import quote

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from fewlabel import formats
from fewlabel.errors import NotFoundError
from fewlabel.projects import exporting, studies
from fewlabel.projects.dataset_card import dataset_card
from fewlabel.web.access import Visiting, Who, allow
from fewlabel.web.api.shared import api_router

router = api_router("Export")


@router.get("/export", response_class=Response)
@allow(Who.OWNERS)
def export(
    visit: Visiting,
    format: Annotated[str, Query(description=", ".join(formats.EXPORT_FORMATS))] = "jsonl",
    include: exporting.Include = "auto",
    labelled_only: bool = False,
    import_id: int | None = None,
    votes: bool = False,
) -> Response:
    """The header X-Guarded-Cells says how many CSV cells were kept from running as formulas."""
    # Written out first, so that a fault gives an error and not half a file.
    file = tempfile.TemporaryFile(dir=visit.store.home)  # noqa: SIM115
    try:
        with visit.read() as scope:
            dataset = exporting.dataset(
                scope, include, labelled_only=labelled_only, import_id=import_id, with_votes=votes
            )
            report = formats.write(dataset, file, format)
    except BaseException:
        file.close()
        raise
    kind = formats.EXPORT_FORMATS[format.lower()]
    headers = _saved_as(scope.project.name + kind.extension) | {
        "content-length": str(file.tell()),
        "x-guarded-cells": str(report.guarded_cells),
        "x-notes": quote(" ".join(note for note in report.notes if len(note) < 500)),
    }
    return StreamingResponse(_parts(file), headers=headers, media_type=kind.media_type)


@router.get("/export/outlook")
@allow(Who.OWNERS)
def get_export_outlook(visit: Visiting) -> list[exporting.Outlook]:
    """For each choice of `include`: rows filled, rows left empty, and errors to expect."""
    with visit.read() as scope:
        return exporting.outlooks(scope)


@router.get("/card", response_class=Response)
@allow(Who.OWNERS)
def get_dataset_card(visit: Visiting) -> Response:
    with visit.read() as scope:
        return download(dataset_card(scope).encode(), f"{scope.project.name}.md", "text/markdown")


@router.get("/model", response_class=Response)
@allow(Who.OWNERS)
def get_model(visit: Visiting) -> Response:
    """The file that the `model` study prepared."""
    with visit.read() as scope:
        if data := studies.study_data(scope, studies.StudyKind.MODEL):
            return download(data, f"{scope.project.name}.model", "application/octet-stream")
    raise NotFoundError("The model's file has not been prepared yet.")


def download(content: bytes, file_name: str, media_type: str) -> Response:
    return Response(content, headers=_saved_as(file_name), media_type=media_type)


def _saved_as(file_name: str) -> dict[str, str]:
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"}


def _parts(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
