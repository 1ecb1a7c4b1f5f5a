"""A file's rows with a saved model's labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabel.formats import Choices, Dataset, Record, read_records
from fewlabel.predictions import as_exported
from fewlabel.projects.scope import batches
from fewlabel.terms import Source

if TYPE_CHECKING:
    from fewlabel.learning.portable import Model

ROWS_AT_ONCE = 2000


def predicted(model: "Model", path: Path, text: Sequence[str] | None) -> Dataset:
    """Its records can be read once."""
    reading = read_records(path, Choices(text=text, label=""))
    for _ in reading:  # finds every column, and any fault, before a row is written
        pass
    records = _guessed(model, iter(reading))
    return Dataset(list(reading.columns), model.labels, model.multi_label, records)


def _guessed(model: "Model", records: Iterator[Record]) -> Iterator[Record]:
    for batch in batches(records, ROWS_AT_ONCE):
        found = model.predict_with_confidence(r.text for r in batch if r.text.strip())
        confidences = as_exported([confidence for _, confidence in found]).tolist()
        guesses = zip((label for label, _ in found), confidences, strict=True)
        for text, values, *_ in batch:
            if text.strip():
                label, confidence = next(guesses)
                names = (label,) if isinstance(label, str) else tuple(label)
                yield Record(text, values, names, Source.GUESS, confidence)
            else:
                yield Record(text, values)
