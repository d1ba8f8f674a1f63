"""OpenFace 1 and 2."""

from dataclasses import replace

import numpy as np

from convolens.core.arrays import Array
from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat, all_of, numbered_units
from convolens.core.readers.faces.scales import INTENSITY, PROBABILITY
from convolens.core.readers.table import Table

INTENSITIES = "OpenFace"
PRESENCE = "OpenFace (presence only)"
FACE_WIDTH = 150.0  # In millimetres, as the head's position is.
JAW_ENDS = ("x_0", "y_0", "x_16", "y_16")


class OpenFace(FaceFormat):
    name = "OpenFace"
    rank = 20
    scales = {INTENSITIES: INTENSITY, PRESENCE: PROBABILITY}

    def recognises(self, keys: list[str]) -> bool:
        has_only_presence = numbered_units("_c", keys) and not numbered_units("(?:_intensity)?", keys)
        return bool(numbered_units("_r", keys) or has_only_presence)

    def read(self, keys: list[str]) -> FaceColumns:
        if action_units := numbered_units("_r", keys):
            columns = self.usual_columns(INTENSITIES, action_units, keys)
        else:
            columns = self.usual_columns(PRESENCE, numbered_units("_c", keys), keys)
        head = all_of(["pose_tx", "pose_ty"], keys) or all_of(["pose_tx"], keys)
        # OpenFace writes landmarks twice, as x_0 in pixels and as X_0 in millimetres. The first of them are read.
        return replace(columns, position=head or all_of(JAW_ENDS, keys), repeatable=JAW_ENDS)

    def positions(self, table: Table, columns: FaceColumns) -> Array:
        if columns.position == JAW_ENDS:
            left_x, left_y, right_x, right_y = (table.numbers(key) for key in JAW_ENDS)
            width = np.hypot(right_x - left_x, right_y - left_y)
            return np.column_stack([(left_x + right_x) / 2, (left_y + right_y) / 2, width])
        x = table.numbers("pose_tx")
        y = table.numbers("pose_ty") if "pose_ty" in columns.position else np.zeros(len(x))
        return np.column_stack([x, y, np.full(len(x), FACE_WIDTH)])


READER = OpenFace()
