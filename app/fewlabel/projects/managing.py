"""Making, changing, finishing and deleting projects."""

import secrets
import time
from collections.abc import Mapping
from itertools import count
from typing import Any

from sqlalchemy import delete, insert, select

from fewlabel.errors import ConflictError, FewlabelError
from fewlabel.projects import asking, search, tables, vectors, verdicts
from fewlabel.projects.actions import UNFINISHED, Done, log_action, new_id
from fewlabel.projects.labels import LabelState
from fewlabel.projects.scope import EncoderState, Handle, Project, Scope, checked_line, name_key
from fewlabel.projects.store import Store, insert_rows
from fewlabel.projects.tables import ID_SPAN, projects
from fewlabel.projects.texts import column_names
from fewlabel.settings import NO_ENCODER, Settings
from fewlabel.terms import How, StopReason

IDS_PER_DELETE = 5000
TEXT_TABLES = (tables.answers, tables.verdicts, tables.askings, tables.holds, tables.notes)
_IN_WORDS = {
    "target_accuracy": "target accuracy",
    "multi_label": "number of labels that a text can have",
    "offer_none": 'offer of "none of these"',
    "context_columns": "columns on the card",
    "overlap_share": "share of texts that go to several people",
    "overlap_people": "number of people for a shared text",
}


def list_projects(store: Store, person: int | None = None) -> list[Project]:
    """Newest first; all of them, or those of which the person is a member."""
    query = select(projects).where(projects.c.name_key.is_not(None)).order_by(projects.c.id.desc())
    if person is not None:
        query = query.join(tables.members).where(tables.members.c.person_id == person)
    with store.read() as db:
        return [Project.from_row(row) for row in db.execute(query).mappings()]


def find_project(store: Store, name: str) -> int | None:
    with store.read() as db:
        return db.scalar(select(projects.c.id).where(projects.c.name_key == name_key(name)))


