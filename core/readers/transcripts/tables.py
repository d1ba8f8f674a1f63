"""Transcripts as tables: with a header, or ELAN's tab export and Audacity's labels, which have none."""

import csv
import re
from pathlib import Path

import numpy as np

from core.arrays import Array
from core.errors import InputError, place
from core.readers.table import WORKBOOKS, NoHeader, Table, read_table
from core.readers.text import parse_seconds, read_text
from core.readers.transcripts.utterance import Utterance, split_speaker_names

UNIT = r"(?:_?time)?(?:_(?:s|secs?|seconds|ss_msec|hh_mm_ss(?:_ms)?|(ms|msec|milliseconds)))?"
START = re.compile(rf"(?:start|begin|onset|from|tmin|開始){UNIT}")
END = re.compile(rf"(?:end|stop|offset|to|tmax|終了){UNIT}")
SPEAKER = ("speaker", "speaker_id", "speaker_name", "tier", "participant", "person", "who", "name", "話者")
TEXT = ("text", "utterance", "transcript", "transcription", "annotation", "content", "words", "label", "発話")
SPACED_THOUSANDS = re.compile(r"\d{1,3}([\s'’]\d{3})+")


def read_any_table(path: Path) -> list[Utterance]:
    try:
        table = read_table(
            path,
            lambda keys: all(any(map(pattern.fullmatch, keys)) for pattern in (START, END)),
            "'start', 'end', 'speaker' and 'text' (or ELAN's tab export, or Audacity's labels)",
        )
    except NoHeader:
        if path.suffix.lower() not in WORKBOOKS and (utterances := _without_header(path)):
            return utterances
        raise
    (start, start_named), (end, _) = _times(table, START), _times(table, END)
    whispers_own = list(table.cells) == ["start", "end", "text"] and table.separator == "\t"
    if whispers_own and not start_named and not (end % 1).any() and np.median(end - start) >= 100:
        start, end = start / 1000, end / 1000
    blank = [""] * len(start)
    speakers, texts = (table.cells[column] if (column := table.first(names)) else blank for names in (SPEAKER, TEXT))
    rows = zip(start.tolist(), end.tolist(), speakers, texts, strict=True)
    return split_speaker_names([Utterance(*row) for row in rows])


def _times(table: Table, pattern: re.Pattern[str]) -> tuple[Array, bool]:
    """The times in seconds, and whether the header says that they were milliseconds."""
    match = next(match for key in table.cells if (match := pattern.fullmatch(key)))
    times = table.numbers(match[0]) / 1000 if match[1] else table.seconds(match[0])
    if np.isnan(times).any():
        row = table.cells.index[np.isnan(times)][0]
        raise InputError(f"{place(table.path, row)}: '{table.titles[match[0]]}' is empty. Every utterance needs times.")
    return times, bool(match[1])


def _timed_rows(text: str, separator: str) -> dict[int, list[str]]:
    """By row number, from the first row that holds two times. Only a cell that is quoted whole loses its quotes."""
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        raw = line.split("\t") if separator == "\t" else next(csv.reader([line], delimiter=separator), [])
        cells = [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in raw]
        cells[1:-1] = [re.sub(r"\D", "", cell) if SPACED_THOUSANDS.fullmatch(cell) else cell for cell in cells[1:-1]]
        # Audacity's frequency ranges start with a backslash, and ELAN's notes on the file with a hash.
        if any(cells) and not cells[0].startswith(("\\", "#")) and (rows or sum(map(_is_time, cells)) >= 2):
            rows[number] = cells
    return rows


def _is_time(cell: str) -> bool:
    return bool(re.fullmatch(r"(\d+:\d\d:)?\d+([.,]\d+)?", cell))


def _without_header(path: Path) -> list[Utterance]:
    content = read_text(path)
    lines = next(filter(None, (_timed_rows(content, separator) for separator in "\t;,")), None)
    if not lines:
        return []
    rows = list(lines.values())
    audacity = all(re.fullmatch(r"\d+[.,]\d+", cell) for cell in rows[0][:2])
    layout = (0, 1, 1, 2) if audacity else _elan_layout(rows)
    if layout is None:
        return []
    start, end, per_second, text = layout
    if not audacity:
        _refuse_thousands_marks(path, [cell for row in rows for cell in row[start : start + 1] + row[end : end + 1]])
    utterances = []
    for number, row in lines.items():
        label = row[text] if text < len(row) else ""
        try:
            times = parse_seconds(row[start]) / per_second, parse_seconds(row[end]) / per_second
        except (ValueError, IndexError):
            raise InputError(
                f"{place(path, number)}: expected a start and an end time, as in the rows above."
            ) from None
        if audacity:
            utterances.append(Utterance(*times, "", "" if re.fullmatch(r"(Sound )?\d+", label) else label))
        else:
            utterances.append(Utterance(*times, row[0], label, row[1] if start > 1 else ""))
    return split_speaker_names(utterances)


def _refuse_thousands_marks(path: Path, times: list[str]) -> None:
    """`750` beside `1,500` is either 750 s beside 1.5 s, or milliseconds."""
    marked = [cell for cell in times if not cell.isdecimal()]
    plain = [cell for cell in times if re.fullmatch(r"\d{3}", cell)]
    if marked and plain and all(re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", cell) for cell in marked):
        raise InputError(
            f"{path.name}: the times '{plain[0]}' and '{marked[0]}' could be seconds, or milliseconds with a thousands "
            "separator. Export the file from ELAN again, or remove the separators."
        )


def _elan_layout(rows: list[list[str]]) -> tuple[int, int, int, int] | None:
    """The columns of start and end, their unit, and the column of the text.

    After the tier and perhaps its participant come the start, the end and perhaps the duration, each in up to three
    notations. The first two columns in one notation are therefore the start and the end.
    """
    rows = [row for row in rows if len(row) >= len(rows[0]) - 1]
    notations = {}
    for column in range(1, len(rows[0]) - 1):
        cells = [row[column] for row in rows]
        if all(re.fullmatch(r"\d+", cell) for cell in cells):
            notations[column] = "milliseconds"
        elif all(re.fullmatch(r"\d+([.,]\d+)?", cell) for cell in cells):
            notations[column] = "seconds"
        elif re.fullmatch(r"\d+:\d\d:\d\d[.,]\d+", cells[0]):
            notations[column] = "clock"
        elif notations and all(re.fullmatch(r"[\d\s.,:]*", cell) for cell in cells):
            notations[column] = "other"
    for notation in ("clock", "seconds", "milliseconds"):
        columns = [column for column in notations if notations[column] == notation]
        if len(columns) >= 2:
            start, end = columns[-3:][:2]  # A fourth would be a numbered participant.
            return start, end, 1000 if notation == "milliseconds" else 1, max(notations) + 1
    return None
