"""Uploading a file, previewing it and importing it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from anyio import from_thread
from fastapi import Query, Request
from pydantic import BaseModel, Field

from fewlabel import formats
from fewlabel.errors import FewlabelError
from fewlabel.formats import Choices
from fewlabel.projects import importing, texts, uploads
from fewlabel.terms import LabelSpec
from fewlabel.web.access import Visit, Visiting, Who, allow
from fewlabel.web.api.shared import Body, Names, api_router

router = api_router("Importing", "")
_RAW_BODY = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}


@dataclass(frozen=True)
class Uploaded:
    upload: str


class Columns(BaseModel):
    text: Names = Field(default=[], description="Several are joined")
    label: str | None = Field(default=None, description="Empty for none")
    id: str | None = None
    sheet: str | None = None
    multi_label: bool = False

    def choices(self) -> Choices:
        text = [name for name in self.text if name]
        return Choices(
            text or None, self.label, self.id or None, self.sheet or None, self.multi_label
        )


class Import(Columns, Body):
    upload: str
    labels: Names = Field(default=[])
    settings: dict[str, Any] = Field(default={})


class NewProject(Import):
    name: str


@router.post("/uploads", max_body_size=formats.MAX_BYTES, openapi_extra={"requestBody": _RAW_BODY})
@allow(Who.CREATORS)
def upload(visit: Visiting, file_name: Annotated[str, Query(max_length=1000)]) -> Uploaded:
    """Send the file's bytes as the body. It is kept for a day, or until it is imported."""
    if visit.request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise FewlabelError(
            "Send the file itself as the body, not a form: curl --data-binary @FILE."
        )
    return Uploaded(uploads.save_upload(visit.store, file_name, body_parts(visit.request)))


@router.get("/uploads/{upload}")
@allow(Who.CREATORS)
def preview(visit: Visiting, upload: str, columns: Annotated[Columns, Query()]) -> formats.Preview:
    return formats.preview(uploads.upload_path(visit.store, upload), columns.choices())


@router.post("/projects")
@allow(Who.CREATORS)
def create_project(visit: Visiting, wanted: NewProject) -> importing.ImportReport:
    return _import(visit, wanted.name, wanted, must_be_new=True)


@router.post("/projects/{name}/imports")
@allow(Who.OWNERS)
def add_file(visit: Visiting, wanted: Import) -> importing.ImportReport:
    with visit.read() as scope:
        name = scope.project.name
    return _import(visit, name, wanted, must_be_new=False)


@router.get("/projects/{name}/imports")
@allow(Who.OWNERS)
def list_imports(visit: Visiting) -> list[texts.Import]:
    with visit.read() as scope:
        return texts.imports_of(scope)


def body_parts(request: Request) -> Iterator[bytes]:
    """The body as it arrives, for a route that runs in a thread."""
    stream = request.stream()

    async def next_part() -> bytes | None:
        return await anext(stream, None)

    while (part := from_thread.run(next_part)) is not None:
        yield part


def _import(
    visit: Visit, name: str, wanted: Import, *, must_be_new: bool
) -> importing.ImportReport:
    report = importing.import_file(
        visit.store,
        name,
        uploads.upload_path(visit.store, wanted.upload),
        choices=wanted.choices(),
        labels=[LabelSpec(label) for label in wanted.labels],
        settings=wanted.settings,
        person=visit.person.id,
        must_be_new=must_be_new,
    )
    uploads.drop_upload(visit.store, wanted.upload)
    return report
