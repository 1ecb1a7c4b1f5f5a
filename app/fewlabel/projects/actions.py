"""The log of what people did. Undoing marks an action; it deletes nothing."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, insert, select

from fewlabel.projects.scope import Scope
from fewlabel.projects.tables import actions, people

PAGE = 50
FINAL = {"final": True}  # the `before` of an action that cannot be undone
UNFINISHED = ""  # the summary of an import's action until the import is whole

_INSERT = insert(actions)


@dataclass(frozen=True)
class Done:
    """What a change did, and the action to undo. It is None if nothing changed."""

    action: int | None
    summary: str


@dataclass(frozen=True)
class LoggedAction:
    id: int
    person: str
    summary: str
    undone: bool
    made_at: float
    undoable: bool


def log_action(
    scope: Scope, summary: str, *, text_id: int | None = None, before: dict[str, Any] | None = None
) -> int:
    """The summary never quotes a text, so that erasing one leaves no trace here."""
    values = {
        "project_id": scope.project.id,
        "person_id": scope.person,
        "text_id": text_id,
        "summary": summary,
        "before": before,
        "undone": False,
        "made_at": time.time(),
    }
    return new_id(scope.db.execute(_INSERT, values))


def new_id(result: Any) -> int:
    return result.inserted_primary_key[0]


def recent_changes(scope: Scope, offset: int = 0) -> list[LoggedAction]:
    """A page of everything but the answers to questions, newest first."""
    found = scope.db.execute(
        select(actions.c.id, people.c.name, *actions.c["summary", "undone", "made_at", "before"])
        .join_from(actions, people, people.c.id == actions.c.person_id)
        .where(actions.c.project_id == scope.project.id, actions.c.text_id.is_(None))
        .where(actions.c.summary != UNFINISHED)
        .order_by(actions.c.id.desc())
        .offset(offset)
        .limit(PAGE)
    )
    return [LoggedAction(*(*row[:-1], row.before != FINAL)) for row in found]


def last_was_an_answer(scope: Scope) -> bool:
    """Whether the latest thing that anybody did was to answer or skip a question."""
    latest = select(func.max(actions.c.id)).where(actions.c.project_id == scope.project.id)
    query = select(actions.c.text_id).where(actions.c.id == latest.scalar_subquery())
    return scope.db.scalar(query) is not None
