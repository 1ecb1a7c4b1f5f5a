"""Importing a file, all or nothing.

Texts and rows are written in short transactions beyond the project's counts, where nothing
looks. One last transaction raises the counts.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import insert

from fewlabel.errors import ConflictError, FewlabelError, StorageError, TooLargeError
from fewlabel.formats import Choices, Reading, Record, read_records
from fewlabel.formats.limits import check_bytes
from fewlabel.phrases import counted
from fewlabel.projects import managing, reshaping, tables
from fewlabel.projects.columns import row_texts
from fewlabel.projects.imported_labels import ImportedLabels, answers_stand
from fewlabel.projects.labels import load_labels
from fewlabel.projects.scope import Handle, Project, Scope
from fewlabel.projects.store import Store, insert_rows
from fewlabel.projects.tables import FIRST_PERSON, ID_SPAN
from fewlabel.projects.texts import every_body, imports_of
from fewlabel.settings import Settings
from fewlabel.terms import LabelSpec

ROWS_PER_TRANSACTION = 5000
BYTES_PER_TRANSACTION = 2_000_000
EXTRA_BUDGET = 100
ANSWERS_A_LABEL_NEEDS = 10


@dataclass
class ImportReport:
    project: str
    file_name: str
    rows: int = 0
    texts: int = 0  # distinct, and new to the project
    empty_rows: int = 0
    labelled_texts: int = 0
    labels: list[str] = field(default_factory=list)
    conflicting_texts: int = 0
    already_imported: bool = False
    summary: str = ""
    notes: list[str] = field(default_factory=list)

    def describe(self) -> str:
        if self.already_imported:
            gained = f"; {counted(self.labelled_texts, 'text')} got a label" * bool(
                self.labelled_texts
            )
            return f"{self.file_name} was already imported, so no rows were added{gained}."
        parts = [counted(self.texts, "new distinct text")]
        if self.empty_rows:
            parts.append(f"{counted(self.empty_rows, 'row')} with empty text")
        if self.labelled_texts:
            parts.append(f"{self.labelled_texts:,} already labelled")
        parts.append(counted(len(self.labels), "label") if self.labels else "no labels yet")
        return f"Imported {counted(self.rows, 'row')} into {self.project}: {', '.join(parts)}."


def import_file(
    store: Store,
    name: str,
    path: Path,
    *,
    choices: Choices,
    labels: Sequence[LabelSpec] = (),
    settings: Mapping[str, Any],
    person: int = FIRST_PERSON,
    must_be_new: bool = False,
) -> ImportReport:
    """Create the project or add to it. A setting that is None keeps its value."""
    first_settings = Settings().changed(**settings)
    with store.exclusive("import"):
        managing.sweep(store)
        project_id = managing.find_project(store, name)
        if project_id and must_be_new:
            raise ConflictError(f"There is already a project called {name!r}.")
        project_id = project_id or managing.create_hidden(store, name, first_settings, person)
        try:
            return _import(Handle(store, project_id, person), path, choices, labels, settings)
        except BaseException:
            with suppress(StorageError):  # the next import sweeps too
                managing.sweep(store)
            raise


def _import(
    handle: Handle,
    path: Path,
    choices: Choices,
    labels: Sequence[LabelSpec],
    settings: Mapping[str, Any],
) -> ImportReport:
    with handle.read() as scope:
        project = scope.project
        numbers = {_identity(body.decode()): i - project.first_id for i, body in every_body(scope)}
        # An import whose texts were all erased can be made afresh.
        kept = (i for i in imports_of(scope) if not project.erased or len(row_texts(scope, i)))
        earlier = {found.digest for found in kept}
    several = choices.multi_label or project.settings.changed(**settings).multi_label
    reading = read_records(path, replace(choices, multi_label=several))
    records = iter(reading)
    first = next(records)  # settles which columns hold the text
    digest = _digest(path, [reading.sheet, reading.text_columns])
    known_rows = any(other.startswith(digest) for other in earlier)
    report = ImportReport(project.name, _printable(path.name), already_imported=known_rows)
    given = ImportedLabels(handle, project)
    writer = _RowWriter(handle.store, project, reading, numbers, report)
    for record in chain([first], records):
        number = writer.find(record) if report.already_imported else writer.add(record)
        if number is not None and (record.source or record.votes):
            given.add(number, record)
    writer.flush()
    digest += f" {_printable(reading.label_column or '')}"
    with handle.read() as scope:
        standing = answers_stand(scope, digest)
    if known_rows and (digest in earlier if standing is None else standing):
        given = ImportedLabels(handle, project)  # its labels may have been renamed or deleted since
    elif reading.multi_label and not several and project.text_count:
        raise FewlabelError(
            "This file gives some texts several labels, and the project takes one; "
            "import it as multi-label to allow that."
        )
    else:
        labels, several = [*labels, *reading.labels], reading.multi_label

    given.stage(labels, digest)
    with handle.write() as scope:
        if not report.already_imported:
            _reveal_rows(scope, reading, report, digest)
        managing.apply_settings(scope, {**settings, "multi_label": several or None})
        report.labelled_texts, report.conflicting_texts = given.reveal(scope, report.file_name)
        reshaping.add_labels(scope, labels)
        report.labels = [label.name for label in load_labels(scope).live]
        report.notes = [*reading.notes, *given.notes]
        if report.texts and project.text_count:
            report.notes += _reopen(scope, report.texts, keep_budget=bool(settings.get("budget")))
        report.notes += budget_advice(
            scope.project.settings.budget, len(report.labels), report.labelled_texts
        )
        managing.rename(scope, scope.project.name)
    given.keep_model_labels()
    report.summary = report.describe()
    return report


def budget_advice(budget: int, labels: int, labelled: int) -> list[str]:
    if budget + labelled >= ANSWERS_A_LABEL_NEEDS * labels:
        return []
    return [
        f"A budget of {budget:,} is small for {counted(labels, 'label')}: allow about "
        f"{ANSWERS_A_LABEL_NEEDS} answers a label, or expect fewer auto-labels."
    ]


class _RowWriter:
    def __init__(
        self,
        store: Store,
        project: Project,
        reading: Reading,
        numbers: dict[bytes, int],
        report: ImportReport,
    ) -> None:
        self.store, self.numbers, self.report = store, numbers, report
        self.first_id = project.first_id
        self.first_text, self.first_row = project.text_count, project.row_count
        self.text_column = reading.text_columns[0] if len(reading.text_columns) == 1 else ""
        self.texts: list[tuple] = []
        self.rows: list[tuple] = []
        self.size = 0

    def find(self, record: Record) -> int | None:
        return self.numbers.get(_identity(record.text)) if record.text.strip() else None

    def add(self, record: Record) -> int | None:
        """Returns the number of the row's text, or None if it is blank."""
        report, text, cells = self.report, record.text, record.values
        number = text_id = None
        if text.strip():
            unused = self.first_text + report.texts
            number = self.numbers.setdefault(_identity(text), unused)
            text_id = self.first_id + number
            if number == unused:
                self.texts.append((text_id, text.encode()))
                report.texts += 1
                if cells.get(self.text_column) == text:
                    cells = cells | {self.text_column: None}
        else:
            report.empty_rows += 1
        packed = orjson.dumps(cells)
        self.rows.append((self.first_id + self.first_row + report.rows, text_id, packed))
        report.rows += 1
        self.size += len(text) + len(packed)
        if len(self.rows) >= ROWS_PER_TRANSACTION or self.size >= BYTES_PER_TRANSACTION:
            self.flush()
        return number

    def flush(self) -> None:
        if self.first_row + self.report.rows >= ID_SPAN:
            raise TooLargeError(f"A project can hold fewer than {ID_SPAN:,} rows.")
        with self.store.write() as db:
            insert_rows(db, tables.texts, self.texts)
            insert_rows(db, tables.rows, self.rows)
        self.texts, self.rows, self.size = [], [], 0


