"""CSV and TSV.

Sniffers take the commas and apostrophes of free text for structure, so the separator is the one
under which the file has a header and rows of its width, and only the double quote quotes.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

from fewlabel.errors import FewlabelError
from fewlabel.formats import limits
from fewlabel.formats.files import File
from fewlabel.formats.grid import Grid, find_header, grid_table
from fewlabel.formats.guard import needs_guard, unguarded
from fewlabel.formats.layout import SOURCE, Layout, own_columns
from fewlabel.formats.records import NO_CHOICES, Choices, Dataset, WriteReport
from fewlabel.formats.table import Notes, Table, peek
from fewlabel.formats.values import as_text

SEPARATORS = ",\t;|"
ONE_COLUMN = "\udfff"  # a separator that no decoded text contains
# An unguarded export quotes this one name. No CSV reader sees a difference, but ours can tell
# that a leading apostrophe is the user's own.
EXACT_MARK = ',label,"label_source",'
_FENCE = re.compile(r"```\w*\s*")  # a table pasted from a chat or a Markdown page

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW_CHARS))


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int = 1
    padded: bool = False  # a space follows each separator
    quoted: bool = False  # known to quote properly, as we do
    evidence: tuple[int, float] = (0, 0.0)  # known column names, and the share of rows that fit


def read_delimited(file: File, choices: Choices) -> Table:
    head, lines = peek(file.lines())
    stated = re.fullmatch(r"sep=([,;|\t:])\s*", head[0]) if head else None
    fenced = bool(head and _FENCE.fullmatch(head[0]))
    skipped = int(bool(stated) or fenced)
    dialect = find_dialect(head[skipped:], stated[1] if stated else _likely(file), choices)
    grid: Grid = islice(parse_lines(lines, dialect, file.notes), skipped, None)
    if fenced:
        grid = ((number, cells) for number, cells in grid if cells != ["```"])
    first, grid = peek(grid)
    if _is_guarded(first) and not any(EXACT_MARK in line for line in head):
        grid = ((number, list(map(unguarded, cells))) for number, cells in grid)
    format = "TSV" if dialect.separator == "\t" else "CSV"
    return grid_table(format, grid, choices, file.notes, "line")


def is_delimited(head: list[str], choices: Choices, sure: bool) -> bool:
    """Whether a file that is not named as a table is one. If `sure`, commas need a known header."""
    dialect = find_dialect(head, SEPARATORS, choices)
    known, fit = dialect.evidence
    if dialect.width < 2 or (fit < 0.9 and known < 3):
        return False
    return known >= 2 or (len(head) > 1 and (dialect.separator == "\t" or (known > 0 and not sure)))


def _likely(file: File) -> str:
    return "\t" + SEPARATORS if file.suffix in (".tsv", ".tab") else SEPARATORS


def _is_guarded(head: list[tuple[int, list[str]]]) -> bool:
    start = find_header([cells for _, cells in head], NO_CHOICES).at
    header = head[start][1] if head else []
    rows = [dict(zip(header, cells, strict=False)) for _, cells in head[start + 1 :]]
    return bool(own_columns(header, rows))


def find_dialect(head: list[str], separators: str, choices: Choices) -> Dialect:
    candidates = [_try(head, separator, choices) for separator in separators + ONE_COLUMN]
    return max(filter(None, candidates), key=lambda dialect: dialect.evidence)


def _try(head: list[str], separator: str, choices: Choices) -> Dialect | None:
    rows = list(csv.reader(head, delimiter=separator))
    start, known = find_header(rows, choices)
    if separator == ONE_COLUMN:
        return Dialect(separator, evidence=(known, 0.5))
    header = rows[start] if rows else []
    if len(header) < 2:
        return None
    below = [row for row in rows[start + 1 :] if row]
    fit = sum(len(row) == len(header) for row in below) / len(below) if below else 1.0
    padded = separator != "\t" and all(cell[:1] == " " for cell in header[1:])
    wordy = max(len(cell.split()) for cell in header) > 2
    if padded and (wordy or start) and not known:
        return None  # the commas of sentences
    if start and fit < 0.7 and (padded or not known):
        return None  # one line in a list of texts
    if not start and not padded:
        fit = max(fit, 0.51)  # a header with separators: rows that do not fit it are faults
    own = SOURCE in header
    return Dialect(separator, len(header), padded and not own, own, (known, fit))


def parse_lines(lines: Iterator[str], dialect: Dialect, notes: Notes) -> Grid:
    taken: list[str] = []  # the lines of the row being read
    again: deque[str] = deque()
    number = 1

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            size = size + len(line) if taken else len(line)
            if size > limits.MAX_ROW_CHARS:
                raise csv.Error
            taken.append(line)
            yield line

    while True:
        try:
            for cells in _reader(feed(), dialect):
                if len(taken) > 1 and not dialect.quoted and _are_whole_rows(taken, dialect):
                    raise FewlabelError(
                        f"The quote on line {number:,} may be part of a text or may join the next "
                        f"{len(taken) - 1:,} lines to it; save the file from a spreadsheet or as "
                        "JSONL."
                    )
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            if not taken:
                raise limits.row_too_long(number) from None
            yield number, _stray_quote_row(taken, number, dialect, notes)
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            number += 1


def _reader(lines: Iterable[str], dialect: Dialect, escape: str | None = None) -> Iterator[list]:
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        skipinitialspace=dialect.padded,
        escapechar=escape,
        strict=True,
    )


def _are_whole_rows(lines: list[str], dialect: Dialect) -> bool:
    """Many TSV files are written with no quoting, so two stray quotes can swallow rows."""
    return dialect.separator == "\t" and all(
        line.count("\t") == dialect.width - 1 for line in lines
    )


def _stray_quote_row(lines: list[str], number: int, dialect: Dialect, notes: Notes) -> list[str]:
    """The first of these lines, whose quotes are not CSV's, if it has only one sensible reading."""
    line, place = lines[0].rstrip("\r\n"), f"line {number:,}"
    separator = re.escape(dialect.separator)
    repairs = {
        "Spaces after a closing quote were dropped": (
            re.sub(rf'" +(?={separator}|$)', '"', line),
            None,
        ),
        "A backslash was read as escaping a quote": (line, "\\"),
    }
    for clause, (repaired, escape) in repairs.items():
        try:
            cells = next(_reader([repaired], dialect, escape))
        except csv.Error:
            continue
        if len(cells) == dialect.width:
            notes.tally(clause, place)
            return cells
    cells = line.split(dialect.separator)
    quoted = any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    unquoted_file = dialect.separator in ("\t", ONE_COLUMN)
    closed = line.count('"') % 2 == 0
    if (
        len(cells) == dialect.width
        and (dialect.separator == "\t" or closed)
        and (unquoted_file or not quoted)
    ):
        notes.tally("Quotes that do not enclose a whole cell were kept as text", place)
        return cells
    raise FewlabelError(
        f"A quoted cell that starts on {place} is not closed properly; "
        'a quote inside a quoted cell is written twice ("").'
    )


