"""The rows of text tables that have no header."""

import csv
import re
from collections.abc import Iterable
from itertools import dropwhile

from convolens.core.readers.transcripts.transcript import TranscriptFile

Rows = dict[int, list[str]]  # By row number.

TIME = re.compile(r"(\d+:\d\d:)?\d+([.,:]\d+)?")
SPACED_THOUSANDS = re.compile(r"\d{1,3}([\s'’]\d{3})+")
TITLE_ROWS = 10


def _cells(line: str, separator: str) -> list[str]:
    """Only a cell that is quoted whole loses its quotes."""
    raw = (
        line.split("\t")
        if separator == "\t"
        else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    )
    cells = [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in raw]
    cells[1:-1] = [re.sub(r"\D", "", cell) if SPACED_THOUSANDS.fullmatch(cell) else cell for cell in cells[1:-1]]
    return cells


def _count_times(cells: Iterable[str]) -> int:
    return sum(bool(TIME.fullmatch(cell)) for cell in cells)


def timed_rows(text: str, separator: str) -> Rows:
    """The rows below any titles. There are none if a header or many notes stand above the first with two times."""
    rows: Rows = {}
    above: Rows = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            cells = _cells(line, separator)
        except csv.Error:
            return {}
        # Audacity's frequency ranges start with a backslash, and ELAN's notes on the file with a hash.
        if not any(cells) or cells[0].startswith(("\\", "#")):
            continue
        if rows or _count_times(cells) >= 2:
            rows[number] = cells
        elif len(above) < TITLE_ROWS:
            above[number] = cells
        else:
            return {}
    if not rows or not above:
        return rows
    first_row = next(iter(rows.values()))
    over_times = {
        number: [cell for cell, below in zip(cells, first_row, strict=False) if TIME.fullmatch(below)]
        for number, cells in above.items()
    }
    damaged = {number: above[number] for number, cells in over_times.items() if cells[1:] and _count_times(cells)}
    is_header = max(above) not in damaged and sum(map(bool, over_times[max(above)])) >= 2
    return {} if is_header else damaged | rows


def separator_of(file: TranscriptFile) -> str | None:
    """The separator with which the file has rows of times, if any."""
    return next((separator for separator in "\t;," if timed_rows(file.head, separator)), None)


def first_rows(file: TranscriptFile) -> list[list[str]]:
    """A sample from which to recognise the format. It starts with a row that has two times."""
    separator = separator_of(file)
    rows = list(timed_rows(file.head, separator).values())[:20] if separator else []
    return list(dropwhile(lambda cells: _count_times(cells) < 2, rows))


def all_rows(file: TranscriptFile) -> Rows:
    """The `timed_rows` of a whole file, once its format has been recognised."""
    if rows := timed_rows(file.text, separator_of(file) or "\t"):
        return rows
    raise file.error("a row is too long to be an utterance. Export the file again.")
