"""Stored rounds. Each is written under its own id, and then the project's pointer moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import bindparam, delete, insert, select, update

from fewlabel.predictions import NO_GUESS, LabelSet, Predictions
from fewlabel.projects.actions import new_id
from fewlabel.projects.labels import pack
from fewlabel.projects.scope import Handle, Project, Scope, batches
from fewlabel.projects.store import insert_rows
from fewlabel.projects.tables import prediction_parts, questions, rounds

# The stored layout of one text's prediction. A part is small enough to read for a single text.
RECORD = np.dtype([("guess", "<i4"), ("score", "<f4"), ("confidence", "<f4"), ("auto", "?")])
TEXTS_PER_PART = 4096
PARTS_PER_TRANSACTION = 8

_ROUND = select(rounds).where(rounds.c.id == bindparam("id"))
_ONE_PART = (prediction_parts.c.round_id == bindparam("round")) & (
    prediction_parts.c.part == bindparam("number")
)
_PART = select(prediction_parts.c.data).where(_ONE_PART)


@dataclass(frozen=True)
class Round:
    id: int
    project_id: int
    number: int
    revision: int
    changes: int
    encoded: int
    asked: int
    answers_known: int
    stop_reason: str | None
    guessed_all: bool
    estimate: float | None
    lower_bound: float | None
    upper_bound: float | None
    details: dict[str, Any]


class CurvePoint(NamedTuple):
    asked: int
    estimate: float
    lower_bound: float
    upper_bound: float


def current_round(scope: Scope) -> Round | None:
    if (round_id := scope.project.round_id) is None:
        return None
    return scope.cached(
        "round", round_id, lambda: Round(*scope.db.execute(_ROUND, {"id": round_id}).one())
    )


def round_details(scope: Scope) -> dict[str, Any]:
    latest = current_round(scope)
    return latest.details if latest else {}


def learning_curve(scope: Scope) -> list[CurvePoint]:
    """The latest estimate at each number of answers."""
    found = scope.db.execute(
        select(*rounds.c["asked", "estimate", "lower_bound", "upper_bound"])
        .where(rounds.c.project_id == scope.project.id, rounds.c.number.is_not(None))
        .where(rounds.c.estimate.is_not(None), rounds.c.asked <= scope.project.asked)
        .order_by(rounds.c.id)
    )
    return sorted({row.asked: CurvePoint(*row) for row in found}.values())


def load_predictions(scope: Scope) -> Predictions:
    """The current round's, for every text, with label ids as they were then."""
    records = np.zeros(scope.project.text_count, RECORD)
    records["guess"] = NO_GUESS
    parts = scope.db.scalars(
        select(prediction_parts.c.data)
        .where(prediction_parts.c.round_id == scope.project.round_id)
        .order_by(prediction_parts.c.part)
    )
    stored = np.frombuffer(b"".join(parts), RECORD)
    records[: len(stored)] = stored
    label_sets = [tuple(labels) for labels in round_details(scope).get("label_sets", ())]
    return Predictions(label_sets, *(records[name].copy() for name in RECORD.fields or ()))


def guess_for(scope: Scope, number: int) -> tuple[LabelSet | None, float]:
    """One text's guess and score."""
    part, place = divmod(number, TEXTS_PER_PART)
    data = scope.db.scalar(_PART, {"round": scope.project.round_id, "number": part})
    records = np.frombuffer(data or b"", RECORD)
    if place >= len(records) or records[place]["guess"] == NO_GUESS:
        return None, 0.0
    guess, score, *_ = records[place].item()
    return tuple(round_details(scope)["label_sets"][guess]), score


def save_round(
    handle: Handle,
    seen: Project,
    predictions: Predictions,
    queue: Sequence[tuple[int, str, LabelSet]] = (),
    **figures: Any,
) -> None:
    """Store what a round made of the project as `seen`, unless a newer round got there first."""
    figures["details"] = figures.get("details", {}) | {"label_sets": predictions.label_sets}
    figures |= {name: getattr(seen, name) for name in ("revision", "changes", "encoded", "asked")}
    records = np.empty(len(predictions.guess), RECORD)
    for name in RECORD.fields or ():
        records[name] = getattr(predictions, name)

    with handle.write() as scope:
        round_id = new_id(scope.db.execute(insert(rounds), figures | {"project_id": seen.id}))
        asked_next = [
            (round_id, position, seen.first_id + number, str(reason), pack(likeliest))
            for position, (number, reason, likeliest) in enumerate(queue)
        ]
        insert_rows(scope.db, questions, asked_next)
    parts = (
        (round_id, part, records[start : start + TEXTS_PER_PART].tobytes())
        for part, start in enumerate(range(0, len(records), TEXTS_PER_PART))
    )
    for batch in batches(parts, PARTS_PER_TRANSACTION):
        with handle.write() as scope:
            if _overtaken(scope, round_id, seen):
                break
            insert_rows(scope.db, prediction_parts, batch)
    with handle.write() as scope:
        if _overtaken(scope, round_id, seen):
            scope.db.execute(delete(rounds).where(rounds.c.id == round_id))
        else:
            latest = current_round(scope)
            number = latest.number + 1 if latest else 0
            scope.db.execute(update(rounds).where(rounds.c.id == round_id).values(number=number))
            scope.update(round_id=round_id, failure=None)
    _drop_old_rounds(handle)


def _overtaken(scope: Scope, round_id: int, seen: Project) -> bool:
    if scope.project.uid != seen.uid:  # a backup was restored meanwhile
        return True
    latest = current_round(scope)
    return latest is not None and (
        latest.id > round_id or latest.revision > seen.revision or latest.changes > seen.changes
    )


def _drop_old_rounds(handle: Handle) -> None:
    """Older rounds keep only their point on the learning curve."""
    with handle.read() as scope:
        seen = scope.project
        older = (rounds.c.project_id == seen.id) & (rounds.c.id < (seen.round_id or 0))
        old_ids = scope.db.scalars(
            select(rounds.c.id).where(older, rounds.c.details.is_not(None))
        ).all()
        parts = scope.db.execute(
            select(*prediction_parts.primary_key).where(prediction_parts.c.round_id.in_(old_ids))
        ).all()
    one_part = delete(prediction_parts).where(_ONE_PART)
    for batch in batches(parts, PARTS_PER_TRANSACTION):
        with handle.write() as scope:
            if scope.project.uid == seen.uid:  # in a restored backup, an old round is current
                scope.db.execute(one_part, [{"round": r.round_id, "number": r.part} for r in batch])
    with handle.write() as scope:
        if scope.project.uid == seen.uid:
            scope.db.execute(delete(questions).where(questions.c.round_id.in_(old_ids)))
            scope.db.execute(update(rounds).where(rounds.c.id.in_(old_ids)).values(details=None))
