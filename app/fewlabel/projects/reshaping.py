"""Changing the labels. No answer is rewritten, so each change can be undone."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import select, update

from fewlabel.errors import ConflictError, FewlabelError
from fewlabel.formats import label_key
from fewlabel.phrases import counted
from fewlabel.projects import tables, verdicts
from fewlabel.projects.actions import Done, log_action
from fewlabel.projects.labels import (
    COLOURS,
    Label,
    Labels,
    LabelState,
    checked_spec,
    insert_labels,
    load_labels,
    unpack,
)
from fewlabel.projects.scope import Scope, batches
from fewlabel.projects.voting import Mark, standing_votes
from fewlabel.terms import LabelSpec

Changes = Mapping[int, Mapping[str, Any]]  # new values by label id
LABEL_KEY = re.compile("[1-9a-rtv-z]")  # s skips, u undoes, and 0 is "none of these"
MOST_PARAMETERS = 30_000  # SQLite takes 32,766 in a statement
_RETIRED: dict[str, Any] = {"state": LabelState.RETIRED}


class NameTakenError(ConflictError):
    def __init__(self, taken: Label) -> None:
        super().__init__(f"There is already a label called {taken.name!r}; merge them instead.")
        self.taken = taken.name


def add_labels(scope: Scope, specs: Sequence[LabelSpec]) -> Done:
    """Add the new ones. A description or keywords for an existing label replace its own."""
    labels = load_labels(scope)
    described = {
        label.id: changes
        for spec in map(checked_spec, specs)
        if (label := labels.find(spec.name))
        and (
            changes := {
                name: value
                for name, value in (
                    ("description", spec.description),
                    ("keywords", [*spec.keywords]),
                )
                if value and value != getattr(label, name)
            }
        )
    }
    added = insert_labels(scope, specs)
    if not added and not described:
        return Done(None, "Those labels are there already")
    summary = f"Added {counted(len(added), 'label')}" if added else "Described labels"
    if len(specs) == len(added) == 1:
        summary = f"Added the label {specs[0].name.strip()}"
    return _change(scope, summary, described, added=list(added.values()))


def edit_label(
    scope: Scope,
    name: str,
    *,
    new_name: str | None = None,
    description: str | None = None,
    keywords: Sequence[str] | None = None,
    colour: int | None = None,
    key: str | None = None,
) -> Done:
    """None leaves a field as it is. An empty key removes it; a taken one is swapped."""
    labels = load_labels(scope)
    label = labels.named(name)
    spec = checked_spec(
        LabelSpec(
            label.name if new_name is None else new_name,
            label.description if description is None else description,
            tuple(label.keywords if keywords is None else keywords),
        )
    )
    if (taken := labels.find(spec.name)) and taken != label:
        raise NameTakenError(taken)
    if colour is not None and not 0 <= colour < COLOURS:
        raise FewlabelError(f"The colour must be from 0 to {COLOURS - 1}, not {colour}.")
    new_key = label.key if key is None else key.strip().lower() or None
    if new_key and not LABEL_KEY.fullmatch(new_key):
        raise FewlabelError(f"A label's key is 1 to 9 or a letter other than s and u, not {key!r}.")
    wanted = vars(spec) | {"keywords": [*spec.keywords], "key": new_key}
    wanted["colour"] = label.colour if colour is None else colour
    own = {field: value for field, value in wanted.items() if value != getattr(label, field)}
    if not own:
        return Done(None, "Nothing changed")
    summary = f"Renamed {label.name} to {spec.name}" if "name" in own else f"Edited {label.name}"
    return _change(scope, summary, _key_swap(labels, label.id, new_key) | {label.id: own})


def reorder_labels(scope: Scope, names: Sequence[str]) -> Done:
    """The named labels come first, in that order."""
    labels = load_labels(scope)
    order = dict.fromkeys([*(labels.named(n).id for n in names), *(o.id for o in labels.live)])
    return _change(scope, "Reordered the labels", {i: {"position": p} for p, i in enumerate(order)})


def merge_labels(scope: Scope, name: str, into: str) -> Done:
    labels = load_labels(scope)
    label, kept = labels.named(name), labels.named(into)
    if label == kept:
        raise FewlabelError(f"The label {label.name!r} cannot be merged with itself.")
    changes = {label.id: _RETIRED | {"merged_into": kept.id}}
    return _change(scope, f"Merged {label.name} into {kept.name}", changes)


def delete_label(scope: Scope, name: str) -> Done:
    """Texts that had only this label are free to be asked again."""
    label = load_labels(scope).named(name)
    return _change(scope, f"Deleted the label {label.name}", {label.id: _RETIRED})


def split_label(scope: Scope, name: str, into: Sequence[str]) -> Done:
    """Replace a label with several, and ask its texts again. One of them may keep its name."""
    label = load_labels(scope).named(name)
    if len({label_key(part) for part in into}) < 2:
        raise FewlabelError("Name at least two labels to split it into.")
    text_ids = [text_id for text_id, leads in _votes_for(scope, label.id) if leads]
    before = apply_changes(scope, {label.id: _RETIRED})
    added = insert_labels(scope, [LabelSpec(part) for part in into])
    scope.revise(finish_requested=False)
    if heir := added.get(label_key(label.name)):
        place = {field: getattr(label, field) for field in ("key", "colour", "position")}
        apply_changes(scope, _key_swap(load_labels(scope), heir, label.key) | {heir: place})
    summary = f"Split {label.name} into {', '.join(part.strip() for part in into)}"
    # Undoing gives the old label to the texts that were answered with the new ones.
    rejoined = dict.fromkeys(added.values(), _RETIRED | {"merged_into": label.id})
    action = _log(scope, summary, {**before, **rejoined})
    verdicts.append(scope, action, Mark.REOPENED, dict.fromkeys(text_ids))
    if text_ids:
        summary += f"; {counted(len(text_ids), 'text')} will be asked again, outside the budget"
    return Done(action, summary)


def log_added(scope: Scope, label_ids: Sequence[int], summary: str) -> None:
    """For labels that came in with a file."""
    _log(scope, summary, dict.fromkeys(label_ids, _RETIRED))


def apply_changes(scope: Scope, changes: Changes) -> Changes:
    """Change label rows and the verdicts that depend on them. Returns the values they had."""
    old = load_labels(scope)
    for label_id, values in changes.items():
        scope.db.execute(update(tables.labels).where(tables.labels.c.id == label_id), dict(values))
    scope.revise()
    new = load_labels(scope)
    for label in new.live:
        if new.find(label.name) != label:
            raise ConflictError(f"That would make two labels called {label.name!r}.")
    keys = [label.key for label in new.live if label.key]
    for label in new.live:
        if label.id in changes and keys.count(label.key or "") > 1:  # given away since
            apply_changes(scope, {label.id: {"key": None}})
    moved = {i for i, successor in old.successors.items() if new.successors[i] != successor}
    if moved:
        verdicts.settle(scope, _texts_with(scope, moved))
    return {i: {f: getattr(old.by_id[i], f) for f in values} for i, values in changes.items()}


def when_added(scope: Scope) -> dict[int | None, int]:
    """The action that added each label but the first import's. None is "none of these"."""
    log = tables.actions.c
    changes = select(log.id, log.before).where(
        log.project_id == scope.project.id, log.before.is_not(None), ~log.undone
    )
    added: dict[int | None, int] = {}
    for action, before in scope.db.execute(changes.order_by(log.id)).all():
        for label_id, undo in before.get("labels", ()):
            if undo.get("state") == LabelState.RETIRED:
                added[label_id] = action
        if before.get("settings", {}).get("offer_none") is False:
            added[None] = action
    return added


