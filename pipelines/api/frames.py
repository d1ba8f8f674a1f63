"""Analysing DataFrames, with no study folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from convolens.core.errors import InputError, listing, merged_messages
from convolens.core.readers.text import column_key
from convolens.core.study.outcome_settings import BUILT_IN_OUTCOMES, YesNoCoding
from convolens.core.study.recordings import FILES, IDS
from convolens.pipelines.api.frame_messages import reworded
from convolens.pipelines.api.results import Results
from convolens.pipelines.api.study import Names, load_study

LABEL_COLUMNS = (*IDS, "group", "cluster", "topic")

OutcomeTables = dict[str, dict[str, Any]]  # The settings of each outcome.


def analyse(
    recordings: pd.DataFrame,
    features: pd.DataFrame | None = None,
    outcomes: Names | Mapping[str, Mapping[str, Any] | None] = (),
    covariates: Names = (),
    *,
    only: str | None = None,
    feature_settings: Mapping[str, Any] | None = None,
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
    outcomes : list of str, or dict, optional
        Columns of `recordings`, of any kind. By default `decision` and `topic`. A dict gives each one's settings, as in
        `{"liking": {}, "task": {"kind": "classes"}}`.
    covariates : list of str, optional
        Columns of `recordings` to allow for. Text and `Categorical` columns are categories.
    only : {"features", "decisions", "topics", "verdicts", "effects"}, optional
        As for `Study.run`.
    feature_settings : dict, optional
        What `[features]` can say about the features table, as in `{"first_interval": 1}`.
    **options
        As for `load_study`: `jobs`, `verbose`, and any setting, such as `preset="quick"`.

    Returns
    -------
    Results
        It lives in a temporary folder for as long as you hold it. Its `save` keeps it.

    Raises
    ------
    InputError
        With every problem in the inputs.
    """
    recordings = _as_plain_table(recordings, "recordings")
    declared = _with_coding(_outcome_settings(outcomes), options.get("decisions"))
    covariates = _titles(covariates)
    if declared:
        recordings = _without_other_outcomes(recordings, declared, covariates)
    recordings, declared = _with_categorical_outcomes(recordings, declared)
    categorical = _titles(options.pop("categorical", ())) + _categorical_among(recordings, covariates, options)
    options |= {"outcomes": declared, "covariates": covariates, "categorical": categorical}

    folder = TemporaryDirectory(prefix="convolens-")
    study = Path(folder.name)
    _with_absolute_paths(recordings).to_csv(study / "recordings.csv", index=False)
    if features is not None:
        _as_plain_table(features, "features").to_csv(study / "features.csv", index=False)
        options["features"] = {**feature_settings, "file": "features.csv"} if feature_settings else "features.csv"
    try:
        loaded = load_study(study, **options)
        has_media = bool(options.get("sheets")) or any(column_key(title) in FILES for title in recordings)
        results = replace(loaded, request=replace(loaded.request, has_media=has_media)).run(only)
        return replace(results, keep_alive=folder)
    except InputError as error:
        folder.cleanup()
        raise InputError(*(reworded(problem, study) for problem in merged_messages(error.problems))) from None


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
    if lacking := [name for name in IDS if name not in map(column_key, plain.columns)]:
        raise InputError(
            f"'{argument}' needs the columns {listing(IDS)}, and lacks {listing(lacking)}. It has "
            f"{listing(plain.columns, 30)}. Rename or add them."
        )
    if plain.empty:
        raise InputError(f"'{argument}' has no rows.")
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


def _titles(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else [_title(name) for name in (() if names is None else names)]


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


def _outcome_settings(outcomes: Names | Mapping[str, Mapping[str, Any] | None]) -> OutcomeTables:
    if not isinstance(outcomes, Mapping):
        return {name: {} for name in _titles(outcomes)}
    for name, settings in outcomes.items():
        if settings is not None and not isinstance(settings, Mapping):
            raise InputError(
                f"The outcome '{name}' should have a dict of settings, such as {{'kind': 'number'}}, but has "
                f"{settings!r}."
            )
    return {_title(name): dict(settings or {}) for name, settings in outcomes.items()}


def _with_coding(outcomes: OutcomeTables, decisions: object) -> OutcomeTables:
    """`decisions={"at_least": 4}` codes the one outcome that is named in place of `decision`."""
    names = [name for name in outcomes if column_key(name) != "topic"]
    if len(names) != 1 or outcomes[names[0]] or not isinstance(decisions, Mapping) or "column" in decisions:
        return outcomes
    return outcomes | {names[0]: {key: decisions[key] for key in YesNoCoding.model_fields if key in decisions}}


def _without_other_outcomes(recordings: pd.DataFrame, outcomes: OutcomeTables, covariates: list[str]) -> pd.DataFrame:
    """Once outcomes are named, `decision` and `topic` are not analysed unasked."""
    titles = [str(settings.get("column") or name) for name, settings in outcomes.items()]
    unwanted = set(BUILT_IN_OUTCOMES) - {column_key(title) for title in [*titles, *covariates]}
    return recordings.drop(columns=[title for title in recordings if column_key(title) in unwanted])


def _with_categorical_outcomes(recordings: pd.DataFrame, outcomes: OutcomeTables) -> tuple[pd.DataFrame, OutcomeTables]:
    """A `Categorical` of more than two values is classes. An ordered one is a scale, whose words count from 1."""
    columns = _categoricals(recordings)
    outcomes = dict(outcomes)
    for name, settings in outcomes.items():
        column = columns.get(column_key(str(settings.get("column") or name)))
        if column is None or column.nunique() <= 2 or settings.get("positive") or "at_least" in settings:
            continue
        kind = settings.get("kind") or ("number" if column.cat.ordered else "classes")
        outcomes[name] = settings | {"kind": kind}
        has_words = pd.to_numeric(column.cat.categories, errors="coerce").isna().any()
        if kind == "number" and column.cat.ordered and has_words:
            recordings = recordings.assign(**{str(column.name): (column.cat.codes + 1).where(column.notna())})
    return recordings, outcomes


def _categorical_among(recordings: pd.DataFrame, covariates: list[str], options: Mapping[str, Any]) -> list[str]:
    keys = set(_categoricals(recordings)) - {column_key(title) for title in _titles(options.get("continuous"))}
    return [title for title in covariates if column_key(title) in keys]


def _categoricals(table: pd.DataFrame) -> dict[str, pd.Series]:
    return {column_key(title): column for title, column in table.select_dtypes("category").items()}