def _reveal_rows(scope: Scope, reading: Reading, report: ImportReport, digest: str) -> None:
    project = scope.project
    scope.db.execute(
        insert(tables.imports).values(
            project_id=project.id,
            file_name=report.file_name,
            digest=digest,
            first_text=project.text_count,
            new_texts=report.texts,
            first_row=project.row_count,
            row_count=report.rows,
            empty_rows=report.empty_rows,
            column_names=reading.columns,
            text_columns=reading.text_columns,
            created_at=time.time(),
        )
    )
    scope.revise(
        text_count=project.text_count + report.texts, row_count=project.row_count + report.rows
    )


def _reopen(scope: Scope, new_texts: int, *, keep_budget: bool) -> list[str]:
    """New texts may be in another language, and need checks of their own."""
    project = scope.project
    scope.update(finish_requested=False, encoder_state=managing.encoder_state_for(project.settings))
    budget = project.asked + min(EXTRA_BUDGET, project.settings.budget, new_texts)
    if keep_budget or budget <= project.settings.budget:
        return []
    managing.apply_settings(scope, {"budget": budget})
    return [f"The budget is now {budget:,}, so that the new texts get checks of their own."]


def _identity(text: str) -> bytes:
    """Texts that differ only in the space around them are one text."""
    return hashlib.blake2b(text.strip().encode(), digest_size=16).digest()


def _digest(path: Path, choices: object) -> str:
    digest = hashlib.sha256(orjson.dumps(choices))
    files = sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]
    for file in files:
        check_bytes(file.stat().st_size, file.name)
        digest.update(_printable(str(file.relative_to(path))).encode())
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _printable(file_name: str) -> str:
    return "".join(c if c.isprintable() else "\ufffd" for c in file_name)
