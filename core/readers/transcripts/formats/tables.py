"""Transcripts as tables with a header, in text files or workbooks."""

import csv
import re
from collections import Counter
from dataclasses import replace
from statistics import median

from convolens.core.errors import InputError
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import HEADER_WITHIN, SEPARATORS, WORKBOOKS, NoHeader, Table, read_table
from convolens.core.readers.text import column_key
from convolens.core.readers.transcripts.columns import (
    LIKELY_SPEAKER_TITLES,
    LIKELY_TEXT_TITLES,
    NOT_SAID,
    SPEAKER_TITLES,
    TEXT_TITLES,
    Column,
    find_time_columns,
    times_not_recognised,
)
from convolens.core.readers.transcripts.formats import elan
from convolens.core.readers.transcripts.names import split_names
from convolens.core.readers.transcripts.rows import SpokenRows, TimedRows, holds_single_words, spoken_rows
from convolens.core.readers.transcripts.tier_content import Tier
from convolens.core.readers.transcripts.tiers import from_tiers, tiers_of_rows
from convolens.core.readers.transcripts.timed_words import join_words
from convolens.core.readers.transcripts.transcript import Conventions, Transcript, TranscriptFile, TranscriptReader
from convolens.core.signals.utterance import Utterance, by_speaker

END_OF_RECORDING = "[end of recording]"  # Closes the transcripts that Convolens writes.
ELAN_TITLE = re.compile(r"begin time - ", re.IGNORECASE)
TIME = re.compile(r"[-+]?\d[\d.,:;]* ?[^\W\d]*|\.\d+|[\d.]+e[-+]?\d+")
FILE_NAME = re.compile(r"\S*\.(csv|tsv|txt|json|eaf|textgrid|vtt|srt|cha|rttm|wav|flac|mp3|m4a|mp4|mov)", re.IGNORECASE)


def _has_stray_quotes(file: TranscriptFile) -> bool:
    """Whisper and ELAN never quote a cell. A cell that really spans lines leaves a line without tabs."""
    if file.suffix in WORKBOOKS or "\t" not in file.head:
        return False
    lines = [line for line in file.text.split("\n") if line.strip()]
    first_open = next((position for position, line in enumerate(lines) if line.count('"') % 2), None)
    return first_open is not None and all("\t" in line for line in lines[first_open:])


def _read_table(file: TranscriptFile) -> Table:
    try:
        return read_table(
            file.path,
            lambda keys: find_time_columns(keys, file.settings) is not None,
            "'start' and 'end'",
            encodings=file.encodings,
            quoted=not _has_stray_quotes(file),
        )
    except NoHeader as error:
        raise times_not_recognised(file, error.titles) from None


def _tier_columns(file: TranscriptFile, columns: dict[str, Column], from_elan: bool) -> list[Column]:
    """The columns that each hold a tier, as in ELAN's export with a separate column for each."""
    titled = (*SPEAKER_TITLES, *LIKELY_SPEAKER_TITLES, "annotation")
    stated = [column_key(title) for title in (file.settings.speaker, file.settings.text) if title]
    if any(key in columns for key in (*titled, *stated)):
        return []
    if from_elan:
        return [column for key, column in columns.items() if key not in ("file", "file_path")]
    worded = [column for key, column in columns.items() if column.has_words and not NOT_SAID.search(key)]
    rows = list(zip(*(column.cells for column in worded), strict=True))
    take_turns = sum(sum(map(bool, row)) == 1 for row in rows) >= 0.8 * len(rows)
    has_text_column = any(key in columns for key in (*TEXT_TITLES, *LIKELY_TEXT_TITLES))
    each_speaks = all(any(column.cells) and not all(column.cells) for column in worded)
    return worded if len(worded) > 1 and take_turns and each_speaks and not has_text_column else []


def _without_slices(annotations: list[Utterance]) -> list[Utterance]:
    """ELAN can cut an annotation wherever another tier's begins or ends, and repeats its text in each piece."""
    whole: list[Utterance] = []
    for piece in sorted(annotations):
        if whole and piece.text == whole[-1].text and piece.start <= whole[-1].end:
            whole[-1] = replace(whole[-1], end=max(piece.end, whole[-1].end))
        else:
            whole.append(piece)
    return whole


def _read_tier_columns(rows: TimedRows, columns: list[Column], report: FileReport) -> Transcript:
    annotations = []
    for column in columns:
        report.use("column", column.title, "a tier")
        cells = zip(rows.spans, rows.cells_of(column), strict=True)
        annotations += [replace(span, speaker=column.title, text=cell) for span, cell in cells if cell]
    tiers = [
        Tier(name, _without_slices(on_tier))
        for name, on_tier in by_speaker(rows.in_seconds(annotations, report)).items()
    ]
    return from_tiers(tiers, report, elan.CONVENTIONS)


def _is_from_whisper(table: Table, utterances: list[Utterance]) -> bool:
    """Its .tsv is in milliseconds, and does not say so."""
    if list(table.cells) != ["start", "end", "text"] or table.separator != "\t":
        return False
    whole_numbers = all(utterance.end % 1 == 0 for utterance in utterances)
    return whole_numbers and median(utterance.duration for utterance in utterances) >= 100


