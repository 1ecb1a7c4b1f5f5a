"""From records to a file."""

import os
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from fewlabel.errors import FewlabelError
from fewlabel.formats.delimited import write_delimited
from fewlabel.formats.json_files import write_json, write_jsonl
from fewlabel.formats.parquet import write_parquet
from fewlabel.formats.plain import write_fasttext
from fewlabel.formats.records import Dataset, Record, WriteReport
from fewlabel.formats.sheets import write_xlsx
from fewlabel.formats.table import quote
from fewlabel.formats.tools.doccano import write_doccano
from fewlabel.formats.tools.label_studio import write_label_studio
from fewlabel.formats.tools.spacy import write_spacy


@dataclass(frozen=True)
class ExportFormat:
    title: str
    extension: str  # with its dot
    media_type: str
    writer: Callable[[Dataset, IO[bytes], WriteReport], None]


_CSV = "text/csv; charset=utf-8"
_JSONL = "application/x-ndjson"
_JSON = "application/json"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

# Where formats share an extension, the first is the one that it stands for.
EXPORT_FORMATS = {
    "csv": ExportFormat("CSV", ".csv", _CSV, partial(write_delimited, separator=",", guard=True)),
    "csv-exact": ExportFormat(
        "CSV, formulas unguarded",
        ".csv",
        _CSV,
        partial(write_delimited, separator=",", guard=False),
    ),
    "tsv": ExportFormat(
        "TSV",
        ".tsv",
        "text/tab-separated-values; charset=utf-8",
        partial(write_delimited, separator="\t", guard=True),
    ),
    "jsonl": ExportFormat("JSONL", ".jsonl", _JSONL, write_jsonl),
    "json": ExportFormat("JSON", ".json", _JSON, write_json),
    "xlsx": ExportFormat("Excel", ".xlsx", _XLSX, write_xlsx),
    "parquet": ExportFormat("Parquet", ".parquet", "application/vnd.apache.parquet", write_parquet),
    "fasttext": ExportFormat("fastText", ".txt", "text/plain; charset=utf-8", write_fasttext),
    "spacy": ExportFormat("spaCy", ".jsonl", _JSONL, write_spacy),
    "doccano": ExportFormat("doccano", ".jsonl", _JSONL, write_doccano),
    "label-studio": ExportFormat("Label Studio", ".json", _JSON, write_label_studio),
}


class _Counted:
    def __init__(self, dataset: Dataset, report: WriteReport) -> None:
        self.dataset = dataset
        self.report = report

    def __iter__(self) -> Iterator[Record]:
        count = labelled = 0
        for record in self.dataset.records:
            count += 1
            labelled += record.labels is not None
            yield record
        self.report.rows += count
        self.report.labelled_rows += labelled


def write(dataset: Dataset, out: IO[bytes], format: str) -> WriteReport:
    """Write every record, reading them once. `out` need not be seekable, and stays open."""
    report = WriteReport()
    _format(format).writer(replace(dataset, records=_Counted(dataset, report)), out, report)
    return report


def _format(name: str) -> ExportFormat:
    if name.lower() not in EXPORT_FORMATS:
        raise FewlabelError(
            f"There is no export format {quote(name)}; the formats are {', '.join(EXPORT_FORMATS)}."
        )
    return EXPORT_FORMATS[name.lower()]


def format_for(path: Path) -> str:
    """The export format that a file name's extension stands for."""
    for name, format in EXPORT_FORMATS.items():
        if format.extension == path.suffix.lower():
            return name
    extensions = ", ".join(dict.fromkeys(format.extension for format in EXPORT_FORMATS.values()))
    raise FewlabelError(
        f"The name {quote(path.name)} does not say which format to write; "
        f"end it with one of {extensions}, or name a format."
    )


def write_file(dataset: Dataset, path: Path, format: str | None = None) -> WriteReport:
    """Write the whole file or nothing: an existing one is replaced only at the end."""
    path = Path(path)
    format = format or format_for(path)
    if not path.parent.is_dir():
        raise FewlabelError(f"The folder {path.parent} does not exist.")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as out:
                return write(dataset, out, format)
        return _replace(dataset, path.resolve(), format)
    except OSError as error:
        raise FewlabelError(f"{path} cannot be written: {error.strerror or error}.") from None


def _replace(dataset: Dataset, path: Path, format: str) -> WriteReport:
    draft = path.with_name(f".fewlabel-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as out:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            report = write(dataset, out, format)
            out.flush()
            os.fsync(out.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return report
