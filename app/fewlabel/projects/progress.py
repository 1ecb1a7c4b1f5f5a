"""How far a project has come, and what work it is waiting for."""

import time
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import Connection, func, select

from fewlabel.projects import asking
from fewlabel.projects.actions import last_was_an_answer
from fewlabel.projects.columns import row_texts
from fewlabel.projects.labels import Label, load_labels
from fewlabel.projects.rounds import current_round, round_details
from fewlabel.projects.scope import EncoderState, Scope
from fewlabel.projects.standing import MODEL, PEOPLE, Kind, load_standing
from fewlabel.projects.tables import workers
from fewlabel.projects.texts import imports_of
from fewlabel.terms import StopReason

State = Literal["preparing", "labelling", "finished"]
WORKER_SILENCE_SECONDS = 15
# How long after the last answer a round runs without waiting for a full batch.
PAUSE_WHEN_STOPPED, PAUSE_WHEN_LABELLING, PAUSE_BEFORE_GUESSING_ALL = 1, 20, 45


@dataclass(frozen=True)
class Status:
    name: str
    state: State
    rows: int
    empty_rows: int
    texts: int
    encoded_texts: int
    human_labels: int
    accepted_labels: int
    auto_labels: int
    asked: int
    budget: int
    round: int
    stop_reason: str | None
    estimate: float | None
    lower_bound: float | None
    upper_bound: float | None
    note: str | None
    failure: str | None
    encoder_problem: str | None  # why the project runs on wording alone


@dataclass(frozen=True)
class LabelCounts:
    label: Label | None  # None is "none of these"
    human: int
    accepted: int
    auto: int
    guess: int
    auto_accuracy: dict[str, float] | None


def status(scope: Scope) -> Status:
    project, latest = scope.project, current_round(scope)
    counts, now = count_by_kind(scope), state(scope)
    empty_rows = sum(found.empty_rows for found in imports_of(scope))
    texts = project.text_count - project.erased
    return Status(
        name=project.name,
        state=now,
        rows=len(row_texts(scope)) + empty_rows if project.erased else project.row_count,
        empty_rows=empty_rows,
        texts=texts,
        encoded_texts=min(project.encoded, texts),
        human_labels=counts[Kind.HUMAN],
        accepted_labels=counts[Kind.ACCEPTED],
        auto_labels=counts[Kind.AUTO],
        asked=project.asked,
        budget=project.settings.budget,
        round=latest.number if latest else 0,
        stop_reason=str(asking.why_stopped(scope)) if now == "finished" else None,
        estimate=latest.estimate if latest else None,
        lower_bound=latest.lower_bound if latest else None,
        upper_bound=latest.upper_bound if latest else None,
        note=round_details(scope).get("note"),
        failure=project.failure,
        encoder_problem=project.encoder_message,
    )


def state(scope: Scope) -> State:
    if asking.has_more(scope):
        ranked = scope.project.round_id is not None or scope.project.failure is not None
        return "labelling" if ranked else "preparing"
    return "finished" if is_finished(scope) else "preparing"


def is_finished(scope: Scope) -> bool:
    """The loop has stopped, and its last round is stored. Reviewing does not change that."""
    project, latest = scope.project, current_round(scope)
    return (
        latest is not None
        and latest.stop_reason is not None
        and asking.why_stopped(scope) is not None
        and project.fully_encoded
        and (latest.revision, latest.encoded) == (project.revision, project.encoded)
        and (latest.asked == project.asked or latest.stop_reason == StopReason.TARGET)
        # Answers to reopened texts, and second opinions, cost no budget but teach as much.
        and (latest.changes == project.changes or not last_was_an_answer(scope))
    )


def round_is_due(scope: Scope) -> bool:
    project, latest = scope.project, current_round(scope)
    waiting_for_vectors = project.encoder_state == EncoderState.READY and not project.encoded
    if project.encoder_state == EncoderState.WANTED or waiting_for_vectors:
        return False
    if latest is None or latest.revision != project.revision:
        return True
    stopped = asking.why_stopped(scope) is not None
    if project.encoded != latest.encoded and project.fully_encoded:
        return True
    if stopped and project.fully_encoded and not is_finished(scope):
        return True
    if not stopped and project.encoded >= 4 * max(latest.encoded, 1):
        return True
    new_answers, pause = project.changes - latest.changes, time.time() - project.changed_at
    if stopped:
        return new_answers > 0 and pause > PAUSE_WHEN_STOPPED
    return (
        new_answers >= project.settings.batch
        or (new_answers > 0 and pause > PAUSE_WHEN_LABELLING)
        or (guessing_all_is_due(scope) and not latest.guessed_all)
    )


def guessing_all_is_due(scope: Scope) -> bool:
    """Rounds look at a sample of a large project. The rest get their guess during a break."""
    project = scope.project
    return project.fully_encoded and time.time() - project.changed_at > PAUSE_BEFORE_GUESSING_ALL


def has_guessed_all(scope: Scope) -> bool:
    """Whether every text has a guess from a model that knows all that people did."""
    project, latest = scope.project, current_round(scope)
    return (
        latest is not None
        and latest.guessed_all
        and (latest.revision, latest.changes) == (project.revision, project.changes)
    )


def worker_is_alive(db: Connection) -> bool:
    last_seen = db.scalar(select(func.max(workers.c.seen_at))) or 0
    return time.time() - last_seen < WORKER_SILENCE_SECONDS


def count_by_kind(scope: Scope) -> dict[Kind, int]:
    counts = np.bincount(load_standing(scope).kind, minlength=len(Kind))
    return {kind: int(counts[kind]) for kind in Kind}


def count_by_source(scope: Scope) -> dict[str, int]:
    """The dashboard's parts of the whole. Confident and unsure are scaled up from a sample."""
    counts = count_by_kind(scope)
    free = counts[Kind.AUTO] + counts[Kind.GUESS] + counts[Kind.UNLABELLED]
    confident = round(round_details(scope).get("confident_share", 0) * free)
    waiting = 0 if is_finished(scope) else max(confident - counts[Kind.AUTO], 0)
    return {
        "human": counts[Kind.HUMAN],
        "accepted": counts[Kind.ACCEPTED],
        "auto": counts[Kind.AUTO],
        "waiting": waiting,
        "unsure": free - counts[Kind.AUTO] - waiting,
        "aside": counts[Kind.SKIPPED] + counts[Kind.TIED] + counts[Kind.EXCLUDED],
    }


def count_by_label(scope: Scope) -> list[LabelCounts]:
    standing = load_standing(scope)
    kinds = (*PEOPLE, *MODEL)
    human, accepted, auto, guess = (standing.count_by_label(standing.of_kind(k)) for k in kinds)
    accuracy = dict(round_details(scope).get("auto_accuracy_by_label", ()))
    labels: list[Label | None] = [*load_labels(scope).live]
    if any(counts.get(None) for counts in (human, accepted, auto, guess)):
        labels.append(None)
    return [
        LabelCounts(
            label,
            human.get(key, 0),
            accepted.get(key, 0),
            auto.get(key, 0),
            guess.get(key, 0),
            accuracy.get(key) if auto.get(key) else None,
        )
        for label in labels
        for key in [label.id if label else None]
    ]
