"""Spreadsheets: XLSX both ways; XLS, XLSB and ODS in."""

import re
import tempfile
import zipfile
from itertools import islice
from typing import IO, Any

from fewlabel.errors import FewlabelError, TooLargeError
from fewlabel.formats import limits
from fewlabel.formats.columns import find
from fewlabel.formats.files import File
from fewlabel.formats.grid import MOST_TITLE_ROWS, Grid, find_header, grid_table
from fewlabel.formats.layout import CONFIDENCE, Layout
from fewlabel.formats.records import Choices, Dataset, WriteReport
from fewlabel.formats.table import Notes, Table, listed, quote
from fewlabel.formats.values import as_text, json_value

# Excel's own limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARS = 32_767
EXACT_BELOW = 10**15

# XlsxWriter escapes these twice in rich text, and fails to when one directly follows _xHHHH.
_ESCAPED = re.compile("_x[0-9A-Fa-f]{4}_|[\0-\x08\x0b-\x1f\ufffe\uffff]")
_MISESCAPED = re.compile(f"_x[0-9A-Fa-f]{{4}}(?:{_ESCAPED.pattern})")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_workbook(file: File, choices: Choices) -> Table:
    import python_calamine as calamine

    stream = file.seekable()
    if zipfile.is_zipfile(stream):
        _check_size(zipfile.ZipFile(stream), file.name)
    stream.seek(0)
    try:
        # Closing it frees the file's bytes and its table of strings; the sheet has its own cells.
        with calamine.CalamineWorkbook.from_filelike(stream) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in sheets]
            shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
            chosen = find(choices.sheet, names) if choices.sheet else None
            sheet = _likeliest(book, [chosen] if chosen else shown or names, choices)
    except calamine.PasswordError:
        raise FewlabelError(f"{file.name} has a password; save a copy without one.") from None
    except calamine.CalamineError as error:
        raise file.damaged(error) from None
    if sheet is None:
        raise FewlabelError(f"{file.name} has no sheet of cells.")
    format = file.suffix[1:].upper() if file.suffix in (".xls", ".xlsb", ".ods") else "XLSX"
    table = grid_table(format, _cells(sheet, file.notes), choices, file.notes, "row")
    table.sheets, table.sheet = names, sheet.name
    if choices.sheet and not chosen:
        table.fault = f"There is no sheet {quote(choices.sheet)}; the sheets are {listed(names)}."
    elif len(names) > 1 and not chosen:
        file.notes.add(f"Of the sheets {listed(names)}, only {quote(sheet.name)} is read.")
    return table


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is loaded whole, as a rectangle, so one stray far-off cell can fill the memory."""
    members = archive.infolist()
    limits.check_bytes(sum(member.file_size for member in members), name, limits.MAX_WORKBOOK_BYTES)
    for member in members:
        if member.filename.startswith("xl/worksheets/") and not member.flag_bits & 1:
            with archive.open(member) as part:
                corner = _DIMENSION.search(part.read(4096))
            if corner:
                width = sum((code - 64) * 26**at for at, code in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > limits.MAX_SHEET_CELLS:
                    raise TooLargeError(
                        f"A sheet of {name} reaches to cell {(corner[1] + corner[2]).decode()}, "
                        f"past the limit of {limits.MAX_SHEET_CELLS:,} cells; save it as CSV."
                    )


def _likeliest(book: Any, names: list[str], choices: Choices) -> Any:
    """The first sheet with the text column, else the one that looks most like the data."""
    best, best_rank = None, (False, -1)
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        top = [list(map(str, row)) for row in sheet.to_python(nrows=MOST_TITLE_ROWS)]
        at, known = find_header(top, choices)
        if sheet.height > at + 1 and find((choices.text or ["text"])[0], top[at]):
            return sheet
        if (rank := (known > 0, sheet.height)) > best_rank:
            best, best_rank = sheet, rank
    return best


def _cells(sheet: Any, notes: Notes) -> Grid:
    from python_calamine import CellError, MergedCellsNotSupported

    if sheet.start is None:
        return
    top, left = sheet.start
    try:
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        merged = []
    # A cell merged downwards stands for each of its rows.
    spans: dict[int, list[tuple[int, int]]] = {}
    for (first, column), (last, end) in merged:
        if column == end and 0 <= column - left < sheet.width:
            spans.setdefault(first, []).append((column - left, last))
    running: list[tuple[int, int, Any]] = []

    rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    for index, cells in enumerate(islice(rows, top, None), top):
        for at, cell in enumerate(cells):
            if cell is None or type(cell) is str:
                continue
            if type(cell) is float and cell.is_integer() and abs(cell) < 2**63:
                cells[at] = int(cell)
            elif isinstance(cell, CellError):
                notes.tally("A cell that shows an error was read as empty", f"row {index + 1:,}")
                cells[at] = None
            else:
                cells[at] = json_value(cell, notes, f"row {index + 1:,}")
        if running or index in spans:
            running = [span for span in running if span[1] >= index]
            for at, _, value in running:
                cells[at] = value
            running += [(at, last, cells[at]) for at, last in spans.get(index, ())]
        yield index + 1, cells


def write_xlsx(dataset: Dataset, out: IO[bytes], report: WriteReport) -> None:
    import xlsxwriter

    layout = Layout(dataset)
    if len(layout.names) > SHEET_COLUMNS:
        raise _does_not_fit(f"has {SHEET_COLUMNS:,} columns")
    # XlsxWriter leaves its scratch files behind when it is interrupted.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(out, options)
        sheet = book.add_worksheet("Labels")
        try:
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, book.add_format({"bold": True}))
            _write_row(sheet, 0, layout.names, layout.names)
            rows = (row for columns in layout.cell_columns() for row in zip(*columns, strict=True))
            for number, row in enumerate(rows, 1):
                if number == SHEET_ROWS:
                    raise _does_not_fit(f"has room for {SHEET_ROWS - 1:,} rows")
                _write_row(sheet, number, row, layout.names)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.row_data_fh.close()


def _write_row(sheet: Any, number: int, row: Any, names: list[str]) -> None:
    for at, value in enumerate(row):
        if value is None or value == "":
            continue
        if type(value) is not str:
            if isinstance(value, bool):
                sheet.write_boolean(number, at, value)
                continue
            if _fits_a_number_cell(value) or names[at] == CONFIDENCE:
                sheet.write_number(number, at, value)
                continue
            value = as_text(value)
        if len(value) * 2 > CELL_CHARS and len(value.encode("utf-16-le")) // 2 > CELL_CHARS:
            raise _does_not_fit(
                f"holds {CELL_CHARS:,} characters in a cell, and {quote(names[at])} has more "
                f"in row {number:,}"
            )
        # XlsxWriter would take such a text for its own markup and write it unescaped.
        markup = value.startswith("<r>") and value.endswith("</r>")
        if (markup or "_x" in value) and (_ESCAPED if markup else _MISESCAPED).search(value):
            raise _does_not_fit(f"would change the text of {quote(names[at])} in row {number:,}")
        if markup:
            sheet.write_rich_string(number, at, value[:1], value[1:2], value[2:])
        else:
            sheet.write_string(number, at, value)


def _fits_a_number_cell(value: Any) -> bool:
    if isinstance(value, float):
        return float(f"{value:.16G}") == value
    return isinstance(value, int) and abs(value) < EXACT_BELOW


def _does_not_fit(cause: str) -> FewlabelError:
    return FewlabelError(f"An XLSX sheet {cause}; export CSV, JSONL or Parquet instead.")
