"""Tables as people save them: as text, in a workbook or from SPSS, with the header on any early row."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError
from convolens.core.readers.encodings import ANY_ENCODING, Encodings
from convolens.core.readers.table.cells import MISSING, NUMBER, Table, identifier
from convolens.core.readers.table.delimited import SEPARATORS, read_delimited
from convolens.core.readers.table.header import HEADER_WITHIN, IsHeader, NoHeader, RawTable, WantedTable
from convolens.core.readers.table.qualtrics import QUALTRICS_COLUMNS, without_qualtrics_rows
from convolens.core.readers.table.spss import SPSS_FILES, read_spss
from convolens.core.readers.table.workbook import WORKBOOKS, read_workbook
from convolens.core.readers.text import column_key, require_file

__all__ = [
    "HEADER_WITHIN",
    "MISSING",
    "NUMBER",
    "SEPARATORS",
    "WORKBOOKS",
    "NoHeader",
    "Table",
    "identifier",
    "read_table",
]

NOT_READ = {
    ".dta": ("a Stata file", "In Stata, run: export delimited"),
    ".sas7bdat": ("a SAS file", "Export it as CSV"),
    ".por": ("a portable SPSS file", "In SPSS, save it as .sav"),
    ".rds": ("an R file", "In R, save it with write.csv()"),
    ".rdata": ("an R file", "In R, save it with write.csv()"),
    ".rda": ("an R file", "In R, save it with write.csv()"),
    ".mat": ("a MATLAB file", "In MATLAB, save it with writetable()"),
    ".omv": ("a jamovi file", "In jamovi, export it as CSV"),
    ".jasp": ("a JASP file", "In JASP, export the data as CSV"),
    ".numbers": ("an Apple Numbers file", "In Numbers, export it as Excel or CSV"),
    ".gsheet": ("a link to a Google Sheet", "Download the sheet as .xlsx or CSV"),
    ".xlsb": ("a binary Excel workbook", "In Excel, save it as .xlsx"),
    ".parquet": ("a Parquet file", "Save it as CSV"),
    ".pkl": ("a Python pickle", "Save it as CSV"),
    ".zip": ("an archive", "Unpack it, and name the table in it"),
}


def read_table(
    path: Path,
    is_header: IsHeader,
    expected: str,
    keep: Callable[[str], object] = bool,
    encodings: Encodings = ANY_ENCODING,
    quoted: bool = True,
    sheet: str | None = None,
    most_rows: int = limits.TABLE_ROWS,
    may_repeat: Callable[[str], bool] = lambda key: False,
) -> Table:
    """Read a table's cells as text. A column's key is its title as `column_key` spells it.

    Parameters
    ----------
    path
        A text file, a workbook or an SPSS file.
    is_header
        Says from a row's keys whether it is the header. The rows below the first such row are read.
    expected
        Describes that header, for the message when it is not found.
    keep
        Says from a column's key whether to read it.
    encodings
        The encodings that a text file may have.
    quoted
        If false, a quotation mark is text like any other.
    sheet
        The sheet of a workbook. By default, the only one that has the header.
    most_rows
        A longer table is refused.
    may_repeat
        Says whether several columns may have this key. If so the first is read, and if not the table is refused.

    Raises
    ------
    NoHeader
        If none of the first rows passes `is_header`.
    """
    require_file(path, limits.TABLE_BYTES)
    wanted = WantedTable(
        path, is_header, expected, lambda key: keep(key) or key in QUALTRICS_COLUMNS, most_rows, may_repeat
    )
    try:
        raw = _read_raw(wanted, encodings, quoted, sheet)
    except OSError as error:
        raise InputError(f"{path.name}: the file cannot be read ({error.strerror}).") from None
    first_titles = {column_key(title): title.strip() for title in reversed(raw.header)}
    titles = {key: first_titles[key] for key in raw.cells}
    cells = without_qualtrics_rows(_data_rows(raw.cells, titles), raw.report)
    if cells.empty:
        raise InputError(f"{path.name}: there are no rows below the header. Fill it in, or export it again.")
    titles = {key: title for key, title in titles.items() if keep(key)}
    wanted.require_room(len(cells), len(titles))
    header = [title.strip() for title in raw.header if title.strip()]
    return Table(path, cells[list(titles)], titles, raw.separator, header, raw.labels, raw.report)


def _read_raw(wanted: WantedTable, encodings: Encodings, quoted: bool, sheet: str | None) -> RawTable:
    suffix = wanted.path.suffix.lower()
    if suffix in NOT_READ:
        what, remedy = NOT_READ[suffix]
        raise InputError(f"{wanted.path.name}: this is {what}, which Convolens does not read. {remedy}.")
    if suffix in WORKBOOKS:
        return read_workbook(wanted, sheet)
    if suffix in SPSS_FILES:
        return read_spss(wanted)
    return read_delimited(wanted, encodings, quoted)


def _data_rows(cells: pd.DataFrame, titles: dict[str, str]) -> pd.DataFrame:
    """The cells trimmed, in place, without empty rows and repetitions of the header."""
    is_empty = np.ones(len(cells), bool)
    is_header = np.ones(len(cells), bool)
    for key, title in titles.items():
        written = pa.array(cells[key])  # Arrow's own functions cost far less per call than pandas' wrappers.
        trimmed = pyarrow.compute.utf8_trim_whitespace(written)
        if not trimmed.equals(written):
            cells[key] = pd.array(trimmed, "str")
        if is_empty.any():
            is_empty &= _equals(trimmed, "")
        if is_header.any():
            is_header &= _equals(trimmed, title)
    skipped = is_empty | is_header
    return cells[~skipped] if skipped.any() else cells


def _equals(column: pa.Array, text: str) -> Array:
    return pyarrow.compute.equal(column, text).fill_null(False).to_numpy(zero_copy_only=False)
