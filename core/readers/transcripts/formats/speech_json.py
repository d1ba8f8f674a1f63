"""JSON from speech recognisers, and plain lists of timed words or turns."""

import json
import re
from dataclasses import replace
from typing import Any

import pandas as pd

from convolens.core.errors import listing
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table
from convolens.core.readers.text import column_key, parse_seconds
from convolens.core.readers.transcripts.columns import SPEAKER_TITLES, find_time_columns, times_not_recognised
from convolens.core.readers.transcripts.formats.json_layouts import LAYOUTS, Entries, Entry, objects_at
from convolens.core.readers.transcripts.names import split_names
from convolens.core.readers.transcripts.rows import TimedRows, holds_single_words, spoken_rows
from convolens.core.readers.transcripts.timed_words import LONGEST_PAUSE, join_words
from convolens.core.readers.transcripts.times import refuse_untimed, scaled
from convolens.core.readers.transcripts.transcript import Conventions, Transcript, TranscriptFile, TranscriptReader
from convolens.core.signals.utterance import NO_WORDS, Utterance

LONGEST_WORD = 3.0  # How long a word without times may have taken, in seconds.
USUAL_LISTS = ("segments", "utterances", "turns", "words")
MOST_KEYS = 50
JSON_LINES = re.compile(r"\{.*\} *\n\{")
# A recogniser puts the whole text first, so the head may hold no time.
RECOGNISER_OPENING = re.compile(
    r'"transcripts"\s*:\s*\[\s*\{\s*"transcript"|"alternatives"\s*:\s*\[\s*\{\s*"transcript"|"acoustic_model"|"systeminfo"'
    r'|"offsets"\s*:\s*\{\s*"from"|"timestamp"\s*:\s*\[\s*\d|"text"\s*:\s*"(?:[^"\\]|\\.){5000}'
)
TIMED_KEY = re.compile(r'"([^"\\]{1,40})"\s*:\s*"?\d')
SPEECH_KEY = re.compile(r'"(text|words?|speaker\w*|transcript|utterance|sentence|content)"\s*:', re.IGNORECASE)
ODD_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def _text(entry: Entry) -> str:
    return str(next((entry[key] for key in ("text", "word") if entry.get(key) is not None), ""))


def _is_timed(entry: Entry) -> bool:
    return entry.get("start") is not None and entry.get("end") is not None


def _utterance(entry: Entry, speaker: str = "") -> Utterance:
    named = next((entry[key] for key in SPEAKER_TITLES if entry.get(key) is not None), None)
    start, end = parse_seconds(str(entry["start"])), parse_seconds(str(entry["end"]))
    return Utterance(start, end, speaker if named is None else str(named), _text(entry))


def _timed_words(words: list[Entry], segment: Utterance | None, per_second: int) -> list[Utterance]:
    """WhisperX cannot time digits. Such words fill the time between their neighbours, or up to the segment's edge."""
    timed: list[Utterance] = []
    waiting: list[Entry] = []

    def place_waiting(following: Utterance | None) -> None:
        longest = LONGEST_WORD * len(waiting)
        if timed:
            neighbour = timed[-1]
            start = neighbour.end
            limit = segment.end if segment else start
            if following:
                limit = following.start
            end = max(start, min(limit, start + longest))
        elif following:
            neighbour = following
            end = following.start
            start = min(end, max(segment.start, end - longest)) if segment else end
        else:
            return
        timed.extend(Utterance(start, end, neighbour.speaker, _text(word)) for word in waiting[:1])
        timed.extend(Utterance(end, end, neighbour.speaker, _text(word)) for word in waiting[1:])
        waiting.clear()

    for entry in words:
        if not _is_timed(entry):
            waiting.append(entry)
            continue
        [word] = scaled([_utterance(entry, segment.speaker if segment else "")], per_second)
        if waiting:
            place_waiting(word)
        timed.append(word)
    if waiting:
        place_waiting(None)
    return timed


def _joined(words: list[Entry], segment: Utterance | None, per_second: int) -> list[Utterance]:
    texts = list(map(_text, words))
    spaced = sum(text.startswith(" ") for text in texts)
    carry_spaces = spaced > 0 and 2 * spaced >= len(texts)
    return join_words(_timed_words(words, segment, per_second), carry_spaces)


def _from_entries(file: TranscriptFile, entries: Entries, per_second: int, report: FileReport) -> list[Utterance]:
    """A segment's own times include silence, so its words' times are used where it has them."""
    if entries.are_words:
        report.use("utterance", "timed words", f"joined across pauses of up to {LONGEST_PAUSE:g} s")
        return _joined(entries.items, None, per_second)
    utterances = []
    untimed = []
    for number, entry in enumerate(entries.items, start=1):
        words = objects_at(entry, "words")
        if _is_timed(entry):
            [segment] = scaled([_utterance(entry)], per_second)
            utterances += _joined(words, segment, per_second) or [segment]
        elif _text(entry).strip():
            untimed.append(number)
    refuse_untimed(file, untimed, "this segment has no start or no end", "Fill in the times")
    report.leave_out("row", untimed, "it has no times")
    return utterances


