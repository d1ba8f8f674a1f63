"""ELAN's tab-delimited export, which has no header."""

import re
from dataclasses import dataclass, replace
from statistics import mode

from convolens.core.errors import listing
from convolens.core.readers.report import FileReport
from convolens.core.readers.transcripts.formats import elan
from convolens.core.readers.transcripts.headerless import all_rows, first_rows
from convolens.core.readers.transcripts.tiers import from_tiers, tiers_of_rows
from convolens.core.readers.transcripts.times import in_seconds, time_parser
from convolens.core.readers.transcripts.transcript import Transcript, TranscriptFile, TranscriptReader
from convolens.core.signals.utterance import Utterance

NOTATIONS = {  # In the order in which they are trusted.
    "clock": re.compile(r"\d+:\d\d:\d\d([.,]\d+)?"),
    "seconds": re.compile(r"\d+([.,]\d+)?"),
    "milliseconds": re.compile(r"\d+"),
    "timecode": re.compile(r"\d+:\d\d:\d\d[:;]\d\d"),
}


@dataclass(frozen=True)
class ExportColumns:
    """The positions of the columns."""

    start: int
    end: int
    text: int
    notation: str


def _notation(cells: list[str]) -> str | None:
    """A few cells may be damaged. They are refused when the rows are read."""
    counts = {name: sum(bool(pattern.fullmatch(cell)) for cell in cells) for name, pattern in NOTATIONS.items()}
    commonest = max(counts, key=lambda name: counts[name])
    if 2 * counts[commonest] <= len(cells):
        return None
    return "milliseconds" if commonest == "seconds" and counts["milliseconds"] == counts["seconds"] else commonest


def _find_columns(rows: list[list[str]]) -> ExportColumns | None:
    """The last column is the text even if it holds numbers, unless the times cannot do without it."""
    width = mode(map(len, rows))
    return _find_columns_within(rows, width - 1) or _find_columns_within(rows, width)


def _find_columns_within(rows: list[list[str]], width: int) -> ExportColumns | None:
    """After the tier and perhaps its participant come the start, the end and perhaps the duration.

    Each can be in several notations, so the first two columns in one notation are the start and the end.
    """
    full_rows = [row for row in rows if len(row) >= width]
    if len(full_rows) < 0.8 * len(rows):
        return None
    notations: dict[int, str] = {}
    for column in range(1, min(width, 20)):
        if notation := _notation([row[column] for row in full_rows]):
            notations[column] = notation
        elif column > 1:
            break
    for notation in NOTATIONS:
        columns = [column for column in notations if notations[column] == notation]
        if len(columns) >= 2:
            if columns[0] == 1 and _is_participant(full_rows, columns):
                columns.pop(0)
            return ExportColumns(columns[0], columns[1], max(notations) + 1, notation)
    return None


def _is_participant(rows: list[list[str]], columns: list[int]) -> bool:
    """Whether the first of these columns of numbers is the same throughout each tier, and not a start."""
    if len(columns) != 3:
        return len(columns) > 3
    if not all(row[column].isdecimal() and len(row[column]) < 15 for row in rows for column in columns):
        return False
    return not all(int(row[columns[1]]) - int(row[columns[0]]) == int(row[columns[2]]) for row in rows)


def _refuse_thousands_marks(file: TranscriptFile, times: list[str]) -> None:
    """`750` beside `1,500` is either 750 s beside 1.5 s, or milliseconds."""
    marked = [cell for cell in times if not cell.isdecimal()]
    plain = [cell for cell in times if re.fullmatch(r"\d{3}", cell)]
    if marked and plain and all(re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", cell) for cell in marked):
        raise file.error(
            f"the times '{plain[0]}' and '{marked[0]}' could be seconds, or milliseconds with a thousands "
            "separator. Export the file from ELAN again, or remove the separators."
        )


def _cell(cells: list[str], position: int) -> str:
    """Empty where the row ends before this position."""
    return cells[position] if position < len(cells) else ""


def _is_clock_time(cell: str) -> bool:
    return any(NOTATIONS[notation].fullmatch(cell) for notation in ("clock", "timecode"))


def _read(file: TranscriptFile) -> Transcript:
    rows = all_rows(file)
    positions = _find_columns(list(rows.values()))
    if positions is None:
        raise file.error("its rows differ in their columns. Export it from ELAN again, with begin and end times.")
    after_text = (_cell(cells, positions.text + 1) for cells in rows.values())
    exported = {cell for cell in after_text if cell.endswith(".eaf")}
    if len(exported) > 1:
        raise file.error(f"it is an export of several files ({listing(sorted(exported), 4)}). Export each on its own.")
    times = [
        cells[column] for cells in rows.values() for column in (positions.start, positions.end) if column < len(cells)
    ]
    _refuse_thousands_marks(file, times)
    parse, notation = time_parser(file, times, "ELAN")
    annotations = []
    participants = {}
    for row, cells in rows.items():
        try:
            start, end = parse(cells[positions.start]), parse(cells[positions.end])
        except (ValueError, IndexError):
            raise file.error("expected a start and an end time, as in the rows above.", row) from None
        annotations.append(Utterance(start, end, cells[0], _cell(cells, positions.text), row))
        if positions.start > 1 and not _is_clock_time(cells[1]):
            participants[cells[0]] = cells[1]
    if positions.notation == "milliseconds":
        annotations, notation = in_seconds(file, annotations, "ms")
    elif positions.notation == "seconds":
        notation = "seconds"
    report = FileReport(format="ELAN export")
    report.use("column", positions.start + 1, f"start, in {notation}")
    report.use("column", positions.end + 1, f"end, in {notation}")
    # Without the participant's column, the table may as well have been typed by hand.
    conventions = replace(elan.CONVENTIONS, declares_speakers=positions.start > 1)
    return from_tiers(tiers_of_rows(annotations, participants), report, conventions)


def _recognises(file: TranscriptFile) -> bool:
    rows = first_rows(file)
    positions = _find_columns(rows) if rows else None
    if positions is None or any(rows[0][positions.text + 3 :]):  # An export of several files names each.
        return False
    only_numbers = all(re.fullmatch(r"[-+\d.,e]*", cell) for row in rows for cell in row)
    return not only_numbers or rows[0][1] == ""


READER = TranscriptReader("ELAN export", (".txt", ".tsv", ".csv"), _recognises, _read, rank=110)
