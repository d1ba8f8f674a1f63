"""Utterances from rows with named cells: a table's, or the entries of a JSON list."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from convolens.core.errors import listing
from convolens.core.readers.advice import toml_text
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import MISSING, Table
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.readers.transcripts.columns import (
    Column,
    TimeColumn,
    TimeColumns,
    find_speaker_and_text,
    is_time_title,
)
from convolens.core.readers.transcripts.tags import spoken
from convolens.core.readers.transcripts.times import (
    in_seconds,
    is_plain_number,
    per_second,
    refuse_untimed,
    require_plausible_clock,
    time_parser,
)
from convolens.core.readers.transcripts.transcript import TranscriptFile
from convolens.core.signals.utterance import NO_WORDS, UNKNOWN_SPEAKER, Utterance

NOTHING = {"", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "<NA>"}  # As programs write an empty cell.
CONVERSATION_TITLE = re.compile(
    r"(conversation|conv|dialog(ue)?|session|dyad|pair|recording|meeting|call|file)_?(id|name|number|no)?"
)
SPEAKING_TITLE = re.compile(r"(is_?)?(speaking|speech|talking|voiced)|vad")
KIND_TITLE = re.compile(r"((event|segment|annotation)_)?(type|kind)|event|category|modality|behaviou?r")
SPOKEN_KINDS = {"speech", "talk", "utterance", "verbal", "speaking"}
SILENT_KINDS = {
    "gesture",
    "gaze",
    "nod",
    "smile",
    "action",
    "nonverbal",
    "silence",
    "pause",
    "noise",
    "comment",
    "note",
}
NOT_SECONDS = re.compile(r"\d ?[cfmuμ]", re.IGNORECASE)  # `1500 ms`, `2 min`


@dataclass(frozen=True)
class TimedRows:
    """A table, and each row's times as it wrote them. Rows without times have NaN."""

    file: TranscriptFile
    table: Table
    times: TimeColumns
    spans: list[Utterance]
    notation: str | None  # None for plain numbers, whose unit is still open.

    @classmethod
    def from_table(cls, file: TranscriptFile, table: Table, times: TimeColumns, from_elan: bool) -> "TimedRows":
        """Clock times become seconds here. Plain numbers wait for `in_seconds`, which judges their unit."""
        columns = (times.start, times.end)
        cells = [cell for column in columns for cell in table.cells[column.key] if normalize_text(cell) not in MISSING]
        if all(map(is_plain_number, cells)):
            notation = None
            starts, ends = (table.numbers(column.key).tolist() for column in columns)
            if times.end.unit and times.end.unit != (start_unit := times.start.unit or file.settings.unit or "s"):
                ends = [end * per_second(file, start_unit) / per_second(file, times.end.unit) for end in ends]
        else:
            parse, notation = time_parser(file, cells, "ELAN" if from_elan else "other")
            starts, ends = (_parsed(file, table, column, parse) for column in columns)
        if times.end_is_duration:
            ends = [start + duration for start, duration in zip(starts, ends, strict=True)]
        spans = [
            Utterance(start, end, row=row) for start, end, row in zip(starts, ends, table.cells.index, strict=True)
        ]
        return cls(file, table, times, spans, notation)

    def other_columns(self) -> dict[str, Column]:
        """The columns that hold no times, by key."""
        cells = self.table.cells
        in_time = cells.iloc[pd.Series([span.start for span in self.spans]).sort_values(kind="stable").index]
        keys = [
            key for key in cells if key not in (self.times.start.key, self.times.end.key) and not is_time_title(key)
        ]
        return {key: Column(key, self.table.titles[key], in_time[key].tolist()) for key in keys}

    def cells_of(self, column: Column | None) -> list[str]:
        """In the file's order, as `spans` are. Without a column, every cell is empty."""
        return self.table.cells[column.key].tolist() if column else [""] * len(self.spans)

    def in_seconds(
        self, utterances: list[Utterance], report: FileReport, usual_unit: str | None = None
    ) -> list[Utterance]:
        """These utterances of the rows, less those without times."""
        untimed = [utterance for utterance in utterances if math.isnan(utterance.duration)]
        lost = [utterance.row or 0 for utterance in untimed if spoken(utterance.text) or not utterance.text]
        refuse_untimed(self.file, lost, "this utterance has no start or no end", "Fill in the times")
        report.leave_out("row", (utterance.row for utterance in untimed), "it has no times")
        timed = [utterance for utterance in utterances if not math.isnan(utterance.duration)]

        end_role = "duration" if self.times.end_is_duration else "end"
        titles = {"start": self.table.titles[self.times.start.key], end_role: self.table.titles[self.times.end.key]}
        notation = self.notation
        if notation is None:
            # A title's own unit holds, unless the study names that column and gives another.
            title_holds = self.times.start.unit and column_key(self.file.settings.start or "") != self.times.start.key
            lines = [f"{role} = {toml_text(title)}" for role, title in titles.items()] if title_holds else []
            timed, notation = in_seconds(self.file, timed, self.times.start.unit or usual_unit, lines)
        else:
            require_plausible_clock(self.file, timed)
        for role, title in titles.items():
            report.use("column", title, f"{role}, in {notation}")
        return timed

    def leave_out_columns(self, report: FileReport) -> None:
        """Report the columns that nothing has used."""
        used = {used.name for used in report.used if used.part == "column"}
        report.leave_out("column", (title for title in self.table.header if title not in used), "it is not needed")