def _participants(rows: TimedRows, columns: dict[str, Column], spoken: SpokenRows) -> dict[str, list[str]]:
    """Each speaker's values in the other columns that can name a person."""
    aliases: dict[str, set[str]] = {}
    for key in ("participant", "participant_id", "name", "speaker_name", "speaker_id"):
        if spoken.speaker and key in columns:
            for utterance, alias in zip(spoken.utterances, rows.cells_of(columns[key]), strict=True):
                aliases.setdefault(utterance.speaker, set()).add(alias)
    return {speaker: sorted(names - {""}) for speaker, names in aliases.items()}


def _read_utterance_rows(rows: TimedRows, columns: dict[str, Column], report: FileReport) -> Transcript:
    spoken = spoken_rows(rows, columns, report)
    if rows.notation is None and any(utterance.text == END_OF_RECORDING for utterance in spoken.utterances):
        # Convolens wrote this file. An empty text is detected speech for which Whisper gave no words.
        conventions = Conventions(empty_text="speech", brackets="remarks")
        utterances = replace(rows, notation="seconds").in_seconds(spoken.utterances, report)
        return Transcript(utterances, report, conventions)
    if rows.notation is None and _is_from_whisper(rows.table, spoken.utterances):
        utterances = split_names(rows.in_seconds(spoken.utterances, report, "ms"))
        return Transcript(utterances, report, Conventions(empty_text="silence", brackets="remarks"))
    utterances = rows.in_seconds(spoken.utterances, report)
    aliases = _participants(rows, columns, spoken)
    if spoken.speaker and spoken.speaker.key == "tier":
        participants = {tier: min(names) for tier, names in aliases.items() if names}
        return from_tiers(tiers_of_rows(utterances, participants), report, elan.CONVENTIONS)
    if holds_single_words(spoken.text):
        utterances = join_words(sorted(utterances, key=lambda word: word.start))
    return Transcript(split_names(utterances), report, Conventions(names_once_per_turn=True), aliases)


def _read(file: TranscriptFile) -> Transcript:
    table = _read_table(file)
    times = find_time_columns(list(table.cells), file.settings)
    assert times is not None  # That is how the header was found.
    from_elan = any(map(ELAN_TITLE.match, table.header))
    report = table.report
    report.format = f"{'ELAN export' if from_elan else 'table'} ({report.format})"
    rows = TimedRows.from_table(file, table, times, from_elan)
    columns = rows.other_columns()
    if tier_columns := _tier_columns(file, columns, from_elan):
        transcript = _read_tier_columns(rows, tier_columns, report)
    else:
        transcript = _read_utterance_rows(rows, columns, report)
    rows.leave_out_columns(report)
    return transcript


def _first_rows(file: TranscriptFile) -> list[dict[str, str]] | None:
    """The first rows below a header with times, by key. None without such a header."""
    if file.suffix in WORKBOOKS:
        try:
            return _read_table(file).cells.head(HEADER_WITHIN).to_dict("records")
        except InputError:
            return None
    lines = [line[:5000] for line in file.head.replace("\0", "").split("\n", 2 * HEADER_WITHIN)[: 2 * HEADER_WITHIN]]
    for separator in SEPARATORS:
        cells = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        for position, row in enumerate(cells[:HEADER_WITHIN]):
            if 1 < len(row) < 200 and find_time_columns(keys := [column_key(cell) for cell in row], file.settings):
                below = (row for row in cells[position + 1 :] if any(row))
                return [dict(zip(keys, map(str.strip, row), strict=False)) for row in below]
    return None


def has_header(file: TranscriptFile) -> bool:
    """Whether the file is a workbook, or has a header with a start and an end."""
    return file.suffix in WORKBOOKS or _first_rows(file) is not None


def has_columns(file: TranscriptFile) -> bool:
    """Whether most of the first lines have as many separators, which prose does not."""
    lines = [line for line in file.head.split("\n", 20)[:20] if line.strip()]
    counts = Counter(
        (separator, line.count(separator)) for line in lines for separator in SEPARATORS if separator in line
    )
    return max(counts.values(), default=0) >= max(2, 0.7 * len(lines))


def _recognises(file: TranscriptFile) -> bool:
    """Questionnaires and lists of recordings can have a start and an end too."""
    rows = _first_rows(file)
    if not rows or not (times := find_time_columns(list(rows[0]), file.settings)):
        return False
    if 2 * sum(bool(TIME.fullmatch(row.get(times.start.key, ""))) for row in rows) < len(rows):
        return False
    keys = list(rows[0])
    texts = (*TEXT_TITLES, *LIKELY_TEXT_TITLES, column_key(file.settings.text or ""))
    if any(row.get(key) and not FILE_NAME.fullmatch(row[key]) for row in rows for key in texts):
        return True
    if "conversation" in keys and "participant" in keys:
        return False
    people = [[row.get(key) for row in rows] for key in keys if key in (*LIKELY_SPEAKER_TITLES, "id", "subject")]
    one_row_each = len(rows) > 2 and any(len(set(names)) == len(names) for names in people)
    return not one_row_each or any(key in SPEAKER_TITLES for key in keys)


READER = TranscriptReader(
    "table", (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"), _recognises, _read, rank=60
)
