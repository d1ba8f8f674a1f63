"""OpenFace 3, which writes its action units as one list, and the time of day at which it ran as the timestamp."""

from dataclasses import replace

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.errors import InputError, place
from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat
from convolens.core.readers.faces.scales import PROBABILITY
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table
from convolens.core.signals.face_track import action_unit

TRACKER = "OpenFace 3"
UNITS = {action_unit(number): f"listed au{number}" for number in (1, 2, 4, 6, 9, 12, 25, 26)}
CORNERS = ("listed left", "listed top", "listed right", "listed bottom")
SCORE = "listed score"
MOST_SHARED = 0.1  # In up to this share of frames, a second face with the same values is taken for a stray.


class OpenFace3(FaceFormat):
    name = "OpenFace 3"
    rank = 10
    scales = {TRACKER: PROBABILITY}

    def recognises(self, keys: list[str]) -> bool:
        return "action_units" in keys

    def read(self, keys: list[str]) -> FaceColumns:
        columns = self.usual_columns(TRACKER, {unit: (key,) for unit, key in UNITS.items()}, keys)
        return replace(columns, time=None, position=(), others=("action_units", "face_detection"))

    def tidy(self, table: Table, columns: FaceColumns, report: FileReport) -> tuple[Table, FaceColumns]:
        units = _items(table, "action_units")
        wrong = (units != "") & (units.str.count(",") != len(UNITS) - 1)
        if wrong.any() or (units == "").all():
            raise InputError(
                f"{place(table.path, table.cells.index[wrong.argmax()])}: 'action_units' should be OpenFace 3's list "
                "of 8 numbers. Track the video again, and use the file as OpenFace 3 wrote it."
            )
        _refuse_shared_predictions(table, columns)
        table = _with_items(table, "action_units", list(UNITS.values()))
        if "face_detection" in table:
            table = _with_items(table, "face_detection", [*CORNERS, SCORE])
            columns = replace(columns, position=CORNERS, confidence=columns.confidence or SCORE)
        return table, columns

    def positions(self, table: Table, columns: FaceColumns) -> Array:
        left, top, right, bottom = (table.numbers(key) for key in CORNERS)
        return np.column_stack([(left + right) / 2, (top + bottom) / 2, right - left])


def _items(table: Table, key: str) -> pd.Series:
    """A column of lists, with single commas between their items."""
    return table.cells[key].str.strip("[] ").str.replace(r"[\s,]+", ",", regex=True)


def _with_items(table: Table, key: str, names: list[str]) -> Table:
    """The table with a column for each of the first items of a column of lists."""
    items = _items(table, key).str.split(",", n=len(names), expand=True)
    items = items.reindex(columns=range(len(names)), fill_value="").fillna("").astype("str").set_axis(names, axis=1)
    return replace(table, cells=table.cells.join(items), titles=table.titles | dict.fromkeys(names, table.titles[key]))


def _refuse_shared_predictions(table: Table, columns: FaceColumns) -> None:
    if not columns.frame:
        return
    faces = table.cells[_items(table, "action_units") != ""].drop_duplicates()
    shared = faces[faces.duplicated([columns.frame, "action_units"])]
    if shared[columns.frame].nunique() > MOST_SHARED * faces[columns.frame].nunique():
        raise InputError(
            f"{place(table.path, shared.index[0])}: the faces in one frame all have the same action units, because "
            "OpenFace 3 writes one prediction for every face. Crop the video to one person, and track each crop."
        )


READER = OpenFace3()