def unused_name(store: Store, wanted: str) -> str:
    wanted = "".join(c for c in wanted if c.isprintable())[:90].strip() or "project"
    names = (f"{wanted} {number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if not find_project(store, name))


def checked_name(name: str) -> str:
    name = checked_line(name, "project's name", 100)
    if "/" in name or "\\" in name or not name.strip("."):
        raise FewlabelError(f"A project's name cannot hold a slash or be only dots: {name!r}.")
    return name


def create_hidden(store: Store, name: str, settings: Settings, owner: int) -> int:
    """A project that nobody sees until `rename` gives it its name."""
    values = {
        "uid": secrets.token_hex(8),
        "name": checked_name(name),
        "settings": settings.model_dump(mode="json"),
        "changed_at": time.time(),
        "encoder_state": encoder_state_for(settings),
    }
    with store.write() as db:
        project_id = new_id(db.execute(insert(projects), values))
        insert_rows(db, tables.members, [(project_id, owner, "owner")])
    return project_id


def rename(scope: Scope, name: str) -> None:
    name = checked_name(name)
    same_name = select(projects.c.id).where(projects.c.name_key == name_key(name))
    if scope.db.scalar(same_name) not in (None, scope.project.id):
        raise ConflictError(f"There is already a project called {name!r}.")
    scope.update(name=name, name_key=name_key(name))


def change_settings(scope: Scope, changes: Mapping[str, Any]) -> Done:
    before = apply_settings(scope, changes)
    if not before:
        return Done(None, "Nothing changed")
    summary = f"Changed the {', the '.join(_IN_WORDS.get(name, name) for name in before)}"
    return Done(log_action(scope, summary, before={"settings": before}), summary)


def apply_settings(scope: Scope, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the old values of the settings that changed."""
    old = scope.project.settings
    new = old.changed(**changes)
    before = {name: value for name, value in old if getattr(new, name) != value}
    if not before:
        return {}
    if unknown := set(new.context_columns) - set(column_names(scope)):
        raise FewlabelError(f"There is no column called {min(unknown)!r}.")
    current = tables.verdicts.c
    mine = select(current.text_id).where(scope.project.owns(current.text_id))
    turning_single = old.multi_label and not new.multi_label
    if turning_single and scope.db.scalar(mine.where(current.labels.contains(",")).limit(1)):
        raise ConflictError("Some texts have several labels, so the project must allow that.")
    scope.revise(settings=new)
    if new.budget > old.budget or new.target_accuracy > old.target_accuracy:
        scope.update(finish_requested=False)
    if "encoder" in before:
        scope.update(encoder_state=encoder_state_for(new), encoder_message=None)
    if before.keys() & {"overlap_share", "overlap_people"}:
        verdicts.settle(scope, scope.db.scalars(mine.where(current.how == How.ASKED)).all())
    return before


def encoder_state_for(settings: Settings) -> EncoderState:
    return EncoderState.NONE if settings.encoder == NO_ENCODER else EncoderState.WANTED


def set_finished(scope: Scope, finished: bool) -> None:
    if scope.project.finish_requested != finished:
        scope.revise(finish_requested=finished)


def resume(scope: Scope, changes: Mapping[str, Any]) -> None:
    """Refuses if the loop would stop again at once."""
    reached = asking.why_stopped(scope) == StopReason.TARGET
    target = scope.project.settings.target_accuracy
    change_settings(scope, changes)
    set_finished(scope, False)
    if asking.wanted_again(scope):
        return
    if reached and scope.project.settings.target_accuracy <= target:
        raise FewlabelError(f"To carry on, the target accuracy must be above {target:g}.")
    if (stopped := asking.why_stopped(scope)) == StopReason.EXHAUSTED:
        raise FewlabelError("No text is left to ask; add a file, or ask the skipped ones again.")
    if stopped == StopReason.BUDGET:
        raise FewlabelError(f"To carry on, the budget must be above {scope.project.asked:,}.")


def retry(scope: Scope) -> None:
    """Have the worker try again whatever failed."""
    scope.revise(failure=None)
    if scope.project.encoder_state == EncoderState.FAILED:
        scope.update(encoder_state=EncoderState.WANTED, encoder_message=None)


def delete_project(handle: Handle) -> None:
    with handle.store.exclusive("import"):
        with handle.write() as scope:
            scope.update(name_key=None)
        sweep(handle.store)
    handle.store.wipe_deleted()


def sweep(store: Store) -> None:
    """Remove deleted projects and what unfinished imports left. Hold the import lock."""
    with store.read() as db:
        found = [Project.from_row(row) for row in db.execute(select(projects)).mappings()]
    for project in found:
        hidden = project.name_key is None
        if hidden:
            search.forget_project(Handle(store, project.id))
        first_text, first_row = (0, 0) if hidden else (project.text_count, project.row_count)
        for column in (*(table.c.text_id for table in TEXT_TABLES), tables.texts.c.id):
            _delete_from(store, column, project.first_id + first_text, project.first_id + ID_SPAN)
        _delete_from(
            store, tables.rows.c.id, project.first_id + first_row, project.first_id + ID_SPAN
        )
        if hidden:
            with store.write() as db:
                db.execute(delete(projects).where(projects.c.id == project.id))
            vectors.drop_stale_copies(store)
    with store.write() as db:
        db.execute(delete(tables.labels).where(tables.labels.c.state == LabelState.PENDING))
        db.execute(delete(tables.actions).where(tables.actions.c.summary == UNFINISHED))


def _delete_from(store: Store, column: Any, start: int, stop: int) -> None:
    """In short transactions, so that answers elsewhere never wait for long."""
    while True:
        with store.read() as db:
            query = select(column).where(column >= start, column < stop).order_by(column).limit(1)
            if (lowest := db.scalar(query)) is None:
                return
        start = min(lowest + IDS_PER_DELETE, stop)
        with store.write() as db:
            db.execute(delete(column.table).where(column >= lowest, column < start))
