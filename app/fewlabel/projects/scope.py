"""A project, and the transaction in which someone looks at it or changes it."""

import time
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, RowMapping, bindparam, select, update

from fewlabel.errors import FewlabelError, NotFoundError
from fewlabel.projects.store import Store
from fewlabel.projects.tables import FIRST_PERSON, ID_SPAN, projects
from fewlabel.settings import Settings

T = TypeVar("T")


class EncoderState(StrEnum):
    WANTED = "wanted"
    DOWNLOADING = "downloading"
    READY = "ready"
    NONE = "none"
    FAILED = "failed"


@dataclass
class Project:
    """A row of tables.projects."""

    id: int
    uid: str
    name: str
    name_key: str | None
    settings: Settings
    archived: bool
    finish_requested: bool
    text_count: int
    row_count: int
    erased: int
    decided: int
    asked: int
    revision: int
    changes: int
    changed_at: float
    round_id: int | None
    encoder_state: str
    encoder: str | None
    encoder_message: str | None
    downloaded_share: float
    fingerprint: str | None
    dimensions: int
    encoded: int
    indexed: int
    failure: str | None
    retry_at: float

    @classmethod
    def from_row(cls, row: RowMapping) -> "Project":
        return cls(**{**row, "settings": Settings(**row["settings"])})

    @property
    def first_id(self) -> int:
        return self.id * ID_SPAN

    @property
    def fully_encoded(self) -> bool:
        if self.encoder_state == EncoderState.READY:
            return self.encoded >= self.text_count
        return self.encoder_state in (EncoderState.NONE, EncoderState.FAILED)

    def owns(self, text_id: ColumnElement[int]) -> ColumnElement[bool]:
        return text_id.between(self.first_id, self.first_id + self.text_count - 1)

    def number_of(self, text_id: int) -> int:
        if not 0 <= text_id - self.first_id < self.text_count:
            raise NotFoundError(f"There is no text {text_id} in the project {self.name!r}.")
        return text_id - self.first_id


@dataclass
class Scope:
    store: Store
    db: Connection
    project: Project
    person: int
    _built: dict[Hashable, tuple[Hashable, Any]] = field(default_factory=dict)

    def update(self, **values: Any) -> None:
        vars(self.project).update(values)
        if "settings" in values:
            values["settings"] = values["settings"].model_dump(mode="json")
        self.db.execute(_UPDATE, {"project": self.project.id, **values})

    def revise(self, **values: Any) -> None:
        """Update the project in a way that calls for a new round."""
        self.update(
            revision=self.project.revision + 1, changed_at=time.time(), retry_at=0, **values
        )

    def cached(self, name: Hashable, version: Hashable, build: Callable[[], T]) -> T:
        """Build something once per version of the project. Callers must not change it."""
        key = (self.project.uid, name)
        if key in self._built and self._built[key][0] == version:
            return self._built[key][1]
        if (value := self.store.recall(key, version)) is None:
            value = build()
            self._built[key] = (version, value)
        return value


@dataclass(frozen=True)
class Handle:
    """A way to a project for one person. It holds no connection."""

    store: Store
    project: str | int  # a name, or an id, which also finds a hidden project
    person: int = FIRST_PERSON

    @contextmanager
    def read(self) -> Iterator[Scope]:
        with self.store.read() as db:
            yield (scope := self._open(db, lock=False))
        self._share(scope)

    @contextmanager
    def write(self) -> Iterator[Scope]:
        """Writers to one project take turns."""
        with self.store.write() as db:
            yield (scope := self._open(db, lock=True))
        self._share(scope)

    def _open(self, db: Connection, *, lock: bool) -> Scope:
        by_name = isinstance(self.project, str)
        key = name_key(self.project) if isinstance(self.project, str) else self.project
        row = db.execute(_FIND[by_name, lock], {"key": key}).mappings().first()
        if row is None:
            raise no_such_project(self.project)
        return Scope(self.store, db, Project.from_row(row), self.person)

    def _share(self, scope: Scope) -> None:
        # Only after the commit: a version that was rolled back will be used again.
        for key, (version, value) in scope._built.items():
            self.store.remember(key, version, value)


def no_such_project(name: str | int) -> NotFoundError:
    return NotFoundError(f"There is no project called {name!r}.")


def name_key(name: str) -> str:
    """Names that differ only in letter case or stray spaces are one name."""
    printable = "".join(c if c.isprintable() or c.isspace() else "\ufffd" for c in name)
    return unicodedata.normalize("NFKC", " ".join(printable.split())).casefold()


def checked_line(value: str, what: str, longest: int) -> str:
    """A name as typed, without stray spaces."""
    value = " ".join(checked_text(value, what, longest).split())
    if not value:
        raise FewlabelError(f"The {what} is empty.")
    return value


def checked_text(value: str, what: str, longest: int) -> str:
    if len(value) > longest:
        raise FewlabelError(f"The {what} is longer than {longest:,} characters.")
    if any(unicodedata.category(c) in ("Cc", "Cs") and not c.isspace() for c in value):
        raise FewlabelError(f"The {what} holds a control character.")
    return value.strip()


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


_UPDATE = update(projects).where(projects.c.id == bindparam("project"))
_FIND = {
    (by_name, lock): query.with_for_update(key_share=True) if lock else query
    for by_name, column in ((True, projects.c.name_key), (False, projects.c.id))
    for query in [select(projects).where(column == bindparam("key"))]
    for lock in (True, False)
}