def _plain_list(file: TranscriptFile, document: Entry) -> list[Entry]:
    """The document's list of timed entries, whatever its keys are called."""
    lists = [objects_at(document, key) for key in dict.fromkeys([*USUAL_LISTS, *document])]
    lists = [entries for entries in lists if entries]
    for entries in lists:
        if find_time_columns([column_key(key) for key in entries[0]], file.settings):
            return entries
    if lists:
        raise times_not_recognised(file, list(lists[0][0]))
    raise file.error(
        f"it has no list of timed words or segments. Its keys are {listing(document)}. "
        "Transcribe it again with timestamps, or export it as .vtt or .srt."
    )


def _read_plain_list(file: TranscriptFile, entries: list[Entry]) -> Transcript:
    """Read as a table whose columns are the keys."""
    keys = dict.fromkeys(key for entry in entries for key, value in entry.items() if not isinstance(value, list | dict))
    titles = {column_key(key): key for key in [*keys][:MOST_KEYS]}
    cells = {
        key: ["" if entry.get(title) is None else str(entry[title]).strip() for entry in entries]
        for key, title in titles.items()
    }
    table = Table(file.path, pd.DataFrame(cells, range(1, len(entries) + 1), dtype="str"), titles, None, list(keys))
    times = find_time_columns(list(titles), file.settings)
    if times is None:
        raise times_not_recognised(file, list(keys))
    report = FileReport(format="JSON list")
    rows = TimedRows.from_table(file, table, times, from_elan=False)
    spoken = spoken_rows(rows, rows.other_columns(), report)
    utterances = rows.in_seconds(spoken.utterances, report)
    rows.leave_out_columns(report)
    if holds_single_words(spoken.text) or any(entry.get("type") == "word" for entry in entries):
        utterances = join_words([word for word in utterances if word.text])
    has_segments = spoken.text is not None and spoken.text.key == "text"  # As a recogniser's are, empty ones too.
    return Transcript(split_names(utterances), report, Conventions(empty_text="silence" if has_segments else None))


def _document(file: TranscriptFile) -> Entry:
    def with_plain_keys(entry: Entry) -> Entry:
        return {key.strip().lower(): value for key, value in entry.items()}

    try:
        if JSON_LINES.match(file.head):
            document: Any = [
                json.loads(line, object_hook=with_plain_keys) for line in file.text.split("\n") if line.strip()
            ]
        else:
            document = json.loads(file.text, object_hook=with_plain_keys)
    except (ValueError, RecursionError) as error:
        raise file.error(f"not valid JSON ({error}). Export it again.") from None
    if isinstance(document, dict):
        return document
    entries = objects_at(document)
    return {"words" if entries and "word" in entries[0] else "segments": entries}


def _name_speakers(entries: Entries, key: str) -> None:
    for entry in entries.items:
        for part in (entry, *objects_at(entry, "words")):
            if key in part:
                part["speaker"] = part[key]


def _read(file: TranscriptFile) -> Transcript:
    document = _document(file)
    for layout in LAYOUTS:
        report = FileReport(format=f"{layout.name} JSON")
        try:
            entries = layout.entries(document)
            if entries is None:
                continue
            if file.settings.speaker:
                _name_speakers(entries, file.settings.speaker.lower())
            utterances = _from_entries(file, entries, layout.per_second, report)
        except ODD_SHAPE:
            raise file.error(
                f"it looks like {layout.name}'s JSON, but a time or a text in it is missing or damaged. "
                "Export it again, or as .vtt or .srt."
            ) from None
        heard = [replace(utterance, text=utterance.text.strip() or NO_WORDS) for utterance in utterances]
        return Transcript(heard, report, Conventions(brackets="remarks"))
    return _read_plain_list(file, _plain_list(file, document))


def _recognises(file: TranscriptFile) -> bool:
    if not re.match(r'\s*(\[\s*)?\{\s*"', file.head):
        return False
    if RECOGNISER_OPENING.search(file.head):
        return True
    keys = list(dict.fromkeys(map(column_key, TIMED_KEY.findall(file.head))))
    is_about_speech = SPEECH_KEY.search(file.head) or file.settings.text or file.settings.speaker
    is_list = JSON_LINES.match(file.head) or re.search(r"\[\s*\{", file.head)
    return bool(is_about_speech and is_list and find_time_columns(keys, file.settings))


READER = TranscriptReader("JSON", (".json", ".jsonl"), _recognises, _read, rank=50)
