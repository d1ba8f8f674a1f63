"""Which columns of a table, or keys of a JSON list, hold the times, the speaker and the text."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from convolens.core.errors import InputError, listing
from convolens.core.readers.advice import toml_text
from convolens.core.readers.table import MISSING
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.readers.time_units import UNIT_BY_SPELLING, unit_named
from convolens.core.readers.transcripts.labels import holds_words
from convolens.core.readers.transcripts.settings import Transcripts, lines_to_add
from convolens.core.readers.transcripts.tags import bare_words
from convolens.core.readers.transcripts.transcript import TranscriptFile

OF_WHAT = r"(?:(?P<of_what>turn|utterance|utt|segment|seg|speech|sentence|phrase|ipu|word|time|timestamp|t)_?)?"
UNITS = "|".join(sorted(UNIT_BY_SPELLING, key=len, reverse=True))
NOTATIONS = r"(?:hh?_)?mm_ss(?:_(?:ms|ff|m{3}))?|(?:smpte_)?timecode\w*|tc|pal(?:_50)?|ntsc"
ENDING = rf"(?:_?(?:time|timestamp|offset|at|時間|時刻))?(?:_?(?:in_)?(?:{NOTATIONS}|(?P<unit>{UNITS})))?"
TIME_TITLES = {
    "start": re.compile(rf"{OF_WHAT}(?:start|begin|onset|from|tmin|xmin|開始){ENDING}"),
    "end": re.compile(rf"{OF_WHAT}(?:end|stop|finish|offset|to|tmax|xmax|終了){ENDING}"),
    "duration": re.compile(rf"{OF_WHAT}(?:duration|dur){ENDING}"),
}
SPEAKER_TITLES = (
    "speaker",
    "speaker_id",
    "speaker_name",
    "speaker_label",
    "speakerid",
    "speakername",
    "spk",
    "話者",
    "発話者",
)
# These may also be about the whole file, so one that changes from row to row is preferred.
LIKELY_SPEAKER_TITLES = ("tier", "participant", "person", "who", "name", "talker", "role", "participant_id", "channel")
TEXT_TITLES = ("text", "utterance", "transcript", "transcription", "sentence", "発話", "発話内容")
# These may also hold codes.
LIKELY_TEXT_TITLES = ("annotation", "content", "words", "label", "value", "word", "token")
NOT_SAID = re.compile(r"(^|_)(notes?|comments?|remarks?|files?|filename|path|date|translation|備考)(_|$)")
ROWS_SAMPLED = 2000


@dataclass(frozen=True)
class TimeColumn:
    """A column of times, and what its title says of them."""

    key: str
    unit: str | None = None  # As the title states it.
    of_what: str = ""  # `turn` in `turn_start`


@dataclass(frozen=True)
class TimeColumns:
    """The two columns that time each row."""

    start: TimeColumn
    end: TimeColumn
    end_is_duration: bool


def _time_candidates(role: str, keys: list[str], stated: str | None) -> list[TimeColumn]:
    """The best first: the unit of a title such as `start_ms` is certain, and a clock time's fraction is not."""
    if stated and (key := column_key(stated)) in keys:
        match = TIME_TITLES[role].fullmatch(key)
        last_word = key.rpartition("_")[2]
        unit = match["unit"] if match else last_word
        return [TimeColumn(key, unit_named(unit or ""))]
    matches = filter(None, map(TIME_TITLES[role].fullmatch, keys))
    columns = [TimeColumn(match[0], unit_named(match["unit"] or ""), match["of_what"] or "") for match in matches]
    rank_of_what = {"": 1, "word": 0 if "word" in keys else 3}  # A row is a word if a column holds one.
    rank_of_unit = {"s": 0, "ms": 0, None: 1}
    return sorted(columns, key=lambda column: (rank_of_what.get(column.of_what, 2), rank_of_unit.get(column.unit, 2)))


def find_time_columns(keys: list[str], settings: Transcripts) -> TimeColumns | None:
    """The columns that the settings name, or else those with usual titles."""
    starts = _time_candidates("start", keys, settings.start)
    if not starts:
        return None
    start = starts[0]
    other_keys = [key for key in keys if key != start.key]
    wants_duration = settings.duration and column_key(settings.duration) in keys
    for role in ("duration",) if wants_duration else ("end", "duration"):
        if ends := _time_candidates(role, other_keys, getattr(settings, role)):
            end = min(ends, key=lambda column: (column.of_what != start.of_what, column.unit != start.unit))
            return TimeColumns(start, end, role == "duration")
    return None


def is_time_title(key: str) -> bool:
    """Whether a key is a usual one for a start, an end or a duration."""
    return any(pattern.fullmatch(key) for pattern in TIME_TITLES.values())


def times_not_recognised(file: TranscriptFile, titles: list[str]) -> InputError:
    """The error for a table without known time columns, with the settings that would name them."""
    settings = file.settings
    keys = {column_key(title): title for title in titles}
    lines = []
    for role in ("start", "end"):
        known = _time_candidates(role, list(keys), getattr(settings, role))
        lines.append(f"{role} = {toml_text(keys[known[0].key]) if known else toml_text('TITLE')}")
    lines[1] += '  # or: duration = "TITLE"'
    return file.error(
        f"no columns were recognised as each utterance's start and end. The headers found are "
        f"{listing((title[:30] for title in titles), 20)}. If this is a transcript, name its columns in study.toml:"
        + lines_to_add(*lines, 'speaker = "TITLE"  # or false', 'text = "TITLE"  # or false')
    )


