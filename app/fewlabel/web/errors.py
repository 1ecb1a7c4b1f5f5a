"""Errors as responses: a page for a browser's address bar, and otherwise {"detail": sentence}."""

import errno

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from fewlabel import errors
from fewlabel.logs import log_fault
from fewlabel.projects.reshaping import NameTakenError
from fewlabel.web.access import STRANGER, Visit
from fewlabel.web.rendering import render

STATUS = {
    errors.NotAllowedError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.TooManyAttemptsError: 429,
    errors.StorageError: 503,
}


def handle_errors(app: FastAPI) -> None:
    for kind in (errors.FewlabelError, RequestValidationError, HTTPException, OSError):
        app.add_exception_handler(kind, _handle)


def status_of(error: errors.FewlabelError) -> int:
    return next((status for kind, status in STATUS.items() if isinstance(error, kind)), 422)


def _handle(request: Request, error: Exception) -> Response:
    extra = {"merge_into": error.taken} if isinstance(error, NameTakenError) else {}
    status, detail = _describe(error)
    return respond(request, status, detail, getattr(error, "headers", None), **extra)


def respond(
    request: Request, status: int, detail: str, headers: dict[str, str] | None = None, **extra: str
) -> Response:
    detail = detail.encode(errors="replace").decode()
    if "text/html" in request.headers.get("accept", "") and "hx-request" not in request.headers:
        app, person = request.app.state, request.state.person or STRANGER
        visit = Visit(request, app.store, app.site, person, "", is_owner=False)
        return render(visit, "error.html", status=status, detail=detail, missing=status == 404)
    return JSONResponse({"detail": detail, **extra}, status, headers)


def _describe(error: Exception) -> tuple[int, str]:
    if isinstance(error, errors.FewlabelError):
        return status_of(error), str(error)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        if isinstance(problem.get("input"), bytes):  # the body was not read as JSON
            return 422, "Send JSON, with the header Content-Type: application/json."
        place = ".".join(str(part) for part in problem["loc"][1:] if isinstance(part, str))
        return 422, f"The {place or problem['loc'][0]} is not valid: {problem['msg'].lower()}."
    if isinstance(error, HTTPException):
        wording = {404: "There is nothing at this address.", 413: "The request is too large."}
        return error.status_code, wording.get(error.status_code, f"{error.detail}.")
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return 507, "The server's disk is full, so nothing was saved."
    log_fault("A request", error)
    return 503, f"The server cannot use one of its files: {getattr(error, 'strerror', error)}."
