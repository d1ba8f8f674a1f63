"""The user's own features table."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.arrays import Array
from convolens.core.errors import InputError, Problems, counted, listing, place, suggestion
from convolens.core.features.intervals import WHOLE
from convolens.core.features.partners import partner_means
from convolens.core.features.table import COLUMNS, FeatureTable, combine, require_room
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import MISSING, Table
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.study.matching import match_keys, require_matches
from convolens.core.study.missing import codes_among_values, missing_by_code
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Settings
from convolens.core.study.table_files import FeaturesFile, Needs, read_laid_out, report_columns

ROW_NUMBERS = re.compile(r"unnamed_\d+|index")
R_ROW_NAMES = ("X", "...1")  # What R calls the untitled first column of a file that it saved before.
PARTNER_IDS = ("partner", "partner_id")
SMALLEST_TIME_STEP = 5  # Intervals numbered 0, 5, 10 are times.
NEAR_INTERVAL = {"interval", "minute", "segment", "window", "interval_id", "interval_idx"}
MEANT_AS_NUMBER = r"(?i)true|false|[<>~≈]?\s*[+\-−]?[\d.,' ]*\d[\d.,' ]*(e[+-]?\d+)?\s*[a-zµ%°/]{0,6}"
CELLS_SAMPLED = 200


@dataclass(frozen=True)
class CustomFeatures:
    table: FeatureTable
    report: FileReport


def read_custom(path: Path, rows: pd.DataFrame, settings: Settings, problems: Problems) -> CustomFeatures:
    """Each column as the person's own feature and as their partner's, lined up with the study's `rows`."""
    table = _read(path, settings)
    names = _feature_names(table, settings, problems)
    roles = {key: key for key in (*IDS, "interval_index") if key in table}
    report_columns(table, roles | dict.fromkeys(names, "feature"), "not among the chosen columns")
    study_row = _study_rows(table, rows, problems)
    interval = _intervals(table, settings)
    _require_one_row_each(table, study_row, interval)

    is_in_study = study_row >= 0
    is_used = is_in_study & (interval < (settings.intervals.limit or np.inf))
    table.report.leave_out_rows(table.cells.index[is_in_study & ~is_used], "after the last analysed interval")
    intervals, interval_position = np.unique(interval[is_used], return_inverse=True)
    require_room(len(rows), 2 * len(intervals) * len(names))

    values = np.full((len(rows), 2, len(intervals), len(names)), np.nan)
    own_values, partner_values = values[:, 0], values[:, 1]
    faults = Problems()
    for position, key in enumerate(names):
        with faults.collect():
            own_values[study_row[is_used], interval_position, position] = _values(table, key, settings)[is_used]
    faults.raise_errors()
    partner_values[:] = partner_means(own_values, rows["conversation"])

    columns = [
        (index, modality, side, name)
        for side in ("self", "partner")
        for index in intervals
        for modality, name in names.values()
    ]
    features = FeatureTable(pd.DataFrame(columns, columns=COLUMNS), values.reshape(len(rows), -1))
    if settings.intervals.whole:
        features = _with_whole(features, settings.intervals.count)
    has_values = ~np.isnan(features.values).all(axis=0)
    return CustomFeatures(features.select(has_values), table.report)


def _with_whole(features: FeatureTable, count: int | None) -> FeatureTable:
    """The first `count` intervals, and the mean over all of them wherever the table has no value for the whole."""
    timed = features.by_interval()
    timed = timed.select(timed.columns["interval_index"] < (count or np.inf))
    return combine([features.over_conversation(), timed])


def _layout(settings: Settings) -> FeaturesFile:
    assert settings.features is not None
    return settings.features


def _read(path: Path, settings: Settings) -> Table:
    layout = _layout(settings)
    chosen = {column_key(title) for title in layout.columns or []}
    table = read_laid_out(path, layout, Needs(tuple(IDS)), settings.encodings, lambda key: not chosen or key in chosen)
    present = {column_key(title) for title in table.header}
    for title in [*(layout.columns or []), *layout.ignore]:
        if column_key(title) not in present:
            raise InputError(
                f"{path.name}: study.toml names the column '{title}' under [features], but the columns are "
                f"{listing(table.header, 40)}.{suggestion(title, table.header)}"
            )
    return table


