"""Tables saved as text, with any separator."""

import csv
import io
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from convolens.core import limits
from convolens.core.errors import InputError, place
from convolens.core.readers.encodings import Encodings, encoding_of
from convolens.core.readers.report import FileReport
from convolens.core.readers.table.header import HEADER_WITHIN, RawTable, WantedTable
from convolens.core.readers.text import NOT_TEXT, head_bytes

SEPARATORS = ",;\t|"
SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
HEAD_BYTES = 2**22  # The header and the encoding are found from these.
HEADER_LINES = 5  # A title can hold line breaks.


@dataclass(frozen=True)
class Dialect:
    """How a text file writes its table."""

    encoding: str
    separator: str
    quoted: bool

    def split(self, lines: list[str]) -> list[str]:
        """The cells of the row that starts on the first of these lines."""
        quote = '"' if self.quoted else None
        return next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, quotechar=quote), [])


def read_delimited(wanted: WantedTable, encodings: Encodings, quoted: bool) -> RawTable:
    """Read the wanted columns. The separator is the commonest one that gives the wanted header."""
    path = wanted.path
    head = head_bytes(path, HEAD_BYTES)
    encoding = encoding_of(head, encodings)
    try:
        dialect, header_row, header = _find_header(wanted, head.decode(encoding, "replace"), encoding, quoted)
        kept = wanted.kept_columns(header)
        if not kept:
            raise wanted.no_header([header])
        _require_room(wanted, len(kept))
        if b'"' not in head and len(head) == path.stat().st_size:
            dialect = replace(dialect, quoted=False)  # It reads the same, and spares the checks on quotes.
        cells = _read_body(wanted, dialect, header_row, len(header), list(kept))
    except (pa.ArrowInvalid, csv.Error, UnicodeError) as error:
        cause = str(error).partition("\n")[0][:80]
        raise InputError(f"{path.name}: the table cannot be read ({cause}). {NOT_TEXT}") from None
    report = FileReport(format=f"text with {SEPARATOR_NAMES[dialect.separator]}, {encoding.removesuffix('-sig')}")
    return RawTable(header, cells.rename(columns=kept), report, dialect.separator)


def _find_header(wanted: WantedTable, head: str, encoding: str, quoted: bool) -> tuple[Dialect, int, list[str]]:
    stream = io.StringIO(head, newline="")
    lines = [line for _ in range(HEADER_WITHIN) if (line := stream.readline())]
    by_frequency = sorted(SEPARATORS, key="".join(lines).count, reverse=True)
    dialects = [Dialect(encoding, separator, quoted) for separator in by_frequency]
    for dialect in dialects:
        rows = (dialect.split(lines[first : first + HEADER_LINES]) for first in range(len(lines)))
        if header := wanted.header_among(rows):
            return dialect, *header
    raise wanted.no_header(dialects[0].split([line]) for line in lines)


def _require_room(wanted: WantedTable, columns: int) -> None:
    """Lines are counted far faster than they are parsed. Spreadsheets save up to a million empty ones."""
    spare_lines = 2**20
    if wanted.path.stat().st_size <= min(wanted.most_rows + spare_lines, limits.TABLE_CELLS):
        return
    lines = 0
    with wanted.path.open("rb") as file:
        while block := file.read(2**22):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            wanted.require_room(lines - spare_lines, 0)
            if lines * columns > limits.TABLE_CELLS:
                wanted.require_room(lines - 1, columns)


def _read_body(wanted: WantedTable, dialect: Dialect, header_row: int, width: int, kept: list[int]) -> pd.DataFrame:
    """The kept columns by position. Rows with another number of cells than the header are parsed one by one."""
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(position) for position in kept]
    body = pyarrow.csv.read_csv(
        wanted.path,
        pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=HEAD_BYTES,
            skip_rows=header_row - 1,
            column_names=[str(position) for position in range(width)],
            encoding=dialect.encoding,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    body.columns = kept
    body.index = np.setdiff1d(np.arange(len(body) + len(ragged)) + header_row, list(ragged), assume_unique=True)
    if dialect.quoted:
        for position in kept:
            _refuse_open_quotes(wanted, body[position], dialect.separator, width)
            if body[position].str.startswith(' "').any():  # After ", " the parser takes a quote for part of the text.
                body[position] = body[position].str.replace(r'^ "(.*)"$', r"\1", regex=True)
    if ragged:
        body = pd.concat([body, _ragged_rows(wanted, dialect, ragged, width, kept)]).sort_index()
    return body.iloc[1:]


def _refuse_open_quotes(wanted: WantedTable, column: pd.Series, separator: str, width: int) -> None:
    for row, cell in column[column.str.contains("\n", regex=False)].items():
        if any(line.count(separator) >= width - 1 for line in cell.splitlines()[1:]):
            raise InputError(f"{place(wanted.path, row)}: an open quote swallows the rows below. Close or remove it.")


def _ragged_rows(
    wanted: WantedTable, dialect: Dialect, lines: dict[int, str], width: int, kept: list[int]
) -> pd.DataFrame:
    """A short row ends in empty cells. A long one would shift its values into the wrong columns."""
    rows = {}
    for number, line in lines.items():
        cells = dialect.split([line])
        if "\n" in line:
            _refuse_open_quotes(wanted, pd.Series(cells, [number] * len(cells), "str"), dialect.separator, width)
        if any(cell.strip() for cell in cells[width:]):
            numbers_only = dialect.separator == "," and not any(letter.isalpha() for letter in line)
            remedy = (
                "If it has decimal commas, they cannot be told from the separators: export it with decimal points."
                if numbers_only
                else f"Put quotes around any cell that holds '{dialect.separator}'."
            )
            raise InputError(
                f"{place(wanted.path, number)}: it has {len(cells)} cells, but the header has {width}. {remedy}"
            )
        rows[number] = [cells[position] if position < len(cells) else "" for position in kept]
    return pd.DataFrame.from_dict(rows, "index", dtype="str", columns=kept)
