"""py-feat. Its angles are degrees up to version 0.6 and radians since, and the sign of its pitch has changed."""

from dataclasses import replace

import numpy as np

from convolens.core.arrays import correlation, divide
from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat, all_of, numbered_units, without_values
from convolens.core.readers.faces.scales import PROBABILITY
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import MISSING, Table

TRACKER = "py-feat"
NOSE_AND_JAW = ("y_30", "y_0", "y_16", "facerectheight")
CLEAR_CORRELATION = 0.6
FEWEST_FRAMES = 25


class PyFeat(FaceFormat):
    name = "py-feat"
    rank = 40
    scales = {TRACKER: PROBABILITY}

    def recognises(self, keys: list[str]) -> bool:
        return "facescore" in keys and bool(numbered_units("", keys))

    def read(self, keys: list[str]) -> FaceColumns:
        action_units = numbered_units("", keys)
        return replace(self.usual_columns(TRACKER, action_units, keys), others=all_of(NOSE_AND_JAW, keys))

    def tidy(self, table: Table, columns: FaceColumns, report: FileReport) -> tuple[Table, FaceColumns]:
        """A frame without a face has no box, but some versions still give values for it."""
        if not columns.position:
            return table, columns
        faceless = table.cells[columns.position[0]].str.lower().isin(MISSING)
        return without_values(table, faceless, columns), columns

    def pitch_direction(self, table: Table, columns: FaceColumns) -> str:
        """No column names the version. But as a head tips down, the tip of its nose sinks below the jaw's ends."""
        if not columns.others or "pose_Rx" not in columns.signals:
            return ""
        nose, left, right, height = (table.numbers(key) for key in NOSE_AND_JAW)
        nose_drop = divide(nose - (left + right) / 2, height)
        agreement = correlation(nose_drop, table.numbers(columns.signals["pose_Rx"][0]), FEWEST_FRAMES)
        if np.isnan(agreement) or abs(agreement) < CLEAR_CORRELATION:
            return ""
        return "down" if agreement > 0 else "up"


READER = PyFeat()
