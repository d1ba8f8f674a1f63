"""A face file's values: codes for "missing" taken out, action units checked against their scale, angles in radians."""

from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.errors import InputError, place
from convolens.core.readers.advice import indented
from convolens.core.readers.faces.formats.base import FaceColumns
from convolens.core.readers.faces.scales import INTENSITY, PERCENT, Scale, stated_scale
from convolens.core.readers.faces.settings import AngleUnit, FaceFileSettings
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table
from convolens.core.signals.face_track import GAZE_ANGLES, HEAD_ANGLES, are_action_units

LARGE_CODES = (-99999, -9999, -999, 999, 9999, 99999)  # What people and programs write for "missing".
MISSING_CODES = (*LARGE_CODES, -99, -9, -1, 99)
LARGEST_VALUE = 1e6


@dataclass(frozen=True)
class SignalValues:
    """A row per row of the table. `values` has a column per signal."""

    values: Array
    tracked: Array
    confidence: Array


def read_signals(table: Table, columns: FaceColumns, settings: FaceFileSettings, report: FileReport) -> SignalValues:
    """Each row's action units and angles, and whether its face was tracked. An impossible value is refused."""
    signals = list(columns.signals)
    values = np.column_stack([_mean_of(table, keys) for keys in columns.signals.values()])
    confidence = _confidence(table, columns, report)
    if columns.success:
        report.use("column", table.titles[columns.success], "whether tracking succeeded")
        tracked = table.numbers(columns.success) == 1
    else:
        tracked = confidence != 0

    is_unit = are_action_units(signals)
    scale = stated_scale(settings.scale) if settings.scale else columns.scale
    coded = _missing_codes(values, is_unit, scale)
    values[coded] = np.nan
    coded_rows = table.cells.index[coded.any(axis=1)].to_numpy()
    report.leave_out_rows(coded_rows, "a code such as -1 or -9999 stands for a missing value")
    tracked &= ~np.isnan(values).all(axis=1)

    _require_scale(np.where(tracked[:, None] & is_unit, values, np.nan), scale, table, columns)
    roles = {signal: signal for signal in signals}
    for angles in (HEAD_ANGLES, GAZE_ANGLES):
        chosen = np.isin(signals, angles)
        if chosen.any():
            unit = columns.angle_unit or _angle_unit(values[:, chosen][tracked], angles, table, columns)
            _require_angles(np.where(tracked[:, None] & chosen, values, np.nan), table)
            if unit == "degrees":
                values[:, chosen] = np.radians(values[:, chosen])
            roles |= {angle: f"{angle}, in {unit}" for angle in angles}
    for signal, keys in columns.signals.items():
        for key in keys:
            report.use("column", table.titles[key], roles[signal] if len(keys) == 1 else f"one side of {signal}")
    return SignalValues(values, tracked, confidence)


def _mean_of(table: Table, keys: tuple[str, ...]) -> Array:
    return np.mean([table.numbers(key) for key in keys], axis=0)


def _confidence(table: Table, columns: FaceColumns, report: FileReport) -> Array:
    if not columns.confidence:
        return np.ones(len(table.cells))
    confidence = table.numbers(columns.confidence)
    stated = confidence[~np.isin(confidence, LARGE_CODES) & (confidence > 0)]
    is_percent = len(stated) > 0 and np.median(stated) > 1.5
    report.use("column", table.titles[columns.confidence], "confidence, in percent" if is_percent else "confidence")
    return confidence / 100 if is_percent else confidence


def _missing_codes(values: Array, is_unit: Array, scale: Scale | None) -> Array:
    """A usual code counts as one where it cannot be a value."""
    units = values[:, is_unit]
    could_be_code = np.isin(units, MISSING_CODES)
    scale = scale or _scale_around(units[~could_be_code])
    coded = np.isin(values, LARGE_CODES)
    coded[:, is_unit] = could_be_code & ((units < scale.low) | (units > scale.high))
    # An angle can be -1. But where no action unit was measured, no angle was.
    coded[coded[:, is_unit].all(axis=1)] = True
    return coded


def _scale_around(units: Array) -> Scale:
    """The range that values like these could have, in a table that does not name its tracker."""
    lowest = np.nanmin(units, initial=0)
    highest = np.nanmax(np.abs(units), initial=0)
    high = INTENSITY.high if highest <= INTENSITY.high else max(PERCENT.high, 2 * highest)
    return Scale(-high if lowest < 0 else 0, high)


def _require_scale(units: Array, scale: Scale | None, table: Table, columns: FaceColumns) -> None:
    scale = scale or Scale(-LARGEST_VALUE, LARGEST_VALUE)
    outside = (units < scale.low - scale.margin) | (units > scale.high + scale.margin)
    if not outside.any():
        return
    row, column = np.argwhere(outside)[0]
    title = table.titles[list(columns.signals.values())[column][0]]
    lines = ["[face]", "scale = [0, 100]  # the lowest and the highest value that there can be"]
    raise InputError(
        f"{place(table.path, table.cells.index[row])}: '{title}' is '{units[row, column]:g}', but action units from "
        f"{columns.tracker} run from {scale.low:g} to {scale.high:g}. Leave the cell empty if the value is unknown. "
        f"If the values were rescaled, give their scale in study.toml, in the manner of:{indented(lines)}"
    )


def _require_angles(angles: Array, table: Table) -> None:
    beyond = np.abs(angles) > 360
    if beyond.any():
        raise InputError(
            f"{place(table.path, table.cells.index[beyond.any(axis=1)][0])}: an angle is '{angles[beyond][0]:g}', "
            "which is more than a full turn. Leave the cell empty if the value is unknown."
        )


def _angle_unit(values: Array, angles: tuple[str, ...], table: Table, columns: FaceColumns) -> AngleUnit:
    """A face that can be tracked is within 1.6 radians of the camera's axis, and no head keeps within 1.6 degrees."""
    largest = np.nanmax(np.abs(values), axis=1, initial=0)
    usual, extreme = np.quantile(largest, [0.9, 0.99]) if len(largest) else (0, 0)
    if usual <= np.pi / 2 and extreme <= 2 * np.pi:
        return "radians"
    if extreme > np.pi and usual <= 180:
        return "degrees"
    present = [angle for angle in angles if angle in columns.signals]
    titles = ", ".join(f"'{table.titles[columns.signals[angle][0]]}'" for angle in present)
    lines = ["[face]", 'angle_unit = "degrees"  # or "radians"']
    raise InputError(
        f"{table.path.name}: the angles in {titles} reach '{extreme:.3g}', which is usual neither in degrees nor in "
        f'radians. To leave one out, write {present[0]} = "" under [face.signals] in study.toml. To use them, add:'
        f"{indented(lines)}"
    )
