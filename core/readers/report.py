"""A reader's account of one file: what it used, and what it left out."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from convolens.core.readers.ranges import row_ranges

Part = Literal["column", "row", "sheet", "tier", "speaker", "utterance", "face", "frame", "sound track", "stretch"]


class Used(BaseModel):
    """A part of a file and what it was taken for, such as the column `Onset` as `start, in milliseconds`."""

    part: Part
    name: str
    role: str


class LeftOut(BaseModel):
    """The parts of a file that one reason kept out.

    `names` are titles, times or ranges of rows. The reason quotes nothing from the file and has the same words in every
    file, so that a study's files can be summed up. Neither ever holds what was said, since results are shared.
    """

    part: Part
    names: list[str]
    count: int
    reason: str
    seconds: float = 0.0


class FileReport(BaseModel):
    """What a reader used of one file and what it left out. `check` and the `exclusions` table show it."""

    format: str
    used: list[Used] = []
    left_out: list[LeftOut] = []

    def use(self, part: Part, name: object, role: str) -> None:
        """Record what a part of the file was taken for."""
        self.used.append(Used(part=part, name=str(name), role=role))

    def leave_out(self, part: Part, names: Iterable[object], reason: str, seconds: float = 0.0) -> None:
        """Record these parts, if there are any. `seconds` is how much speech or recording they hold."""
        if listed := [str(name) for name in names]:
            self.left_out.append(
                LeftOut(part=part, names=listed, count=len(listed), reason=reason, seconds=round(seconds, 3))
            )

    def leave_out_rows(self, rows: ArrayLike, reason: str, seconds: float = 0.0) -> None:
        """Like `leave_out`, for row numbers, which are listed as ranges."""
        numbers = np.unique(rows)
        if len(numbers):
            names = row_ranges(numbers)
            self.left_out.append(
                LeftOut(part="row", names=names, count=len(numbers), reason=reason, seconds=round(seconds, 3))
            )
