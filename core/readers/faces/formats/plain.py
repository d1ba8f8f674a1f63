"""Any table with columns such as `AU12`."""

from convolens.core.readers.faces.formats.base import FaceColumns, FaceFormat, numbered_units

TRACKER = "a plain table"


class PlainTable(FaceFormat):
    name = "plain table"
    rank = 100

    def recognises(self, keys: list[str]) -> bool:
        return bool(numbered_units("", keys))

    def read(self, keys: list[str]) -> FaceColumns:
        return self.usual_columns(TRACKER, numbered_units("", keys), keys)


READER = PlainTable()
