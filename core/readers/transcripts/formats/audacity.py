"""Audacity's labels: a start, an end and a label on each line. A speaker may stand before the label."""

import re

from convolens.core.readers.report import FileReport
from convolens.core.readers.text import parse_number, parse_seconds
from convolens.core.readers.transcripts.headerless import all_rows, first_rows, separator_of
from convolens.core.readers.transcripts.names import split_names
from convolens.core.readers.transcripts.transcript import Conventions, Transcript, TranscriptFile, TranscriptReader
from convolens.core.signals.utterance import Utterance

DECIMAL = re.compile(r"\d+[.,]\d+")
NUMBER = re.compile(r"\d+([.,]\d+)?")


def _read(file: TranscriptFile) -> Transcript:
    utterances = []
    separator = separator_of(file) or "\t"
    for row, cells in all_rows(file).items():
        try:
            start, end = map(parse_seconds, cells[:2])
        except ValueError:
            raise file.error("expected a start and an end time, as in the rows above.", row) from None
        speaker = ""
        label = f"{separator} ".join(filter(None, cells[2:]))
        if separator == "\t" and any(cells[3:]):
            speaker = cells[2]
            label = " ".join(cells[3:])
        utterances.append(Utterance(start, end, speaker, "" if re.fullmatch(r"Sound \d+", label) else label, row))
    conventions = Conventions(empty_text="usually speech", names_once_per_turn=True)
    return Transcript(split_names(utterances), FileReport(format="Audacity labels"), conventions)


def _recognises(file: TranscriptFile) -> bool:
    """A spreadsheet drops the zeros of `3.000000`. A table of measurements has a third decimal, or more columns."""
    head = first_rows(file)
    rows = [row for row in head if len(row) > 1 and all(map(NUMBER.fullmatch, row[:2]))]
    if not rows or rows[0] != head[0]:
        return False
    most_columns = 4 if separator_of(file) == "\t" else 3  # Only a tab can set a speaker apart from the label.
    if any(rows[0][most_columns:]):
        return False
    has_decimals = any(DECIMAL.fullmatch(time) for row in rows for time in row[:2])
    measures = all(len(row) > 2 and DECIMAL.fullmatch(row[2]) for row in rows)
    rising = sum(parse_number(row[0]) <= parse_number(row[1]) for row in rows)
    return has_decimals and not measures and rising >= 0.75 * len(rows)


READER = TranscriptReader("Audacity labels", (".txt",), _recognises, _read, rank=100)
