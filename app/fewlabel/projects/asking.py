"""Choosing the next text for someone, and holding it for them while it is on their screen."""

import random
import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, exists, func, literal_column, select, update

from fewlabel.errors import ConflictError
from fewlabel.predictions import LabelSet
from fewlabel.projects.labels import load_labels, pack, unpack
from fewlabel.projects.rounds import current_round, guess_for
from fewlabel.projects.scope import Scope
from fewlabel.projects.store import insert_rows
from fewlabel.projects.tables import askings, holds, questions, texts, verdicts
from fewlabel.projects.texts import body_of
from fewlabel.projects.voting import Status
from fewlabel.terms import Reason, StopReason

HOLD_SECONDS = 120
RANDOM_TRIES = 30


@dataclass(frozen=True)
class Question:
    id: int
    text: str
    likeliest: LabelSet = ()


def _in_project(text_id: ColumnElement[int]) -> ColumnElement[bool]:
    return text_id.between(bindparam("first"), bindparam("last"))


def _free(text_id: ColumnElement[int]) -> ColumnElement[bool]:
    held = exists().where(holds.c.text_id == text_id, _UNEXPIRED)
    return ~exists().where(verdicts.c.text_id == text_id) & ~held


_UNEXPIRED = holds.c.expires_at > bindparam("now")
_DECIDED = exists().where(
    verdicts.c.text_id == holds.c.text_id, verdicts.c.status != Status.REOPENED
)
_HELD = select(holds, _DECIDED.label("decided")).where(_in_project(holds.c.text_id), _UNEXPIRED)
_HOLDERS = (holds.c.text_id == verdicts.c.text_id) & _UNEXPIRED
_WANTED = (
    select(verdicts.c.text_id)
    # The literal 0 lets the planner see that the partial index applies.
    .where(_in_project(verdicts.c.text_id), verdicts.c.wanted > literal_column("0"))
    .where(verdicts.c.seen_by.not_like(bindparam("seen")))
    .where(verdicts.c.wanted > select(func.count()).where(_HOLDERS).scalar_subquery())
    .where(~exists().where(_HOLDERS, holds.c.person_id == bindparam("person")))
    .limit(1)
)
_QUEUED = (
    select(*questions.c["text_id", "reason", "likeliest"])
    .where(questions.c.round_id == bindparam("round"), _free(questions.c.text_id))
    .order_by(questions.c.position)
    .limit(1)
)
_FREE_AMONG = select(texts.c.id).where(
    texts.c.id.in_(bindparam("ids", expanding=True)), _free(texts.c.id)
)
_ANY_FREE = (
    select(texts.c.id).where(_in_project(texts.c.id), _free(texts.c.id)).order_by(func.random())
).limit(1)


def ask(scope: Scope, screen: str = "") -> Question | None:
    """The next text, or None. A named screen gets the text that it holds until it answers."""
    if scope.project.archived:
        raise ConflictError(f"The project {scope.project.name!r} is archived; restore it first.")
    held = _holds(scope)
    for row in held:
        if screen and (row.screen, row.person_id) == (screen, scope.person):
            return Question(row.text_id, body_of(scope, row.text_id))
    if text_id := wanted_again(scope):
        hold(scope, text_id, screen, spends_budget=False)
        return Question(text_id, body_of(scope, text_id))
    if not _has_room(scope, held):
        return None

    bounds = _bounds(scope)
    queued = scope.db.execute(_QUEUED, bounds | {"round": scope.project.round_id}).first()
    text_id, reason, likeliest = queued or (_random_free_text(scope), Reason.CHECK, "")
    if text_id is None:
        return None
    latest = current_round(scope)
    guess, score = guess_for(scope, scope.project.number_of(text_id))
    known = latest.answers_known if latest else 0
    blind = (text_id, str(reason), pack(guess), score, known, scope.project.text_count)
    insert_rows(scope.db, askings, [blind], replace=True)
    offered = load_labels(scope).current(unpack(likeliest) or guess)
    hold(scope, text_id, screen, spends_budget=True)
    return Question(text_id, body_of(scope, text_id), offered or ())


def has_more(scope: Scope) -> bool:
    """Whether `ask` would give this person a text."""
    return _has_room(scope, _holds(scope)) or wanted_again(scope) is not None


def hold(
    scope: Scope, text_id: int, screen: str, *, spends_budget: bool, seconds: int = HOLD_SECONDS
) -> None:
    row = (text_id, scope.person, screen, spends_budget, time.time() + seconds)
    insert_rows(scope.db, holds, [row], replace=True)


def keep_holding(scope: Scope, screen: str) -> None:
    _set_expiry(scope, screen, time.time() + HOLD_SECONDS)


def let_go(scope: Scope, screen: str) -> None:
    """The row stays, so that an answer that arrives late still counts as asked."""
    _set_expiry(scope, screen, 0)


def why_stopped(scope: Scope) -> StopReason | None:
    """Why no new text is asked. The last round may still be to come."""
    project, latest = scope.project, current_round(scope)
    if project.finish_requested:
        return StopReason.USER
    if project.decided >= project.text_count:
        return StopReason.EXHAUSTED
    if latest and latest.stop_reason == StopReason.TARGET and latest.revision == project.revision:
        return StopReason.TARGET
    return StopReason.BUDGET if project.asked >= project.settings.budget else None


def _bounds(scope: Scope) -> dict[str, float | int | None]:
    first = scope.project.first_id
    return {"first": first, "last": first + scope.project.text_count - 1, "now": time.time()}


def _holds(scope: Scope) -> list:
    return list(scope.db.execute(_HELD, _bounds(scope)))


def _has_room(scope: Scope, held: list) -> bool:
    project = scope.project
    budget = project.settings.budget - project.asked - sum(row.spends_budget for row in held)
    free = project.text_count - project.decided - sum(not row.decided for row in held)
    return min(budget, free) > 0 and why_stopped(scope) is None


def wanted_again(scope: Scope) -> int | None:
    """A reopened text, or one that needs another person's answer. These cost no budget."""
    if scope.project.finish_requested:
        return None
    mine = {"person": scope.person, "seen": f"%,{scope.person},%"}
    return scope.db.scalar(_WANTED, _bounds(scope) | mine)


def _random_free_text(scope: Scope) -> int | None:
    project, bounds = scope.project, _bounds(scope)
    drawn = [project.first_id + random.randrange(project.text_count) for _ in range(RANDOM_TRIES)]
    free = set(scope.db.scalars(_FREE_AMONG, {"ids": drawn, "now": bounds["now"]}))
    return next((i for i in drawn if i in free), None) or scope.db.scalar(_ANY_FREE, bounds)


def _set_expiry(scope: Scope, screen: str, expires_at: float) -> None:
    scope.db.execute(
        update(holds)
        .where(scope.project.owns(holds.c.text_id), holds.c.expires_at > time.time())
        .where(holds.c.screen == screen, holds.c.person_id == scope.person)
        .values(expires_at=expires_at)
    )
