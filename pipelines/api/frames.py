"""Analysing DataFrames, with no study folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.errors import InputError, listing
from convolens.core.readers.text import column_key
from convolens.core.study.recordings import FILES, IDS
from convolens.pipelines.api.results import Results
from convolens.pipelines.api.study import load_study

LABEL_COLUMNS = (*IDS, "group", "cluster", "topic")


def analyse(
    recordings: pd.DataFrame,
    features: pd.DataFrame | None = None,
    outcomes: Sequence[str] = (),
    only: str | None = None,
    **options: Any,
) -> Results:
    """Analyse tables that are in memory.

    Parameters
    ----------
    recordings : pandas.DataFrame
        A row per person and conversation, with the columns of the recordings table. Files are relative to the current
        folder.
    features : pandas.DataFrame, optional
        Your own features: `conversation`, `participant`, perhaps `interval_index`, and a column per feature.
    outcomes : list of str, optional
        Columns of `recordings`: one with yes/no answers, and `topic`. By default `decision` and `topic`.
    **options
        As for `load_study`: `jobs`, `verbose`, and any setting, such as `preset="quick"`.

    Returns
    -------
    Results
        It lives in a temporary folder for as long as you hold it. Its `save` keeps it.

    Raises
    ------
    InputError
        With every problem in the inputs. Rows are numbered as in a CSV file: the first is row 2.
    """
    recordings = _as_plain_table(recordings, "recordings")
    outcomes = [outcomes] if isinstance(outcomes, str) else [_title(name) for name in outcomes]
    if outcomes:
        recordings, options = _with_outcomes(recordings, outcomes, options)
    folder = TemporaryDirectory(prefix="convolens-")
    study = Path(folder.name)
    _with_absolute_paths(recordings).to_csv(study / "recordings.csv", index=False)
    if features is not None:
        _as_plain_table(features, "features").to_csv(study / "features.csv", index=False)
        options["features"] = "features.csv"
    return replace(load_study(study, **options).run(only), keep_alive=folder)


def _as_plain_table(table: object, argument: str) -> pd.DataFrame:
    """The table as a file would hold it: with one row of titles, its ids as columns, and durations in seconds."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"'{argument}' should be a pandas DataFrame with the columns {listing(IDS)}, but its type is "
            f"'{type(table).__name__}'."
        )
    plain = _with_named_index(table.set_axis([_title(name) for name in table.columns], axis=1))
    if plain.columns.has_duplicates:
        repeated = plain.columns[plain.columns.duplicated()].unique()
        raise InputError(f"'{argument}' has several columns called {listing(repeated)}. Give each its own name.")
    for title in list(plain.columns):
        if column_key(str(title)) in LABEL_COLUMNS:
            plain[title] = plain[title].astype(object).map(_label)
        elif pd.api.types.is_timedelta64_dtype(plain[title]):
            plain[title] = plain[title].dt.total_seconds()
    return plain


def _title(name: object) -> str:
    """Several levels, as `groupby().agg()` gives them, are joined: `("smile", "mean")` is `smile_mean`."""
    levels = name if isinstance(name, tuple) else (name,)
    return "_".join(str(level) for level in levels if level != "")


def _label(cell: Any) -> str:
    """pandas turns whole numbers into floats on many occasions, so the id 7.0 is the id 7."""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) else str(cell)


def _with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    """Ids are often the index. Row numbers are no column."""
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(levels) if levels else table


def _with_absolute_paths(recordings: pd.DataFrame) -> pd.DataFrame:
    def absolute(cell: Any) -> Any:
        return cell if pd.isna(cell) or cell == "" else str(Path(cell).expanduser().absolute())

    titles = [title for title in recordings if column_key(str(title)) in FILES]
    return recordings.assign(**{title: recordings[title].map(absolute) for title in titles})


def _with_outcomes(
    recordings: pd.DataFrame, outcomes: Sequence[str], settings: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table without the usual outcomes that were not asked for, and the settings that name the others."""
    for name in outcomes:
        if name not in recordings:
            raise InputError(
                f"The outcome '{name}' is no column of the recordings, which has {listing(recordings, 30)}."
            )
    unwanted = [
        title
        for title in recordings
        if column_key(str(title)) in ("decision", "topic") and title not in [*outcomes, *settings.get("covariates", ())]
    ]
    return recordings.drop(columns=unwanted), {**settings, "outcomes": list(outcomes)}
