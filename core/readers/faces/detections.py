"""A face file's rows as numbers, before anyone asks whose faces they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import InputError, place
from convolens.core.readers.encodings import Encodings
from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat
from convolens.core.readers.faces.header import read_face_table
from convolens.core.readers.faces.settings import FaceFileSettings
from convolens.core.readers.faces.signals import read_signals
from convolens.core.readers.faces.timing import frame_times
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import MISSING, Table
from convolens.core.readers.text import normalize_text
from convolens.core.signals.face_track import usual_step

PER_ROW = ("row", "time", "values", "tracked", "confidence", "position", "id_index")
FARTHEST = 1e6  # Face widths from the picture's corner.


@dataclass(frozen=True)
class Detections:
    """An entry per face and frame, in order of time, and one for each frame in which no face was found."""

    file_name: str
    tracker: str
    signals: list[str]
    pitch_direction: str
    ids: list[str]  # A file without ids has the one id "".
    ids_are_labels: bool  # Whether a person gave them. A tracker's own ids can pass from one face to another.
    report: FileReport
    row: Array
    time: Array
    values: Array
    tracked: Array
    confidence: Array
    position: Array  # The x and y of the face's centre, in face widths; NaN where unknown.
    id_index: Array

    @cached_property
    def frame(self) -> Array:
        """Each entry's frame, counted from 0 over the frames that the file has."""
        return np.cumsum(np.r_[False, np.diff(self.time) > 0])

    @cached_property
    def step(self) -> float:
        return usual_step(np.unique(self.time))

    @property
    def has_ids(self) -> bool:
        return any(self.ids)

    def select(self, keep: Array) -> "Detections":
        """The entries that a mask or a list of positions picks."""
        return replace(self, **{name: getattr(self, name)[keep] for name in PER_ROW})


@dataclass(frozen=True)
class FaceIds:
    """The distinct ids of a file, and for each row the `index` of its own."""

    names: list[str]
    index: Array
    are_labels: bool


@np.errstate(over="ignore")  # Absurd values are refused, after they have been looked at.
def read_detections(
    path: Path, settings: FaceFileSettings, encodings: Encodings, user_formats: Sequence[FaceFormat] = ()
) -> Detections:
    """Read every face in a file, with an account of what was used and left out.

    Parameters
    ----------
    path
        The table, whose format is told from its header.
    settings
        The part of `[face]` in `study.toml` that says what the columns mean.
    encodings
        The encodings that the file may have.
    user_formats
        Formats that are asked before the built-in ones.
    """
    source = read_face_table(path, settings, encodings, user_formats)
    report = source.table.report
    table, columns = source.format.tidy(source.table, source.columns, report)
    report.format = columns.tracker
    _require_video(path, len(table.cells))
    time = frame_times(table, columns, settings, report)
    signals = read_signals(table, columns, settings, report)
    position = np.full((len(time), 2), np.nan)
    if columns.position:
        position = _in_face_widths(source.format.positions(table, columns), signals.tracked)
        for title in dict.fromkeys(table.titles[key] for key in columns.position):
            report.use("column", title, "where the face is")
    ids = _face_ids(table, columns, time, report)
    used = {part.name for part in report.used}
    unused = (title for title in table.header if title not in used)
    report.leave_out("column", unused, "no feature is made from them")
    detections = Detections(
        file_name=path.name,
        tracker=columns.tracker,
        signals=list(columns.signals),
        pitch_direction=source.format.pitch_direction(table, columns),
        ids=ids.names,
        ids_are_labels=ids.are_labels,
        report=report,
        row=table.cells.index.to_numpy(),
        time=time,
        values=signals.values,
        tracked=signals.tracked,
        confidence=signals.confidence,
        position=position,
        id_index=ids.index,
    )
    detections = _without_repeats(_in_order_of_time(detections, path))
    _require_video(path, len(np.unique(detections.time)))
    return detections


def _require_video(path: Path, frames: int) -> None:
    if frames == 0:
        raise InputError(f"{path.name}: none of its rows is an analysed frame. Analyse the video, and export it again.")
    if frames == 1:
        raise InputError(f"{path.name}: it has only one frame, as from a photograph. A face track needs a video.")


def _in_face_widths(positions: Array, tracked: Array) -> Array:
    centres, widths = positions[:, :2], positions[:, 2]
    known = tracked & (widths > 0)
    width = np.median(widths[known]) if known.any() else np.nan
    known &= (np.abs(centres) < FARTHEST * width).all(axis=1)
    return np.where(known[:, None], centres, np.nan) / width


def _face_ids(table: Table, columns: FaceColumns, time: Array, report: FileReport) -> FaceIds:
    """From the id column. Where several people or videos share a file without one, their names serve as ids."""
    stacked = _stacked_by(table, columns, time)
    key = columns.face_id
    if stacked and (key is None or table.cells[key].nunique() == 1):
        key = stacked
    if key is None:
        return FaceIds([""], np.zeros(len(time), int), are_labels=False)
    report.use("column", table.titles[key], "whose face it is")
    cell_index, cells = pd.factorize(table.cells[key])
    names = [_id_name(cell) for cell in cells]
    if len(set(names) - {""}) == 1:  # Rows without a face may have no id.
        names = [max(names)] * len(names)
    distinct, name_index = np.unique(names, return_inverse=True)
    are_labels = bool(stacked) or not all(name.lstrip("-").isdecimal() for name in names if name)
    return FaceIds(distinct.tolist(), name_index[cell_index], are_labels)


def _id_name(cell: str) -> str:
    """As the recordings table spells it. Of a video's path, that is the file's name."""
    name = normalize_text(PureWindowsPath(cell).name).removesuffix(".0").removesuffix(",0")[:100]
    return "" if name in MISSING else name


def _stacked_by(table: Table, columns: FaceColumns, time: Array) -> str | None:
    """The column that shows several people, or several videos with the same times, to be in this one file."""
    if columns.person and len(set(table.cells[columns.person].unique()) - {""}) > 1:
        return columns.person
    if columns.video and table.cells[columns.video].nunique() > 1:
        moments = pd.DataFrame({"video": table.cells[columns.video], "time": time}).dropna().drop_duplicates()
        if moments["time"].duplicated().any():
            return columns.video
    return None


def _in_order_of_time(detections: Detections, path: Path) -> Detections:
    untimed = np.isnan(detections.time)
    if (untimed & detections.tracked).any():
        row = detections.row[untimed & detections.tracked][0]
        raise InputError(f"{place(path, row)}: the frame has no time. Fill it in, or delete the row.")
    detections.report.leave_out_rows(detections.row[untimed], "they have neither a time nor a face")
    timed = detections.select(~untimed)
    return timed.select(np.argsort(timed.time, kind="stable"))


def _without_repeats(detections: Detections) -> Detections:
    if (np.diff(detections.time) > 0).all():
        return detections
    contents = [getattr(detections, name) for name in PER_ROW if name != "row"]
    repeated = pd.DataFrame(np.column_stack(contents)).duplicated().to_numpy()
    detections.report.leave_out_rows(detections.row[repeated], "they repeat an earlier row")
    return detections.select(~repeated)
