"""LibreFace."""

from dataclasses import replace

import numpy as np

from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat, numbered_units
from convolens.core.readers.faces.scales import INTENSITY
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table
from convolens.core.signals.face_track import usual_step

TRACKER = "LibreFace"
TIME = "frame_time_in_ms"
FEWEST_MILLISECONDS = 4  # Between two frames.


class LibreFace(FaceFormat):
    name = "LibreFace"
    rank = 30
    scales = {TRACKER: INTENSITY}

    def recognises(self, keys: list[str]) -> bool:
        return bool(numbered_units("_intensity", keys))

    def read(self, keys: list[str]) -> FaceColumns:
        action_units = numbered_units("_intensity", keys)
        columns = replace(self.usual_columns(TRACKER, action_units, keys), angle_unit="degrees")
        return replace(columns, time=TIME) if TIME in keys and not columns.time else columns

    def tidy(self, table: Table, columns: FaceColumns, report: FileReport) -> tuple[Table, FaceColumns]:
        """LibreFace writes seconds as its time, whatever the title says. Someone may have converted them since."""
        if columns.time != TIME or columns.time_unit:
            return table, columns
        time = table.numbers(TIME)
        step = usual_step(np.unique(time[~np.isnan(time)]))
        return table, replace(columns, time_unit="ms" if step >= FEWEST_MILLISECONDS else "s")


READER = LibreFace()
