"""A project's labels. Answers name them by id, and an old id leads to the label it became."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from sqlalchemy import insert, select

from fewlabel.errors import FewlabelError, TooLargeError
from fewlabel.formats import label_key
from fewlabel.formats.limits import MAX_LABELS
from fewlabel.predictions import LabelSet
from fewlabel.projects.actions import new_id
from fewlabel.projects.scope import Scope, checked_line, checked_text
from fewlabel.projects.tables import labels
from fewlabel.terms import NONE_OF_THESE, LabelSpec

COLOURS = 12
DIGIT_KEYS = "123456789"


class LabelState(StrEnum):
    LIVE = "live"
    PENDING = "pending"  # made by an import that has not finished
    RETIRED = "retired"


@dataclass(frozen=True)
class Label:
    id: int
    name: str
    description: str
    keywords: list[str]
    colour: int
    key: str | None
    position: int
    state: str
    merged_into: int | None

    @property
    def spec(self) -> LabelSpec:
        return LabelSpec(self.name, self.description, tuple(self.keywords))


class Labels:
    def __init__(self, every: Iterable[Label]) -> None:
        self.by_id = {label.id: label for label in every}
        self.live = [label for label in self.by_id.values() if label.state == LabelState.LIVE]
        self._by_name = {label_key(label.name): label for label in self.live}

    @cached_property
    def successors(self) -> dict[int, int | None]:
        """Each id's live label: itself, what it was merged into, or None once deleted."""

        def follow(label: Label) -> int | None:
            while label.merged_into is not None:
                label = self.by_id[label.merged_into]
            return label.id if label.state == LabelState.LIVE else None

        return {label.id: follow(label) for label in self.by_id.values()}

    def current(self, label_set: LabelSet | None) -> LabelSet | None:
        """What a stored set means today. It is None once all its labels are deleted."""
        if not label_set:
            return label_set
        live = {self.successors.get(label_id) for label_id in label_set}
        return tuple(sorted(label_id for label_id in live if label_id is not None)) or None

    def find(self, name: str) -> Label | None:
        return self._by_name.get(label_key(name))

    def named(self, name: str) -> Label:
        if label := self.find(name):
            return label
        names = [label.name for label in self.live]
        known = ", ".join(names[:12]) + (" and more" if len(names) > 12 else "")
        hint = f"the labels are {known}" if names else "the project has no labels yet"
        raise FewlabelError(f"There is no label called {name[:100]!r}; {hint}.")

    def id_named(self, name: str) -> int | None:
        """None for "none of these"."""
        return (
            None
            if label_key(name) == NONE_OF_THESE and not self.find(name)
            else self.named(name).id
        )

    def of(self, label_set: LabelSet) -> list[Label]:
        return sorted((self.by_id[i] for i in label_set), key=lambda label: label.position)

    def names(self, label_set: LabelSet) -> list[str]:
        return [label.name for label in self.of(label_set)]

    def describe(self, label_set: LabelSet) -> str:
        return ", ".join(self.names(label_set)) or NONE_OF_THESE


def load_labels(scope: Scope) -> Labels:
    return scope.cached("labels", scope.project.revision, lambda: read_labels(scope))


def read_labels(scope: Scope) -> Labels:
    found = scope.db.execute(
        select(*(column for column in labels.c if column.name != "project_id"))
        .where(labels.c.project_id == scope.project.id)
        .order_by(labels.c.position, labels.c.id)
    )
    return Labels(Label(*row) for row in found)


def label_set_named(scope: Scope, names: Sequence[str]) -> LabelSet:
    known = load_labels(scope)
    chosen = tuple(sorted({known.named(name).id for name in names}))
    if len(chosen) > 1 and not scope.project.settings.multi_label:
        raise FewlabelError(f"This project takes one label a text, not {len(chosen)}.")
    return chosen


def checked_spec(spec: LabelSpec) -> LabelSpec:
    if len(spec.keywords) > 200:
        raise TooLargeError(f"The label {spec.name[:100]!r} has more than 200 keywords.")
    if not label_key(spec.name):
        raise FewlabelError("The label's name is empty.")
    return LabelSpec(
        checked_line(spec.name, "label's name", 200),
        checked_text(spec.description, "label's description", 2000),
        tuple(dict.fromkeys(checked_line(k, "keyword", 200) for k in spec.keywords if k.strip())),
    )


def insert_labels(
    scope: Scope, specs: Iterable[LabelSpec], state: LabelState = LabelState.LIVE
) -> dict[str, int]:
    """Add the labels that the project lacks. Returns their ids by label_key."""
    known = read_labels(scope)
    new: dict[str, LabelSpec] = {}
    for spec in map(checked_spec, specs):
        if not known.find(spec.name):
            new.setdefault(label_key(spec.name), spec)
    total = len(known.live) + len(new)
    if total > MAX_LABELS:
        raise TooLargeError(f"A project can have at most {MAX_LABELS:,} labels.")
    # Past nine labels the digits are better spent on each text's likeliest ones.
    taken = {label.key for label in known.live}
    keys = iter([key for key in DIGIT_KEYS if key not in taken and total <= len(DIGIT_KEYS)])
    first = max((label.position for label in known.by_id.values()), default=-1) + 1
    ids = {}
    for position, (name, spec) in enumerate(new.items(), first):
        values = vars(spec) | {
            "project_id": scope.project.id,
            "colour": position % COLOURS,
            "key": next(keys, None),
            "position": position,
            "state": state,
        }
        ids[name] = new_id(scope.db.execute(insert(labels), values))
    return ids


def pack(label_set: LabelSet | None) -> str | None:
    return None if label_set is None else ",".join(map(str, label_set))


def unpack(packed: str | None) -> LabelSet | None:
    return None if packed is None else tuple(int(part) for part in packed.split(",") if part)
