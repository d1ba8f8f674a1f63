"""Finding a face file's header, and reading the columns that its format and `[face]` call for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from convolens.core.errors import InputError
from convolens.core.readers.encodings import ANY_ENCODING, Encodings
from convolens.core.readers.faces import formats, unread
from convolens.core.readers.faces.formats import plain
from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat, unit_in_name
from convolens.core.readers.faces.settings import Face, FaceFileSettings
from convolens.core.readers.registry import readers_in, registered_readers
from convolens.core.readers.table import NoHeader, Table, read_table
from convolens.core.readers.text import column_key
from convolens.core.signals.face_track import ANGLES

DEFAULTS = Face()
FORMATS = readers_in(formats.__name__, FaceFormat)
ROLES = ("time", "frame", "face_id", "success", "confidence")  # Both settings and fields of `FaceColumns`.
EXPECTED = "a time column and action-unit columns"


@dataclass(frozen=True)
class FaceTable:
    """A face file's cells, its format, and what its columns mean."""

    table: Table
    format: FaceFormat
    columns: FaceColumns


class Recognised(NamedTuple):
    """A header's format, and what its columns mean."""

    format: FaceFormat
    columns: FaceColumns


def recognise(
    keys: list[str], settings: FaceFileSettings, user_formats: Sequence[FaceFormat] = ()
) -> Recognised | None:
    """The format whose header this is, and what its columns mean once the settings have had their say."""
    if sum(map(bool, keys)) < 2:
        return None
    for face_format in (*user_formats, *FORMATS):
        if not face_format.recognises(keys):
            continue
        columns = face_format.read(keys)
        if not (columns.is_guess and any(settings.signals.values())):
            return Recognised(face_format, _with_settings(columns, settings))
    if any(title and column_key(title) in keys for title in settings.signals.values()):
        columns = plain.READER.usual_columns(plain.TRACKER, {}, keys)
        return Recognised(plain.READER, _with_settings(columns, settings))
    return None


def _with_settings(columns: FaceColumns, settings: FaceFileSettings) -> FaceColumns:
    if settings.time:  # A unit that came from another column's name does not hold for this one.
        trackers_unit = None if unit_in_name(columns.time) else columns.time_unit
        columns = replace(columns, time_unit=unit_in_name(column_key(settings.time)) or trackers_unit)
    for role in ROLES:
        if (title := getattr(settings, role)) is not None:
            columns = replace(columns, **{role: column_key(title) or None})  # type: ignore[arg-type]
    signals = columns.signals | {signal: (column_key(title),) for signal, title in settings.signals.items()}
    order = [*sorted(signals.keys() - ANGLES), *ANGLES]
    return replace(
        columns,
        signals={signal: signals[signal] for signal in order if any(signals.get(signal, ()))},
        time_unit=settings.unit or columns.time_unit,
        angle_unit=settings.angle_unit or columns.angle_unit,
    )


class _HeaderSearch:
    """Answers the table reader's questions about rows and columns, and remembers what it was shown."""

    def __init__(self, settings: FaceFileSettings, user_formats: Sequence[FaceFormat]) -> None:
        self.settings = settings
        self.user_formats = user_formats
        self.match: Recognised | None = None
        self.unread_format: unread.UnreadFormat | None = None
        self._wanted: set[str] = set()

    def is_header(self, keys: list[str]) -> bool:
        match = recognise(keys, self.settings, self.user_formats)
        if match is None:
            self.unread_format = self.unread_format or unread.unread_format(keys)
            return False
        self.match = match
        # Even where none of the columns that the settings name is there, a table is needed for its header.
        self._wanted = match.columns.wanted.intersection(keys) or {max(keys)}
        return True

    def keep(self, key: str) -> bool:
        return key in self._wanted

    def may_repeat(self, key: str) -> bool:
        return self.match is not None and key in self.match.columns.repeatable


def read_face_table(
    path: Path, settings: FaceFileSettings, encodings: Encodings, user_formats: Sequence[FaceFormat] = ()
) -> FaceTable:
    """Read the columns that a track needs. A file without action units is refused, with what to do instead."""
    unread.refuse_by_name(path)
    search = _HeaderSearch(settings, user_formats)
    try:
        table = read_table(path, search.is_header, EXPECTED, search.keep, encodings, may_repeat=search.may_repeat)
    except NoHeader as error:
        raise unread.not_recognised(path, error.titles, search.unread_format) from None
    assert search.match is not None
    _require_named_columns(table, settings)
    face_format, columns = search.match
    if not columns.signals.keys() - ANGLES:
        raise unread.not_recognised(path, table.header, None)
    return FaceTable(table, face_format, columns)


def _require_named_columns(table: Table, settings: FaceFileSettings) -> None:
    named = {role: getattr(settings, role) for role in ROLES} | settings.signals
    for role, title in named.items():
        if title and column_key(title) not in table:
            raise InputError(
                f"{table.path.name}: study.toml names '{title}' as {role} under [face], but there is no such column. "
                f"{unread.headers_found(table.header)}"
            )


class _HeaderFound(Exception):
    """Stops the table reader before it reads the rows."""


def is_face_file(path: Path, settings: FaceFileSettings = DEFAULTS, encodings: Encodings = ANY_ENCODING) -> bool:
    """Whether the file's header has action units, and times or frame numbers."""
    user_formats = registered_readers(FaceFormat)

    def stop_at_header(keys: list[str]) -> bool:
        match = recognise(keys, settings, user_formats)
        if match and (match.columns.time in keys or match.columns.frame in keys):
            raise _HeaderFound
        return False

    if not any(path.suffix.lower() in face_format.suffixes for face_format in (*user_formats, *FORMATS)):
        return False
    try:
        read_table(path, stop_at_header, EXPECTED, encodings=encodings)
    except _HeaderFound:
        return True
    except InputError:
        pass
    return False
