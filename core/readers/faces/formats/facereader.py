"""The detailed log of Noldus FaceReader."""

import re
from dataclasses import replace

from convolens.core.errors import InputError, place
from convolens.core.readers.faces.formats.base import (
    FaceColumns,
    FaceFormat,
    Signals,
    first_of,
    named_signals,
    without_rows,
)
from convolens.core.readers.faces.scales import INTENSITY, PROBABILITY
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table
from convolens.core.signals.face_track import ANGLES, action_unit

NUMBERS = "FaceReader"
LETTERS = "FaceReader (intensities A to E)"
UNIT = re.compile(r"action_unit_([0-9]{1,2})(?:_(\D.*))?")  # Not a pair of units, such as `03 + 04`.
ANGLE_KEYS = {
    "y_head_orientation": "pose_Rx",
    "x_head_orientation": "pose_Ry",
    "z_head_orientation": "pose_Rz",
}
FAILURES = ("fit_failed", "find_failed", "detect_failed", "missing", "unknown")
NOT_ANALYSED = r"not[ _]?analy[sz]ed"
GRADES = {"notactive": "0", "not active": "0", "not_active": "0", "a": "1", "b": "2", "c": "3", "d": "4", "e": "5"}


class FaceReader(FaceFormat):
    name = "FaceReader"
    rank = 50
    scales = {NUMBERS: PROBABILITY, LETTERS: INTENSITY}

    def recognises(self, keys: list[str]) -> bool:
        return bool(_action_units(keys))

    def read(self, keys: list[str]) -> FaceColumns:
        columns = self.usual_columns(NUMBERS, _action_units(keys), keys)
        return replace(
            columns,
            signals=named_signals(ANGLE_KEYS, keys) | columns.signals,
            angle_unit="degrees",
            time=first_of(["video_time"], keys) or columns.time,
            confidence=first_of(["quality"], keys),
            video=first_of(["analysis_index"], keys) or columns.video,
        )

    def tidy(self, table: Table, columns: FaceColumns, report: FileReport) -> tuple[Table, FaceColumns]:
        unit_columns = (keys for signal, keys in columns.signals.items() if signal not in ANGLES)
        unit_keys = list(dict.fromkeys(key for keys in unit_columns for key in keys))
        # FaceReader can be set to analyse every second or third frame. The others do not count as failures.
        skipped = table.cells[unit_keys].apply(lambda cells: cells.str.fullmatch(NOT_ANALYSED, case=False)).all(axis=1)
        table = without_rows(table, skipped, "FaceReader did not analyse these frames", report)
        cells = table.cells.copy()
        for key in columns.wanted - {columns.time, columns.person, columns.video, columns.face_id}:
            words = cells[key].str.lower()
            cells[key] = cells[key].mask(words.isin(FAILURES) | words.str.fullmatch(NOT_ANALYSED), "")
        units = cells[unit_keys].apply(lambda texts: texts.str.lower())
        graded = units.isin(list(GRADES))
        if not graded.any(axis=None):
            return replace(table, cells=cells), columns
        ungraded = (~graded & (units != "")).any(axis=1)
        if ungraded.any():
            raise InputError(
                f"{place(table.path, ungraded.idxmax())}: the action units are letters in some cells but not in "
                "others. Export the detailed log again, with continuous values for the action units."
            )
        cells[unit_keys] = units.replace(GRADES)
        return replace(table, cells=cells), replace(columns, tracker=LETTERS, scale=INTENSITY)


def _action_units(keys: list[str]) -> Signals:
    """Each unit's column for the whole face; without one, its columns for the two sides."""
    whole: Signals = {}
    sides: Signals = {}
    for match in filter(None, map(UNIT.fullmatch, keys)):
        unit = action_unit(match[1])
        if {"left", "right"} & set((match[2] or "").split("_")):
            sides[unit] = (*sides.get(unit, ()), match[0])
        else:
            whole[unit] = (match[0],)
    return {unit: pair for unit, pair in sides.items() if len(pair) == 2} | whole


READER = FaceReader()