def _parsed(file: TranscriptFile, table: Table, column: TimeColumn, parse: Callable[[str], float]) -> list[float]:
    """A column in seconds, where some times of the table are clock times or have units."""
    cells = table.cells[column.key]
    plain = [cell for cell in cells if is_plain_number(cell)]
    unit = column.unit or file.settings.unit
    if plain and not unit and any(NOT_SECONDS.search(cell) for cell in cells):
        title = table.titles[column.key]
        raise file.error(f"column '{title}' has '{plain[0]}' beside times with units. Give each time its unit.")
    seconds = []
    for row, cell in cells.items():
        try:
            scale = per_second(file, unit) if unit and is_plain_number(cell) else 1
            seconds.append(math.nan if normalize_text(cell) in MISSING else parse(cell) / scale)
        except ValueError:
            raise file.error(
                f"column '{table.titles[column.key]}' should hold a time from the start of the recording, but has "
                f"'{cell[:30]}'. Write it like 75.5 or 0:01:15.5.",
                row,
            ) from None
    return seconds


@dataclass(frozen=True)
class SpokenRows:
    """An utterance a row, still in the table's own unit of time, and the columns that it came from."""

    utterances: list[Utterance]
    speaker: Column | None
    text: Column | None


def _require_one_conversation(file: TranscriptFile, columns: dict[str, Column], speaker: Column | None) -> None:
    """Conversations that each start at 0 would be laid over one another. One recording for each speaker is fine."""
    for key, column in columns.items():
        if column is speaker or not CONVERSATION_TITLE.fullmatch(key):
            continue
        cells = [cell for cell in column.cells if cell]
        interleaved = len(list(groupby(cells))) > len(set(cells))
        pairs = set(zip(column.cells, speaker.cells, strict=True)) if speaker else set()
        if interleaved and len(pairs) != len(set(column.cells)):
            raise file.error(
                f"its column '{column.title}' shows several conversations at the same times "
                f"({listing(dict.fromkeys(cells), 4)}). Save each as a file of its own."
            )


def _values_without_speech(column: Column) -> set[str]:
    """Those by which a column such as `speaking` or `type` says that nobody speaks in a row."""
    values = set(map(normalize_text, column.cells)) - {""}
    if SPEAKING_TITLE.fullmatch(column.key) and values <= {"0", "1", "false", "true", "no", "yes"}:
        return values & {"0", "false", "no"}
    if KIND_TITLE.fullmatch(column.key) and values & SPOKEN_KINDS:
        return values & SILENT_KINDS
    return set()


def spoken_rows(rows: TimedRows, columns: dict[str, Column], report: FileReport) -> SpokenRows:
    """Give each row its speaker and text, from the `columns` that hold them."""
    speaker, text = find_speaker_and_text(rows.file, columns, rows.table.header)
    _require_one_conversation(rows.file, columns, speaker)
    for role, column in (("speaker", speaker), ("text", text)):
        if column:
            report.use("column", column.title, role)
    names = rows.cells_of(speaker)
    # "NA" can be someone's initials, and `nan` cannot.
    no_names = NOTHING - {"", "NA"}
    names = [UNKNOWN_SPEAKER if name in no_names else name for name in names]
    texts = ["" if cell in NOTHING else cell for cell in rows.cells_of(text)]
    for column in columns.values():
        if column is not speaker and (silent := _values_without_speech(column)):
            report.use("column", column.title, "which rows are speech")
            kinds = map(normalize_text, rows.cells_of(column))
            texts = [NO_WORDS if kind in silent else said for kind, said in zip(kinds, texts, strict=True)]
    utterances = [
        Utterance(span.start, span.end, name, said, span.row)
        for span, name, said in zip(rows.spans, names, texts, strict=True)
    ]
    return SpokenRows(utterances, speaker, text)


def holds_single_words(text: Column | None) -> bool:
    """Whether each row is a word, so that rows have to be joined into utterances."""
    return text is not None and text.key in ("word", "token") and all(len(cell.split()) <= 2 for cell in text.filled)