def _lines_to_add(settings: Settings, **changes: object) -> str:
    section = _layout(settings).section_with(**changes)
    return f"put this at the end of study.toml, in place of what it now says about this file:{section}"


def _is_bookkeeping(table: Table, key: str) -> bool:
    """The partner's id, or the row numbers that R adds."""
    title = table.titles[key]
    if title in R_ROW_NAMES and title == table.header[0]:
        return bool(table.cells[key].str.isdecimal().all() and table.cells[key].is_unique)
    return key in PARTNER_IDS


def _modality_and_name(title: str) -> tuple[str, str]:
    """`body.lean` has a modality, but the dot in `Avg. pitch` ends an abbreviation."""
    modality, _, name = title.partition(".")
    if "." not in title.strip(".") or name.startswith(" "):
        return "custom", title
    return normalize_text(modality), name.strip()


def _feature_names(table: Table, settings: Settings, problems: Problems) -> dict[str, tuple[str, str]]:
    """The modality and name of each column that is a feature."""
    is_chosen = _layout(settings).columns is not None
    names: dict[str, tuple[str, str]] = {}
    text_titles = []
    not_behaviour = []
    for key, title in table.titles.items():
        if key in (*IDS, "interval_index"):
            continue
        describes_study = key in settings.described_columns or key in ("group", "cluster") or ROW_NUMBERS.fullmatch(key)
        if describes_study or (not is_chosen and _is_bookkeeping(table, key)):
            not_behaviour.append(title)
        elif key in NEAR_INTERVAL and "interval_index" not in table and not is_chosen:
            raise InputError(
                f"{table.path.name}: if '{title}' is a feature, rename it. If it numbers the intervals, "
                + _lines_to_add(settings, interval_index=title)
            )
        elif not is_chosen and _holds_text(table.cells[key]):
            text_titles.append(title)
        else:
            modality, name = _modality_and_name(title)
            if modality == "all":
                raise InputError(f"{table.path.name}: in '{title}', 'all' cannot be a modality. Rename the column.")
            names[key] = (modality, name)
    for (modality, name), count in Counter(names.values()).items():
        if count > 1:
            raise InputError(f"{table.path.name}: two columns both mean '{modality}.{name}'. Rename one.")
    table.report.leave_out(
        "column", not_behaviour, "an outcome, covariate, group, cluster, id or row number is no behaviour"
    )
    table.report.leave_out("column", text_titles, "it holds text, not numbers")
    for title in not_behaviour:
        problems.warnings.append(f"{table.path.name}: the column '{title}' is no behaviour, so it is not used.")
    for title in text_titles:
        problems.warnings.append(f"{table.path.name}: the column '{title}' holds text, so it is not used.")
    if not names:
        raise InputError(f"{table.path.name}: there is no column of numbers beside the ids. Add one per feature.")
    return names