def write_delimited(
    dataset: Dataset, out: IO[bytes], report: WriteReport, *, separator: str, guard: bool
) -> None:
    layout = Layout(dataset)
    special = re.compile(f'["\r\n\ufeff{separator}]').search

    def encoded(column: Iterable[object]) -> list[str]:
        cells = [cell if type(cell) is str else as_text(cell) for cell in column]
        if guard:
            for at in [at for at, cell in enumerate(cells) if needs_guard(cell)]:
                cells[at] = "'" + cells[at]
                report.guarded_cells += 1
        if not special("".join(cells)):
            return cells
        return ['"' + cell.replace('"', '""') + '"' if special(cell) else cell for cell in cells]

    header = encoded(layout.names)
    if not guard:
        header[layout.names.index(SOURCE)] = f'"{SOURCE}"'
    out.write(f"{separator.join(header)}\r\n".encode())
    for columns in layout.cell_columns():
        rows = map(separator.join, zip(*map(encoded, columns), strict=True))
        out.write(("\r\n".join(rows) + "\r\n").encode())
    if report.guarded_cells:
        report.notes.append(
            f"Cells that a spreadsheet would run as formulas start with an added apostrophe "
            f"({report.guarded_cells:,} in all); csv-exact, JSONL and Parquet are exact."
        )
