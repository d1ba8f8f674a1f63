"""The sensor data that iMotions exports, with Emotient's FACET or Affectiva's AFFDEX as the tracker."""

from dataclasses import replace

import pandas as pd

from convolens.core.readers.faces.formats.base import (
    BOX_PARTS,
    FaceColumns,
    FaceFormat,
    all_of,
    first_of,
    named_signals,
    numbered_units,
    without_rows,
    without_values,
)
from convolens.core.readers.faces.scales import LOG_ODDS, PERCENT
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table
from convolens.core.signals.face_track import action_unit

FACET = "iMotions (FACET)"
AFFDEX = "iMotions (AFFDEX)"
AFFDEX_UNITS = {  # `Smirk` is no one unit. `Lip Corner Puller` follows `Smile`, so that it wins where both are there.
    "inner_brow_raise": 1,
    "brow_raise": 2,
    "brow_furrow": 4,
    "eye_widen": 5,
    "cheek_raise": 6,
    "lid_tighten": 7,
    "nose_wrinkle": 9,
    "upper_lip_raise": 10,
    "smile": 12,
    "lip_corner_puller": 12,
    "dimpler": 14,
    "lip_corner_depressor": 15,
    "chin_raise": 17,
    "lip_pucker": 18,
    "lip_stretch": 20,
    "lip_press": 24,
    "mouth_open": 25,
    "jaw_drop": 26,
    "lip_suck": 28,
    "eye_closure": 43,
}
AFFDEX_NAMES = {key: action_unit(number) for key, number in AFFDEX_UNITS.items()}
OWN_COLUMNS = ("eventsource", "samplenumber", "sourcestimuliname", "studyname", "interocular_distance", "row")
METADATA_ROWS = ("device", "category", "description", "unit", "group", "display", "channel_identifier")
DEGREES = {"pitch_degrees": "pose_Rx", "yaw_degrees": "pose_Ry", "roll_degrees": "pose_Rz"}
FRAME_MARKS = ("frametime", "nooffaces", "number_of_faces", "samplenumber")  # Filled in even where no face was found.
FACE_SENSOR = "facet|emotient|aff"


class IMotions(FaceFormat):
    name = "iMotions"
    rank = 60
    scales = {FACET: LOG_ODDS, AFFDEX: PERCENT}

    def recognises(self, keys: list[str]) -> bool:
        return keys[0] not in METADATA_ROWS and bool(numbered_units("_evidence", keys) or _is_affdex(keys))

    def read(self, keys: list[str]) -> FaceColumns:
        if action_units := numbered_units("_evidence", keys):
            columns = self.usual_columns(FACET, action_units, keys)
        else:
            columns = self.usual_columns(AFFDEX, named_signals(AFFDEX_NAMES, keys), keys)
            columns = replace(columns, is_guess=not first_of(OWN_COLUMNS, keys))
        if time := first_of(["frametime", "timestamp"], keys):  # `Timestamp` is when FACET's result arrived.
            columns = replace(columns, time=time, time_unit="ms")
        columns = replace(
            columns,
            signals=columns.signals | named_signals(DEGREES, keys),
            angle_unit="degrees",
            position=all_of([f"facerect_{part}" for part in BOX_PARTS], keys),
            person=first_of(["name", "respondent", "respondent_name"], keys) or columns.person,
            others=("eventsource", "frameno", *FRAME_MARKS),
        )
        # Each sensor has its own `EventSource`, and each expression comes again as 0 or 1 after a threshold.
        return replace(columns, repeatable=tuple(columns.wanted))

    def tidy(self, table: Table, columns: FaceColumns, report: FileReport) -> tuple[Table, FaceColumns]:
        table = without_rows(table, ~_are_frames(table, columns), "they come from another sensor", report)
        if "frameno" in table:
            table = without_rows(table, table.cells["frameno"] == "-1", "they come before the first frame", report)
        if key := table.first(["nooffaces", "number_of_faces"]):
            table = without_values(table, table.numbers(key) < 1, columns)
        return table, columns


def _is_affdex(keys: list[str]) -> bool:
    """A table of anyone's making can have a column `smile`, on any scale, so that is not enough."""
    expressions = AFFDEX_UNITS.keys() & keys
    if not expressions or "timestamp" not in keys or numbered_units("", keys):
        return False
    return len(expressions) > 1 or bool(first_of(OWN_COLUMNS, keys))


def _are_frames(table: Table, columns: FaceColumns) -> pd.Series:
    """In the rows of other sensors, old versions repeat the last face's values, and new ones leave them empty."""
    if "eventsource" in table:
        from_face_sensor = table.cells["eventsource"].str.contains(FACE_SENSOR, case=False)
        if from_face_sensor.any():
            return from_face_sensor
    has_face = (table.cells[columns.signal_keys] != "").any(axis=1)
    for key in FRAME_MARKS:
        if key in table and (table.cells[key][has_face] != "").all():
            return table.cells[key] != ""
    return has_face


READER = IMotions()
