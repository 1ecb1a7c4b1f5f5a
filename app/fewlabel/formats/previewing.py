"""What an import would do, from the start of the file."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from fewlabel.errors import FewlabelError
from fewlabel.formats import columns
from fewlabel.formats.interpreting import Interpreter
from fewlabel.formats.opening import open_table
from fewlabel.formats.records import NO_CHOICES, Choices
from fewlabel.formats.table import Row, Rows, Table
from fewlabel.formats.values import as_text
from fewlabel.formats.votes import Ballot

SHOWN_ROWS = 8
SHOWN_CHARS = 300
COUNTED_ROWS = 20_000
COUNTED_CHARS = 20_000_000


@dataclass
class Preview:
    format: str = ""
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    row_count: int = 0
    complete: bool = False  # whether the counts cover the whole file
    text_columns: list[str] = field(default_factory=list)
    label_column: str | None = None
    suggested_label_column: str | None = None
    labels: dict[str, int] = field(default_factory=dict)
    labelled_rows: int = 0
    multi_label: bool = False
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # why an import with the choices shown would fail


def preview(path: Path, choices: Choices = NO_CHOICES) -> Preview:
    """Describe a file. Whatever is wrong with it or with the choices is in `problem`."""
    result = Preview(multi_label=choices.multi_label)
    try:
        with open_table(Path(path), choices) as table:
            try:
                _describe(table, choices, result)
            finally:
                result.notes = table.notes.sentences()
    except FewlabelError as error:
        result.problem = str(error)
    return result


def _describe(table: Table, choices: Choices, result: Preview) -> None:
    result.format, result.sheets, result.sheet = table.format, table.sheets, table.sheet
    head = table.head()
    paths = result.columns = columns.field_paths(table.columns, head)
    result.rows = [[_shown(row, path) for path in paths] for row in head[:SHOWN_ROWS]]
    result.row_count = len(head)
    usual = columns.usual_label_name(paths, multi_label=choices.multi_label)
    result.label_column = columns.find(choices.label or table.label or usual, paths)
    if choices.label == "":
        result.label_column = None
    text = [columns.find(name, paths) for name in choices.text or [table.text or "text"]]
    result.text_columns = [name for name in text if name]
    free = [path for path in paths if path != result.label_column]
    if not result.text_columns and free:
        result.text_columns = [columns.rank_text_columns(free, head)[0][1]]
        if not choices.text:
            table.text = result.text_columns[0]
    if result.label_column is None:
        others = [path for path in paths if path not in result.text_columns]
        result.suggested_label_column = columns.suggest_label_column(others, head)
    _count(table, choices, result)


def _count(table: Table, choices: Choices, result: Preview) -> None:
    def bounded(rows: Rows) -> Rows:
        size = 0
        for numbered in islice(rows, COUNTED_ROWS):
            size += sum(len(value) for value in numbered[1].values() if type(value) is str)
            yield numbered
            if size > COUNTED_CHARS:
                break
        result.complete = next(rows, None) is None

    interpreter = Interpreter(table, choices)
    table.rows = bounded(table.rows)
    counts: Counter[str] = Counter()
    result.row_count = 0
    for record in interpreter.records():
        result.row_count += 1
        result.labelled_rows += record.labels is not None
        for label in record.labels or ():
            counts[label] += 1
    result.labels = {spec.name: counts[spec.name] for spec in interpreter.book.specs.values()}
    result.label_column, result.multi_label = interpreter.roles.label, interpreter.multi_label
    if result.label_column and result.label_column not in result.columns:
        result.columns.append(result.label_column)
        result.rows = [[*row, ""] for row in result.rows]
    if result.complete:
        interpreter.check_whole()
    else:
        interpreter.check_labels()


def _joined(value: Any) -> str:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return " | ".join(value)
    return as_text(value)


def _shown(row: Row, path: str) -> str:
    value = columns.value_at(row, path)
    if isinstance(value, Ballot):
        text = "; ".join(_joined(answer) for _, answer in value)
    else:
        text = _joined(value)
    return text if len(text) <= SHOWN_CHARS else text[:SHOWN_CHARS] + "…"
