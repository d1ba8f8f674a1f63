"""The columns that no setting names. They are read only to look for confounds, so no fault in them is an error."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, Problems
from convolens.core.study import values as reading
from convolens.core.study.columns import Column, join_columns, lined_up, with_partners
from convolens.core.study.covariates import CODE_TITLES, read_covariate
from convolens.core.study.matching import match_keys
from convolens.core.study.missing import IN_RATINGS, suspect_codes
from convolens.core.study.settings import Settings
from convolens.core.study.table_files import Needs, TableLayout, read_laid_out

FILE_NAME = re.compile(r".*\w\.[A-Za-z][A-Za-z\d]{1,7}(#.*)?")
ID_TITLES = re.compile(r"(\w+_)?(id|pid|uuid|partner|subject|participant|conversation|dyad|pair|unnamed_\d+|index)")
LONGEST_CATEGORY = 60  # Characters. Longer cells are free text.


@dataclass(frozen=True)
class UnreadColumns:
    """The `keys` of the columns that were passed over in the recordings table or in a sheet."""

    path: Path
    layout: TableLayout
    keys: tuple[str, ...]


def read_unused_columns(tables: Sequence[UnreadColumns], ids: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Those that could be confounds, by their titles, as `Study.covariates` would hold them.

    Parameters
    ----------
    tables
        The recordings table and the sheets. Of columns with the same title, the first is kept.
    ids
        The study's conversations and participants, with which the result is lined up.
    settings
        The study's settings.
    """
    unused: dict[str, pd.Series] = {}
    for table in tables:
        with suppress(InputError):
            for column in _columns(table, ids, settings):
                with suppress(InputError):
                    values = _values(column, settings)
                    if _could_be_confound(values):
                        unused.setdefault(column.title, values)
    return pd.DataFrame(unused, index=ids.index)


def _columns(unread: UnreadColumns, ids: pd.DataFrame, settings: Settings) -> Iterator[Column]:
    keys = [key for key in unread.keys if _is_code_title(key) or not ID_TITLES.fullmatch(key)]
    keys = keys[: limits.UNUSED_COLUMNS]
    if not keys:
        return
    needs = Needs(("conversation", "participant"), any_one=True)
    table = read_laid_out(
        unread.path, unread.layout, needs, settings.encodings, keys.__contains__, may_repeat=keys.__contains__
    )
    on = join_columns(table)
    table_keys = match_keys(table.cells, on)
    study_keys = match_keys(with_partners(ids, table.path) if "partner" in on else ids, on)
    table = replace(table, cells=table.cells[table_keys.isin(study_keys)])
    for key in keys:
        if key in table:
            with suppress(InputError):
                column = Column.from_table(table, key, f"covariate:{key}", ())
                yield lined_up(column, table_keys, study_keys, on)


def _is_code_title(key: str) -> bool:
    """`site_id` names a place and not a row."""
    return bool(CODE_TITLES.fullmatch(key))


def _values(column: Column, settings: Settings) -> pd.Series:
    """Likely codes for a missing value, and stray words among numbers, count as missing."""
    numbers = reading.parsed(reading.with_bare_numbers(column).cells)
    if numbers.notna().mean() > 0.5:
        column = replace(column, cells=column.cells[numbers.notna()])
    if settings.missing_values != []:
        codes = settings.missing_values or []
        codes = [*codes, *suspect_codes(numbers[~numbers.isin(codes)].to_numpy(), IN_RATINGS)]
        settings = settings.model_copy(update={"missing_values": codes or None})
    return read_covariate(column, settings, Problems())


def _could_be_confound(values: pd.Series) -> bool:
    if values.nunique() < 2:
        return False
    if pd.api.types.is_float_dtype(values):
        return True
    return not any(len(value) > LONGEST_CATEGORY or FILE_NAME.fullmatch(value) for value in values.unique())
