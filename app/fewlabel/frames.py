"""Lists and DataFrames as files, so that they pass through the same readers and writers."""

import io
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from fewlabel.errors import FewlabelError
from fewlabel.formats import Dataset, write


@contextmanager
def as_file(data: Any) -> Iterator[Path]:
    if isinstance(data, str | os.PathLike):
        yield Path(data).expanduser()
        return
    with tempfile.TemporaryDirectory() as folder:
        if hasattr(data, "columns"):
            yield _write_frame(data, Path(folder, "dataframe.parquet"))
        else:
            yield _write_items(data, Path(folder, "list.jsonl"))


def as_rows(dataset: Dataset) -> list[dict[str, Any]]:
    out = io.BytesIO()
    write(dataset, out, "jsonl")
    return [orjson.loads(line) for line in out.getvalue().splitlines()]


def _write_frame(frame: Any, path: Path) -> Path:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        if hasattr(frame, "index"):  # pandas: an index with a name is a column worth keeping
            table = pa.Table.from_pandas(
                frame.apply(_one_type), preserve_index=any(frame.index.names)
            )
        else:
            table = pa.table(frame)
    except (pa.ArrowException, ValueError) as error:
        raise FewlabelError(f"The DataFrame cannot be read: {error.args[-1]}.") from None
    pq.write_table(table.replace_schema_metadata(), path)
    return path


def _one_type(column: Any) -> Any:
    """Read from a sheet, a column of texts may hold a number or a date. Arrow takes one type."""
    kinds = set(map(type, column.dropna())) if column.dtype == object else set()
    return column.map(str, na_action="ignore") if kinds > {str} else column


def _write_items(items: Any, path: Path) -> Path:
    if isinstance(items, Mapping):
        raise FewlabelError("Give a list of texts or of rows, or a DataFrame, and not a dict.")
    with path.open("wb") as out:
        for number, item in enumerate(items, 1):
            if isinstance(item, tuple | list):  # would be read as one text's paragraphs
                raise FewlabelError(
                    f"Item {number:,} is a {type(item).__name__}; give a text, or a dict such as "
                    '{"text": ..., "label": ...}.'
                )
            row = dict(item) if isinstance(item, Mapping) else {"text": item}
            try:
                out.write(orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY) + b"\n")
            except TypeError as error:
                raise FewlabelError(f"Item {number:,} cannot be stored: {error}.") from None
    return path
