"""Doing one step of a job, and telling the user when that fails."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fewlabel.errors import FewlabelError, NotFoundError, StorageError
from fewlabel.logs import log_fault
from fewlabel.projects import search, vectors
from fewlabel.projects.scope import Handle
from fewlabel.projects.store import Store
from fewlabel.projects.studies import StudyKind, StudyState, update_study
from fewlabel.worker.encoding import EncoderChangedError, encode_chunk, prepare_encoder
from fewlabel.worker.planning import Job
from fewlabel.worker.training import run_round

RETRY_SECONDS = 60
STORAGE_RETRY_SECONDS = 3  # a dropped connection or a lock is no fault of the job


def run_step(store: Store, job: Job, arguments: tuple) -> bool:
    """Returns whether it worked."""
    try:
        _STEPS[job.kind](Handle(store, job.project_id), *arguments)
    except (NotFoundError, EncoderChangedError):
        return False  # the project is gone, or the planner will see what it needs
    except StorageError as error:
        record_failure(store, job, str(error), STORAGE_RETRY_SECONDS)
    except FewlabelError as error:
        record_failure(store, job, str(error))
    except OSError as error:
        record_failure(store, job, f"The worker cannot use its files: {error.strerror}.")
    except Exception as error:
        # The message may quote a text, so only the project's owners see it, and not the log.
        log_fault(f"A {job.kind} job", error)
        record_failure(store, job, f"{type(error).__name__}: {error}"[:500].replace("\0", ""))
    else:
        return True
    return False


def record_failure(store: Store, job: Job, cause: str, pause: float = RETRY_SECONDS) -> None:
    # If not even this can be stored, the planner offers the job again.
    with suppress(NotFoundError, StorageError), Handle(store, job.project_id).write() as scope:
        if job.kind == "study":
            update_study(scope, StudyKind(job.steps[0][0]), state=StudyState.FAILED, failure=cause)
        else:
            scope.update(failure=cause, retry_at=time.time() + pause)


def _prepare(handle: Handle) -> None:
    """The first chunk too, so that a new project does not queue behind another's encoding."""
    if prepare_encoder(handle) is None:
        with handle.read() as scope:
            first = vectors.missing_chunks(scope)[:1]
        for chunk in first:
            encode_chunk(handle, chunk.start, chunk.stop, urgent=True)


def _study(handle: Handle, kind: str) -> None:
    from fewlabel.worker.studying import run_study  # slow to import, and seldom needed

    run_study(handle, StudyKind(kind))


_STEPS: dict[str, Callable[..., Any]] = {
    "prepare": _prepare,
    "encode": encode_chunk,
    "round": run_round,
    "index": search.catch_up,
    "study": _study,
}
