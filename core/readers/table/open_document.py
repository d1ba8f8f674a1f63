"""What the workbook library does not tell of an OpenDocument spreadsheet: where its cells lie, and which are merged."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([ /][^<>]*)?>")
REPEATED = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,12})"')
ROWS_SPANNED = re.compile(rb'number-rows-spanned="(\d{1,12})"')

CellRange = tuple[tuple[int, int], tuple[int, int]]  # The first and the last cell's row and column, from 0.


class FilledCell(NamedTuple):
    """Positions count from 0. Those of a repeated cell are its last."""

    sheet: int
    row: int
    column: int
    attributes: bytes


def filled_cells(content: bytes) -> Iterator[FilledCell]:
    """The cells that have a value, from a spreadsheet's `content.xml`."""
    sheet = row = column = -1
    for tag in TAG.finditer(content):
        attributes = tag[2] or b""
        repeated = REPEATED.search(attributes)
        count = int(repeated[1]) if repeated else 1
        if tag[1] == b"table":
            sheet += 1
            row = -1
        elif tag[1] == b"table-row":
            row += count
            column = -1
        else:
            column += count
            if b"value-type" in attributes:
                yield FilledCell(sheet, row, column, attributes)


def merged_downwards(path: Path, sheet: int) -> list[CellRange]:
    """The cells of one sheet that span several rows."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    ranges = []
    for cell in filled_cells(content):
        if cell.sheet == sheet and (spanned := ROWS_SPANNED.search(cell.attributes)):
            ranges.append(((cell.row, cell.column), (cell.row + int(spanned[1]) - 1, cell.column)))
    return ranges
