"""From a table's rows to records."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import orjson

from fewlabel.errors import FewlabelError, TooLargeError
from fewlabel.formats import limits
from fewlabel.formats.columns import is_id_name, is_label_name, no_such_column, text_at, value_at
from fewlabel.formats.labels import SEPARATOR, LabelBook, label_key
from fewlabel.formats.layout import CONFIDENCE, LABEL, SOURCE, SOURCES, VOTES
from fewlabel.formats.records import Choices, Record, Vote
from fewlabel.formats.roles import assign_roles
from fewlabel.formats.table import Row, Table, listed, quote
from fewlabel.formats.values import as_text
from fewlabel.formats.votes import Ballot, Sourced, merge_votes, voted
from fewlabel.terms import Source


class Interpreter:
    """Turns a table's rows into records, and checks them."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.table = table
        self.choices = choices
        self.roles = assign_roles(table, choices)
        declared = table.labels if self.roles.label == table.label else []
        try:
            self.book = LabelBook(declared, split=choices.multi_label or bool(self.roles.own))
        except FewlabelError as error:
            raise type(error)(f"Among the labels that the file declares, {error}.") from None
        self._keys = dict.fromkeys(table.columns)
        self._label_keys = [self.roles.label] if self.roles.label else []
        self._unmet = {*self.roles.text, *(self._label_keys if choices.label else [])}
        self._ids: set[str] = set()
        self._labelled = 0
        self._has_text = False

    @property
    def columns(self) -> list[str]:
        taken = [*filter(self._is_replaced, self._label_keys), *self.roles.own.values()]
        return [key for key in self._keys if key not in taken]

    def _is_replaced(self, label_column: str) -> bool:
        """By the export's `label`. A column that the user named otherwise comes back as it came."""
        return label_key(label_column) == LABEL or label_column == self.table.label

    @property
    def multi_label(self) -> bool:
        declared = self.table.multi_label and self.roles.label == self.table.label
        return self.choices.multi_label or declared or self.book.saw_several

    def records(self) -> Iterator[Record]:
        records = self.row_records()
        return self._merged(records) if self.roles.merge else records

    def _merged(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in merge_votes(records, self.roles, self.table.unite):
            self.book.saw_several |= any(len(vote.labels) > 1 for vote in record.votes)
            yield _named_votes_only(record)

    def row_records(self) -> Iterator[Record]:
        """A record for each row, before several people's rows are merged."""
        roles, read_labels, human = self.roles, self.book.read, Source.HUMAN
        label_keys, known = self._label_keys, self._keys.keys()
        text_key = roles.text[0] if len(roles.text) == 1 else ""
        replaced = cache(self._is_replaced)
        plain = not roles.own and not roles.person
        for count, (number, row) in enumerate(self.table.rows, 1):
            if not row.keys() <= known:
                self._meet(row)
            text = row.get(text_key) if text_key else None
            if type(text) is not str:
                text = text_at(row, roles.text)
            if len(text) > limits.MAX_TEXT_CHARS or count > limits.MAX_ROWS:
                limits.check_rows(count)
                raise TooLargeError(
                    f"The text on {self.table.place(number)} is over the limit of "
                    f"{limits.MAX_TEXT_CHARS:,} characters."
                )
            if not self._has_text:
                self._has_text = bool(text.strip())
            if self._unmet:
                self._unmet = {
                    path for path in self._unmet if path not in row and value_at(row, path) is None
                }
            if roles.id and not roles.merge:
                self._check_id(as_text(value_at(row, roles.id)).strip(), number)
            cell = None
            for key in label_keys:
                if key in row:
                    found = row.pop(key) if replaced(key) else row[key]
                else:
                    found = value_at(row, key) if "." in key else None
                cell = found if cell is None else cell
            try:
                if plain and not isinstance(cell, Ballot):
                    labels = read_labels(cell)
                    record = Record(text, row, labels, None if labels is None else human)
                else:
                    record = self._attributed(text, row, cell)
            except FewlabelError as error:
                raise type(error)(
                    f"In the label column {quote(roles.label or '')} at "
                    f"{self.table.place(number)}, {error}."
                ) from None
            self._labelled += record.labels is not None
            yield record

    def _meet(self, row: Row) -> None:
        """Take in keys that no earlier row had. One of them may be the label's."""
        wanted = label_key(self.roles.label or ("label" if self.choices.label is None else "\0"))
        for key in row:
            if key not in self._keys:
                self._keys[key] = None
                if label_key(key) == wanted and not any(name in row for name in self._label_keys):
                    self._label_keys.append(key)
                    self.roles.label = self.roles.label or key
        limits.check_columns(len(self._keys))

    def _check_id(self, id: str, number: int) -> None:
        if id in self._ids:
            raise FewlabelError(
                f"The id {quote(id)} repeats on {self.table.place(number)}; "
                f"each row needs its own value in the column {quote(self.roles.id or '')}."
            )
        if id:
            self._ids.add(id)

    def _attributed(self, text: str, row: Row, cell: Any) -> Record:
        """The record of a row that says who or what gave its labels."""
        if isinstance(cell, Sourced):
            given = self.book.read(cell[0][1]) or ()
            return Record(text, row, given, cell.source, _confidence(cell.confidence))
        if isinstance(cell, Ballot):
            record = voted(text, row, self._votes(cell))
            return record if self.roles.merge else _named_votes_only(record)
        if self.roles.person:
            person = as_text(value_at(row, self.roles.person)).strip()
            return voted(text, row, self._votes([(person, cell)]))
        labels = self.book.read([cell] if type(cell) is str and not self.table.flat else cell)
        own = self.roles.own
        word, confidence = row.pop(own[SOURCE], None), row.pop(own[CONFIDENCE], None)
        votes = self._own_votes(row.pop(own[VOTES], None)) if VOTES in own else ()
        word = as_text(word).strip().lower()
        if not word:  # a label without a source was typed into the export by a person
            return Record(text, row, labels, None if labels is None else Source.HUMAN, None, votes)
        if word not in SOURCES:
            raise FewlabelError(f"the {SOURCE} {quote(word)} is not one of {listed(SOURCES)}")
        return Record(text, row, labels or (), SOURCES[word], _confidence(confidence), votes)

    def _votes(self, answers: list[tuple[str, Any]]) -> tuple[Vote, ...]:
        read = ((person, self.book.read(cell)) for person, cell in answers)
        return tuple(Vote(person, labels) for person, labels in read if labels is not None)

    def _own_votes(self, cell: Any) -> tuple[Vote, ...]:
        try:
            votes = orjson.loads(cell) if cell and isinstance(cell, str) else cell or []
            return self._votes([(as_text(vote["person"]), tuple(vote["labels"])) for vote in votes])
        except (ValueError, TypeError, KeyError):
            raise FewlabelError("the votes are not as Fewlabel wrote them") from None

    def check_whole(self) -> None:
        """Faults that only show once every row has been read."""
        if self.roles.id and not self.roles.merge and not self._ids and not self.table.columns:
            self._unmet.add(self.roles.id)
        if missing := sorted(self._unmet - self._keys.keys()):
            raise no_such_column(missing[0], self._keys)
        if not self._has_text:
            raise FewlabelError(f"The column {listed(self.roles.text)} has no text in any row.")
        if self.roles.label:
            self.check_labels()

    def check_labels(self) -> None:
        column, specs = self.roles.label or "", self.book.specs
        if self.table.labels and column == self.table.label:
            return
        if self._labelled > 1 and len(specs) >= 0.9 * self._labelled and not self.multi_label:
            coded = len(specs) >= 20 and all(any(map(str.isdigit, key)) for key in specs)
            if not is_label_name(column) and (is_id_name(column) or coded or len(specs) >= 200):
                raise FewlabelError(
                    f"The values in {quote(column)} hardly ever repeat, so it looks like an id "
                    "and not a label; choose another label column, or none."
                )
        if self.book.split:
            return
        for spec in specs.values():
            parts = spec.name.split(SEPARATOR)
            if len(parts) > 1 and any(label_key(part) in specs for part in parts):
                raise FewlabelError(
                    f"{quote(spec.name)} in the column {quote(column)} looks like several labels; "
                    "import the file as multi-label, or rename that label."
                )


def _named_votes_only(record: Record) -> Record:
    """Answers that nobody signed decide the label, but are nobody's votes."""
    return record if any(vote.person for vote in record.votes) else record._replace(votes=())


def _confidence(cell: Any) -> float | None:
    if cell is None or cell == "":
        return None
    try:
        value = cell if type(cell) is float else float(as_text(cell).replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise FewlabelError(f"the {CONFIDENCE} {quote(as_text(cell))} is not a number from 0 to 1")
    return value
