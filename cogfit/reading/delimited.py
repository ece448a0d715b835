"""Text files whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median_high

import numpy as np
import pyarrow as pa

from cogfit.core.errors import DataError
from cogfit.reading import sheets
from cogfit.reading.sheets import SAMPLE_ROWS, TEXT, Row, Sheet, extent
from cogfit.reading.wording import counted

SEPARATORS = "\t;,|"
SPACE = " "
SAMPLE_CHARACTERS = 2**20
LONGEST_CELL = 2**30
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d*,\d+\s*")


def decoded(raw: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # Tables are mostly digits and punctuation, which the default threshold for prose would reject.
    best = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    text = "\0" if best is None else str(best)
    if "\0" in text:
        raise DataError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return text


def read_delimited(raw: bytes, name: str) -> Sheet:
    text = decoded(raw, name)
    if not text or text.isspace():
        raise DataError(f"{name} is empty.")
    # jsPsych keeps whole event logs in a cell.
    csv.field_size_limit(LONGEST_CELL)
    head = list(islice(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), 5 * SAMPLE_ROWS))
    separator, sample, ends, position = _layout(head, name)
    header, first_line = sample[position], ends[position] + 1
    body = text[sum(map(len, head[: ends[position]])) :].rstrip("\r\n")
    sheets.check_size(name, 0, len(header))
    sheet = _read_regular(body, separator, header, first_line, name)
    sheet = sheet or _read_ragged(body, separator, header, first_line, name)
    sheet.left_out += sheets.titles_above(sample, position)
    cells = (cell for row in sample[position:] for cell in row if "," in cell)
    sheet.commas_likely = separator == ";" or any(map(_DECIMAL_COMMA.fullmatch, cells))
    return sheet


def _rows(lines: Iterator[str], separator: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Each row with the number of the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return ((row, reader.line_num) for row in reader)


def _layout(head: list[str], name: str) -> tuple[str, list[Row], list[int], int]:
    """The separator that gives the most named columns, the first rows, their last lines and the header."""
    best, most = None, 1
    for separator in SEPARATORS + SPACE:
        # Spaces also stand inside names and cells, so they separate only where nothing else does.
        if (separator == SPACE and best) or not any(separator in line for line in head):
            continue
        parsed = list(islice(_rows(iter(head), separator), SAMPLE_ROWS))
        rows: list[Row] = [row for row, _ in parsed]
        position = sheets.header_position(rows)
        if position is None:
            continue
        names = sum(sheets.is_name(cell) and not set(cell) & set(SEPARATORS) for cell in rows[position])
        width = min(names, median_high([len(row) for row in rows[position + 1 :] if row] or [names]))
        if width > most:
            best, most = (separator, rows, [end for _, end in parsed], position), width
    if best is None:
        raise sheets.no_header(name)
    return best


def _read_regular(body: str, separator: str, header: Row, first_line: int, name: str) -> Sheet | None:
    """The fast reading of a file in which every line is one full row; None for any other."""
    from pyarrow import csv as arrow_csv

    quotes = '"' in body
    if not header[-1].strip() and separator == SPACE:
        return None
    if quotes and (body.count('"') % 2 or (separator != SPACE and f'{separator} "' in body)):
        return None
    names = [str(i) for i in range(len(header))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader((body + "\n").encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quotes),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != body.count("\n") + 1:
        return None
    lines = np.arange(first_line, first_line + table.num_rows)
    return Sheet(name, [cell.strip() for cell in header], table.columns, table.num_rows, lines)


def _read_ragged(body: str, separator: str, header: Row, first_line: int, name: str) -> Sheet:
    rows: list[Row] = []
    lines: list[int] = []
    line, n_blank = first_line, 0
    try:
        for row, end in _rows(io.StringIO(body, newline=""), separator, strict=True):
            if len(row) > 1 or extent(row):
                rows.append(row)
                lines.append(line)
            else:
                n_blank += 1
            line = first_line + end
    except csv.Error:
        raise DataError(
            f'{name}, line {line}: a quotation mark (") opens a cell and does not close it. Remove the mark, '
            "or save the file again as CSV."
        ) from None
    if _has_row_names(body, header, rows):
        header = ["", *header]
    width = extent(header)
    short = [line for row, line in zip(rows, lines, strict=True) if len(row) < width and extent(row)]
    if short and separator == SPACE:
        raise DataError(
            f"{name}, line {short[0]}: the row has fewer than the header's {width} cells, and spaces do not "
            "show which is absent. Write NA in empty cells, or save the file as CSV."
        )
    sheet = sheets.sheet_of_rows(name, header[:width], rows, lines)
    sheet.left_out["blank"] += n_blank
    if short:
        sheet.notes.append(
            f"{name} has {counted(len(short), 'row')} shorter than the header, the first on line {short[0]}. "
            "Their last cells are read as empty."
        )
    return sheet


def _has_row_names(body: str, header: Row, rows: list[Row]) -> bool:
    """R's write.table starts each row with a quoted name, for which the header has no cell."""
    one_longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    return one_longer and body.startswith('"') and len({row[0] for row in rows}) == len(rows)
