"""From a file to records."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fewlabel.formats import limits
from fewlabel.formats.columns import field_paths, suggest_label_column
from fewlabel.formats.interpreting import Interpreter
from fewlabel.formats.opening import open_table
from fewlabel.formats.records import NO_CHOICES, Choices, Record
from fewlabel.formats.table import Table, quote
from fewlabel.terms import LabelSpec


class Reading:
    """The records of a file, streamed.

    The attributes are set by the first record and complete after the last. A fault can be raised
    at any point up to the end, so keep nothing until the iteration has finished.
    """

    def __init__(self, path: Path, choices: Choices) -> None:
        self.path = path
        self.choices = choices
        self.format = ""
        self.sheet: str | None = None
        self.columns: list[str] = []
        self.text_columns: list[str] = []
        self.label_column: str | None = None
        self.labels: list[LabelSpec] = []
        self.multi_label = choices.multi_label
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[Record]:
        with open_table(self.path, self.choices) as table:
            interpreter = Interpreter(table, self.choices)
            self._describe(interpreter)
            if self.choices.label is None and self.label_column is None:
                self._point_out_labels(table)
            if table.most_rows() > limits.MAX_ROWS:
                self._count_rows()
            yield from interpreter.records()
            interpreter.check_whole()
            self._describe(interpreter)

    def _point_out_labels(self, table: Table) -> None:
        head = table.head()
        others = [
            path for path in field_paths(table.columns, head) if path not in self.text_columns
        ]
        if column := suggest_label_column(others, head):
            table.notes.add(
                f"The column {quote(column)} may hold labels; choose it as the label to use them."
            )

    def _count_rows(self) -> None:
        """Refuse too many rows before the caller has stored millions of them."""
        with open_table(self.path, self.choices) as table:
            limits.check_rows(sum(1 for _ in islice(table.rows, limits.MAX_ROWS + 1)))

    def _describe(self, interpreter: Interpreter) -> None:
        self.format, self.sheet = interpreter.table.format, interpreter.table.sheet
        self.columns = interpreter.columns
        self.text_columns = interpreter.roles.text
        self.label_column = interpreter.roles.label
        self.labels = list(interpreter.book.specs.values())
        self.multi_label = interpreter.multi_label
        self.notes = interpreter.table.notes.sentences()


def read_records(path: Path, choices: Choices = NO_CHOICES) -> Reading:
    """Read a file or folder. Nothing is opened until the result is iterated."""
    return Reading(Path(path), choices)