def _holds_text(cells: pd.Series) -> bool:
    """A column of numbers with a few slips or with units is not text: its faults are reported."""
    filled = [cell for cell in cells.tolist() if cell]
    sample = [normalize_text(cell) for cell in filled[:: len(filled) // CELLS_SAMPLED + 1]]
    is_number = [re.fullmatch(MEANT_AS_NUMBER, cell) is not None for cell in sample if cell not in MISSING]
    return sum(is_number) < len(is_number) / 2


def _values(table: Table, key: str, settings: Settings) -> Array:
    """One column's numbers, with NaN for the codes of missing values."""
    title = table.titles[key]
    try:
        values = table.numbers(key)
    except InputError as error:
        remedy = _lines_to_add(settings, ignore=[*_layout(settings).ignore, title])
        raise InputError(f"{error} To leave the column out, {remedy}") from None
    if (huge := np.abs(values) > limits.LARGEST_VALUE).any():
        raise InputError(f"{place(table.path, table.cells.index[huge][0])}: a value is over 1e30. Rescale it.")
    codes = _layout(settings).missing_values
    if codes is None:
        codes = settings.missing_values
        if doubtful := codes_among_values(values, codes or []):
            remedy = _lines_to_add(settings, missing_values=[code for code in codes or [] if code not in doubtful])
            raise InputError(
                f"{table.path.name}: column '{title}' holds {doubtful[0]:g}, which is among 'missing_values' but looks "
                f"like a measurement here. List this table's own codes, if it has any. To keep the value, {remedy}"
            )
    return np.where(missing_by_code(values, codes, table.path, title), np.nan, values)


def _study_rows(table: Table, rows: pd.DataFrame, problems: Problems) -> Array:
    """The study's row for each row of the table, or -1."""
    incomplete = (table.cells[IDS] == "").any(axis=1)
    if incomplete.any():
        raise InputError(
            f"{place(table.path, table.cells.index[incomplete][0])}: the conversation or participant is empty. "
            "Fill both in on every row, or delete the row."
        )
    table_keys = match_keys(table.cells, IDS)
    study_keys = match_keys(rows, IDS)
    require_matches(table, table_keys, study_keys, IDS)
    if lacking := int((~study_keys.isin(table_keys)).sum()):
        problems.warnings.append(f"{table.path.name}: it has no row for {counted(lacking, 'row')} of the recordings.")
    positions = pd.Series(np.arange(len(rows)), study_keys.to_numpy())
    return table_keys.map(positions[~positions.index.duplicated()]).fillna(-1).to_numpy(int)


def _intervals(table: Table, settings: Settings) -> Array:
    """The interval of each row of the table, counted from 0, or `WHOLE`."""
    if "interval_index" not in table:
        return np.full(len(table.cells), WHOLE)
    index = table.numbers("interval_index")
    title = table.titles["interval_index"]
    wrong = (index < 0) | (index >= limits.INTERVALS) | (index % 1 > 0)
    if wrong.any():
        raise InputError(
            f"{place(table.path, table.cells.index[wrong][0])}: '{title}' should be a whole number from 0 to "
            f"{limits.INTERVALS - 1}, but is {index[wrong][0]:g}."
        )
    numbered = np.unique(index[~np.isnan(index)]).astype(int)
    if len(numbered) > 2 and (step := np.gcd.reduce(numbered)) >= SMALLEST_TIME_STEP:
        raise InputError(
            f"{table.path.name}: '{title}' goes in steps of {step}, like a time. Number the intervals 0, 1, 2 instead."
        )
    first = _layout(settings).first_interval
    if first is None and (index == 1).any() and not (index == 0).any():
        raise InputError(
            f"{table.path.name}: '{title}' starts at 1, but the first interval is 0. Subtract 1, or "
            + _lines_to_add(settings, first_interval=1)
        )
    if first == 1 and (index == 0).any():
        raise InputError(f"{table.path.name}: '{title}' has an interval 0, though study.toml says first_interval = 1.")
    intervals = np.nan_to_num(index - (first or 0), nan=WHOLE).astype(int)
    if (parts := settings.intervals.parts) and (intervals >= parts).any():
        raise InputError(
            f"{table.path.name}: '{title}' numbers {intervals.max() + 1} intervals, but the settings say parts = "
            f"{parts}. A features table is not cut anew: give it a row per part, or take out 'parts'."
        )
    return intervals


def _require_one_row_each(table: Table, study_row: Array, interval: Array) -> None:
    repeated = pd.DataFrame({"row": study_row, "interval": interval}).duplicated().to_numpy() & (study_row >= 0)
    if repeated.any():
        raise InputError(
            f"{place(table.path, table.cells.index[repeated][0])}: this person, conversation and interval came before. "
            "Keep one row each, and number the intervals from 0 in a column 'interval_index'."
        )