@dataclass(frozen=True)
class Column:
    """A column that may hold the speaker or the text. Its `cells` are in order of time."""

    key: str
    title: str
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if normalize_text(cell) not in MISSING][:ROWS_SAMPLED]

    @cached_property
    def values(self) -> set[str]:
        return set(self.filled)

    @property
    def run_count(self) -> int:
        """How many runs of equal cells it has: 3 in `A A B A`."""
        return len(list(groupby(self.filled)))

    @property
    def has_words(self) -> bool:
        return holds_words(self.values) and any(map(bare_words, self.values))

    @property
    def reads_like_speech(self) -> bool:
        """Varied words, where codes and names would repeat."""
        if NOT_SAID.search(self.key) or not self.has_words or (len(self.values) == 1 and len(self.cells) > 2):
            return False
        return len(self.values) > min(30, len(self.filled) / 2)

    @property
    def reads_like_speakers(self) -> bool:
        """A few short values, which take turns."""
        if not 1 < len(self.values) <= 12 or 2 * len(self.filled) < min(len(self.cells), ROWS_SAMPLED):
            return False
        if any(len(value.split()) > 3 or re.fullmatch(r"[-+]?\d*[.,:][\d.,:]+", value) for value in self.values):
            return False
        if all(value.lstrip("-").isdecimal() for value in self.values):
            is_count = re.search(r"(^|_)(n|num|number|count|words?|length)(_|$)", self.key)
            if is_count or len(self.values) > min(4, len(self.filled) / 2):
                return False
        return self.run_count > len(self.values) or len(self.cells) <= 3


def _stated(columns: dict[str, Column], title: str | bool | None) -> Column | None:
    return columns.get(column_key(title)) if isinstance(title, str) else None


def _not_recognised(file: TranscriptFile, role: str, likely: list[Column], header: list[str]) -> InputError:
    stated = getattr(file.settings, role)
    missing = f"it has no column '{stated}'" if stated else f"no column was recognised as the {role}"
    guess = f", but '{likely[0].title}' may hold the {role}" if likely else ""
    return file.error(
        f"{missing}{guess}. The headers found are {listing(header, 20)}. Say in study.toml which it is:"
        + lines_to_add(f"{role} = {toml_text(likely[0].title if likely else 'TITLE')}  # or false, if there is none")
    )


def _known_speaker(columns: dict[str, Column]) -> Column | None:
    certain = [columns[key] for key in SPEAKER_TITLES if key in columns and any(columns[key].cells)]
    likely = [columns[key] for key in LIKELY_SPEAKER_TITLES if key in columns and any(columns[key].cells)]
    changing = [column for column in likely if len(column.values) > 1]
    return next(iter(certain or changing or [column for column in likely if column.key != "channel"]), None)


def _known_text(columns: dict[str, Column]) -> Column | None:
    """A column of counts or ids is passed over for one with words, whatever its title."""
    known = [columns[key] for key in (*TEXT_TITLES, *LIKELY_TEXT_TITLES) if key in columns]
    certain = [column for column in known if column.key in TEXT_TITLES and column.has_words]
    if certain and "word" in columns and certain[0].run_count < columns["word"].run_count:
        return columns["word"]  # Each word's row repeats its whole sentence.
    spoken = [column for column in known if column.reads_like_speech]
    worded = [column for column in known if column.has_words]
    labels = [column for column in known if column.key in ("text", "label", "annotation", "value")]
    return next(iter(certain or spoken or worded or labels), None)


def find_speaker_and_text(
    file: TranscriptFile, columns: dict[str, Column], header: list[str]
) -> tuple[Column | None, Column | None]:
    """Among the columns that hold no times. An unknown one that may hold either is refused, not passed over."""
    settings = file.settings
    speaker = stated_speaker = _stated(columns, settings.speaker)
    text = stated_text = _stated(columns, settings.text)

    def unused() -> dict[str, Column]:
        return {key: column for key, column in columns.items() if column is not speaker and column is not text}

    if speaker is None and settings.speaker is not False:
        speaker = _known_speaker(unused())
    if text is None and settings.text is not False:
        text = _known_text(unused())
    unknown = [column for key, column in unused().items() if key not in (*SPEAKER_TITLES, *LIKELY_SPEAKER_TITLES)]

    sure_of_text = stated_text or (text and (text.reads_like_speech or (text.key in TEXT_TITLES and text.has_words)))
    if not sure_of_text and settings.text is not False:
        likely = [column for column in unknown if column.reads_like_speech]
        if likely or (settings.text and text is None and any(column.has_words for column in unknown)):
            raise _not_recognised(file, "text", likely, header)
    sure_of_speaker = stated_speaker or (speaker and (speaker.key in SPEAKER_TITLES or len(speaker.values) > 1))
    likely = [column for column in unknown if column.reads_like_speakers and column.key not in TEXT_TITLES]
    if likely and not sure_of_speaker and settings.speaker is not False:
        raise _not_recognised(file, "speaker", likely, header)
    return speaker, text
