"""What a face format has to say about a file, and the column names that several formats share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.readers.faces.scales import Scale
from convolens.core.readers.faces.settings import AngleUnit, TimeUnit
from convolens.core.readers.registry import Reader
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import WORKBOOKS, Table
from convolens.core.readers.time_units import unit_named
from convolens.core.signals.face_track import ANGLE_NAMES, action_unit

Signals = dict[str, tuple[str, ...]]  # Each signal is the mean of its columns, of which there is mostly one.

SECONDS = ("timestamp", "time", "time_s", "timestamp_s", "time_sec", "time_seconds", "seconds", "sec", "t")
MILLISECONDS = ("time_ms", "timestamp_ms", "milliseconds", "ms", "time_msec", "timestamp_msec")
MICROSECONDS = ("time_us", "timestamp_us", "microseconds", "time_usec", "timestamp_usec")
FRAMES = ("frame", "frame_idx", "frame_index", "frame_number")
PEOPLE = ("participant", "participant_id", "participant_name", "subject", "subject_id", "person", "person_id")
VIDEOS = ("input", "video", "video_path", "video_id", "file", "filename", "file_name", "conversation", "session")
BOX_PARTS = ("x", "y", "width", "height")


@dataclass(frozen=True)
class FaceColumns:
    """Where one file keeps what, by column key. A scale or a unit that is None has to be told from the values."""

    tracker: str
    scale: Scale | None
    signals: Signals
    angle_unit: AngleUnit | None = None
    time: str | None = None
    time_unit: TimeUnit | None = None
    frame: str | None = None
    face_id: str | None = None
    success: str | None = None
    confidence: str | None = None
    position: tuple[str, ...] = ()
    person: str | None = None
    video: str | None = None
    others: tuple[str, ...] = ()  # Those that only the format's own methods read.
    repeatable: tuple[str, ...] = ()  # Those that the tracker writes more than once, and whose first is read.
    is_guess: bool = False  # Whether anyone's own table could have this header. `[face.signals]` then overrules it.

    @property
    def signal_keys(self) -> list[str]:
        return list(dict.fromkeys(key for keys in self.signals.values() for key in keys))

    @property
    def wanted(self) -> set[str]:
        single = (self.time, self.frame, self.face_id, self.success, self.confidence, self.person, self.video)
        return {key for key in (*single, *self.signal_keys, *self.position, *self.others) if key}


class FaceFormat(Reader[list[str], FaceColumns]):
    """One tracker's output. Its table is parsed for it, so `recognises` and `read` get the header's column keys.

    A format overrides those two, and whatever else its files do in their own way. `Reader` describes its name, suffixes
    and rank.
    """

    suffixes: tuple[str, ...] = (".csv", ".tsv", ".txt", *WORKBOOKS)
    scales: dict[str, Scale] = {}  # Of each `FaceColumns.tracker` that the format gives.

    def tidy(self, table: Table, columns: FaceColumns, report: FileReport) -> tuple[Table, FaceColumns]:
        """The table with only rows that are frames, and with a number or nothing in each signal's cells."""
        return table, columns

    def positions(self, table: Table, columns: FaceColumns) -> Array:
        """For each row, the x and y of the face's centre and its width, in one unit. By default, from a box."""
        left, top, width, height = (table.numbers(key) for key in columns.position)
        return np.column_stack([left + width / 2, top + height / 2, width])

    def pitch_direction(self, table: Table, columns: FaceColumns) -> str:
        """`up` or `down`, where the tracker's versions differ in what a positive pitch is and this file shows it."""
        return ""

    def usual_columns(self, tracker: str, action_units: Signals, keys: list[str]) -> FaceColumns:
        """These action units, with the other columns under the names that most trackers give them."""
        time = first_of((*SECONDS, *MILLISECONDS, *MICROSECONDS), keys)
        return FaceColumns(
            tracker,
            self.scales.get(tracker),
            action_units | named_signals(ANGLE_NAMES, keys),
            time=time,
            time_unit=unit_in_name(time),
            frame=first_of(FRAMES, keys),
            face_id=first_of(["face_id"], keys),
            success=first_of(["success"], keys),
            confidence=first_of(["confidence", "facescore"], keys),
            position=all_of([f"facerect{part}" for part in BOX_PARTS], keys),
            person=first_of(PEOPLE, keys),
            video=first_of(VIDEOS, keys),
        )


def first_of(names: Iterable[str], keys: list[str]) -> str | None:
    """The first of the names that the header has."""
    return next((name for name in names if name in keys), None)


def all_of(names: Iterable[str], keys: list[str]) -> tuple[str, ...]:
    """The names if the header has every one of them, and otherwise none."""
    names = tuple(names)
    return names if all(name in keys for name in names) else ()


def named_signals(names: dict[str, str], keys: list[str]) -> Signals:
    """`names` maps column keys to signals."""
    return {signal: (key,) for key, signal in names.items() if key in keys}


def numbered_units(suffix: str, keys: list[str]) -> Signals:
    """The action units in columns such as `AU12` with this suffix."""
    pattern = re.compile(rf"au_?([0-9]{{1,2}}){suffix}")
    return {action_unit(match[1]): (match[0],) for match in map(pattern.fullmatch, keys) if match}


def unit_in_name(key: str | None) -> TimeUnit | None:
    """The unit that a key such as `time_ms` ends in, if it is smaller than seconds."""
    last_word = (key or "").rpartition("_")[2]
    unit = unit_named(last_word)
    if unit == "ms":
        return "ms"
    return "us" if unit == "us" else None


def without_rows(table: Table, unwanted: pd.Series, reason: str, report: FileReport) -> Table:
    """The table less its `unwanted` rows, which the report then lists."""
    report.leave_out_rows(table.cells.index[unwanted].to_numpy(), reason)
    return replace(table, cells=table.cells[~unwanted])


def without_values(table: Table, faceless: Array | pd.Series, columns: FaceColumns) -> Table:
    """The table with nothing in the signals of the rows in which the tracker found no face."""
    if not faceless.any():
        return table
    cells = table.cells.copy()
    cells.loc[faceless, columns.signal_keys] = ""
    return replace(table, cells=cells)