def is_in_use(scope: Scope, label_id: int) -> bool:
    return any(_votes_for(scope, label_id))


def _votes_for(scope: Scope, label_id: int) -> Iterator[tuple[int, bool]]:
    """Each text, even an excluded one, with a vote for the label, and whether that wins or ties."""
    leading_here = {i for i, now in load_labels(scope).successors.items() if now == label_id}
    for ids in batches(_texts_with(scope, leading_here), verdicts.IDS_AT_ONCE):
        for text_id, history in verdicts.histories_of(scope, ids).items():
            votes = Counter(vote.labels or () for vote in standing_votes(history))
            if counts := [count for labels, count in votes.items() if label_id in labels]:
                yield text_id, max(counts) == max(votes.values())


def _key_swap(labels: Labels, label_id: int, key: str | None) -> dict[int, dict[str, Any]]:
    """Whichever label has the key gets this one's."""
    given_up = labels.by_id[label_id].key
    return {other.id: {"key": given_up} for other in labels.live if key and other.key == key}


def _change(scope: Scope, summary: str, changes: Changes, added: Sequence[int] = ()) -> Done:
    undo = {**apply_changes(scope, changes), **dict.fromkeys(added, _RETIRED)}
    return Done(_log(scope, summary, undo), summary)


def _log(scope: Scope, summary: str, undo: Changes) -> int:
    return log_action(scope, summary, before={"labels": [[i, v] for i, v in undo.items()]})


def _texts_with(scope: Scope, label_ids: set[int]) -> list[int]:
    table = tables.answers
    mine = scope.project.owns(table.c.text_id)
    stored = scope.db.scalars(select(table.c.labels).where(mine).distinct())
    touched = [packed for packed in stored if label_ids.intersection(unpack(packed) or ())]
    found: set[int] = set()
    for sets in batches(touched, MOST_PARAMETERS):
        query = select(table.c.text_id).where(mine, table.c.labels.in_(sets))
        found.update(scope.db.scalars(query))
    return sorted(found)
