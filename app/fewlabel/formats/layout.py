"""The columns of our own exports: the user's, then the label, its source and its confidence."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from fewlabel.formats.labels import label_cell, label_key
from fewlabel.formats.records import Dataset, Record
from fewlabel.formats.table import Row, unused_name
from fewlabel.formats.values import as_text
from fewlabel.terms import Source

LABEL, SOURCE, CONFIDENCE, VOTES = "label", "label_source", "confidence", "votes"
SOURCES = {source.value: source for source in Source}
BATCH_ROWS = 5_000
BATCH_CHARS = 8_000_000


def own_columns(columns: Sequence[str], head: Sequence[Row]) -> dict[str, str]:
    """In one of our exports, its names for the columns that describe the label; otherwise none.

    Someone may have tidied the header, and its auto-labels must not then pass for people's.
    """
    source = _spelling(SOURCE, columns)
    if source is None or _spelling(LABEL, columns) is None:
        return {}
    sources = {as_text(row.get(source)).strip().lower() for row in head} - {""}
    if sources.isdisjoint(SOURCES) and (sources or source != SOURCE):
        return {}
    later = columns[columns.index(source) :]  # a column of votes before ours is the user's
    own = {SOURCE: source, CONFIDENCE: _spelling(CONFIDENCE, later) or CONFIDENCE}
    return own | ({VOTES: votes} if (votes := _spelling(VOTES, later)) else {})


def _spelling(name: str, columns: Sequence[str]) -> str | None:
    if name in columns:
        return name
    return next(
        (c for c in columns if re.sub("[ _-]", "", label_key(c)) == name.replace("_", "")), None
    )


def batches(dataset: Dataset) -> Iterator[list[Record]]:
    records = iter(dataset.records)
    batch: list[Record] = []
    size = 0
    while part := list(islice(records, 50)):
        batch += part
        size += sum([len(record.text) for record in part])
        if len(batch) >= BATCH_ROWS or size >= BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Layout:
    """Names the exported columns. `reserved` are further names that a format needs for itself."""

    def __init__(self, dataset: Dataset, reserved: Sequence[str] = ()) -> None:
        self.dataset = dataset
        added = [LABEL, SOURCE, CONFIDENCE, *([VOTES] if dataset.with_votes else [])]
        self.renamed: dict[str, str] = {}
        for name in dataset.columns:
            if name in added or name in reserved:
                self.renamed[name] = unused_name(f"{name}_original", dataset.columns)
        self.names = [self.renamed.get(name, name) for name in dataset.columns] + added

    def own_values(self, record: Record) -> Row:
        if not self.renamed:
            return record.values
        return {self.renamed.get(key, key): value for key, value in record.values.items()}

    def row(self, record: Record) -> Row:
        labels = record.labels
        row = {
            **self.own_values(record),
            LABEL: labels if self.dataset.multi_label else labels[0] if labels else None,
            SOURCE: record.source,
            CONFIDENCE: record.confidence,
        }
        if self.dataset.with_votes:
            row[VOTES] = _votes(record)
        return row

    def text_row(self, record: Record) -> Row:
        """The row for a tool that looks for the text under "text"."""
        row = self.row(record)
        if row.get("text", record.text) != record.text:
            row[unused_name("text_original", self.names)] = row["text"]
        row["text"] = record.text
        return row

    def columns(self) -> Iterator[list[list[Any]]]:
        """Batches of rows, each as one list per name. Labels are tuples or None."""
        words: dict[Source | None, str | None] = {
            None: None,
            **{source: source.value for source in Source},
        }
        for batch in batches(self.dataset):
            rows = [record.values for record in batch]
            columns = [[row.get(name) for row in rows] for name in self.dataset.columns]
            columns.append([record.labels for record in batch])
            columns.append([words[record.source] for record in batch])
            columns.append([record.confidence for record in batch])
            if self.dataset.with_votes:
                columns.append([_votes(record) or None for record in batch])
            yield columns

    def cell_columns(self) -> Iterator[list[list[Any]]]:
        """The same, with each row's labels as one string."""
        at = self.names.index(LABEL)
        cell = lru_cache(10_000)(label_cell)
        for columns in self.columns():
            columns[at] = [cell(labels) if labels else "" for labels in columns[at]]
            yield columns


def _votes(record: Record) -> list[Row]:
    return [{"person": vote.person, "labels": list(vote.labels)} for vote in record.votes]
