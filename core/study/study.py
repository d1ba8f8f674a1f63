"""A study: its folder, settings and recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

import pandas as pd

from convolens.core.errors import InputError, Problems
from convolens.core.readers.report import FileReport
from convolens.core.readers.text import column_key
from convolens.core.study.covariates import IN_ROWS
from convolens.core.study.decisions import CodedDecisions
from convolens.core.study.declared_outcomes import DeclaredOutcome
from convolens.core.study.folder import StudyFolder
from convolens.core.study.outcomes import DECISION, TOPIC, Outcome
from convolens.core.study.recordings import FILES, IDS, Recording
from convolens.core.study.recordings_table import read_recordings
from convolens.core.study.settings import Settings
from convolens.core.study.settings_file import load_settings
from convolens.core.study.unused_columns import UnreadColumns, read_unused_columns


@dataclass(frozen=True)
class Study:
    """What a study's settings and tables say. Its recordings are named here, and have not been read."""

    folder: StudyFolder
    settings: Settings
    recordings: list[Recording]
    decisions: CodedDecisions | None = None
    topic_title: str | None = None
    reports: dict[Path, FileReport] = field(default_factory=dict)  # Of the recordings table and its sheets.
    overrides: Sequence[str] = ()  # The settings that came from the command line.
    row_numbers: Sequence[int] = ()  # Of each recording in the recordings table, by which the next two are indexed.
    declared_outcomes: Sequence[DeclaredOutcome] = ()
    covariate_values: dict[str, pd.Series] = field(default_factory=dict)
    unread: Sequence[UnreadColumns] = ()

    @cached_property
    def conversations(self) -> list[list[Recording]]:
        """The rows of each conversation."""
        return [list(people) for _, people in groupby(self.recordings, lambda recording: recording.conversation)]

    @cached_property
    def by_conversation(self) -> dict[str, list[Recording]]:
        return {people[0].conversation: people for people in self.conversations}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Who took part in what, and the outcomes. Its rows line up with those of the feature table."""
        columns = [*IDS, "group", "decision", "topic", "cluster"]
        values = {name: [getattr(row, name) for row in self.recordings] for name in columns}
        types = dict.fromkeys(columns, "str") | {"decision": float}
        rows = pd.DataFrame(values, dtype=object).astype(types)
        for declared in self.declared_outcomes:
            rows[declared.outcome.column] = self._lined_up(declared.values)
        return rows

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Those that have a value somewhere. Each has its `column` among the `rows`."""
        topic = replace(TOPIC, class_names=tuple(sorted(self.rows["topic"].dropna().unique())))
        outcomes = {"decision": DECISION} | {each.outcome.name: each.outcome for each in self.declared_outcomes}
        return [outcome for outcome in (*outcomes.values(), topic) if outcome.observed(self.rows).any()]

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """A column of floats or of text for each one that the settings name, lined up with the `rows`."""
        columns = {}
        for name in self.settings.covariates:
            if column_key(name) in IN_ROWS:
                columns[column_key(name)] = self.rows[column_key(name)]
            elif name in self.covariate_values:
                columns[name] = self._lined_up(self.covariate_values[name])
        return pd.DataFrame(columns, index=self.rows.index)

    @cached_property
    def unused_columns(self) -> pd.DataFrame:
        """In the same form, the other columns of the recordings table and the sheets, which could be confounds."""
        return read_unused_columns(self.unread, self.rows[IDS], self.settings)

    def _lined_up(self, values: pd.Series) -> pd.Series:
        typed = values if pd.api.types.is_float_dtype(values) else values.astype("str")
        return typed.reindex(self.row_numbers).reset_index(drop=True)

    def files(self) -> list[Path]:
        """Every input file."""
        tables = [path for path in table_paths(self.folder, self.settings) if path.is_file()]
        return list(dict.fromkeys([*tables, *self.files_in(*FILES)]))

    def files_in(self, *columns: str) -> list[Path]:
        """The files that these columns of the recordings table name, each once."""
        paths = (getattr(recording, column) for recording in self.recordings for column in columns)
        return [path for path in dict.fromkeys(paths) if path]

    def public_name(self, path: Path) -> str:
        """A file's name in the results, which show no folder outside the study."""
        return self.public_names.get(path) or self.folder.name_inside(path) or path.name

    @cached_property
    def public_names(self) -> dict[Path, str]:
        return self.folder.public_names(self.files())


def table_paths(folder: StudyFolder, settings: Settings) -> list[Path]:
    """The recordings table, study.toml and the tables that it names."""
    named = [folder.locate(table.file) for table in (*settings.sheets, settings.features, settings.ratings) if table]
    return [folder.recordings(), folder.settings, *named]


def load_study(root: Path, problems: Problems, overrides: Sequence[str] = ()) -> Study:
    """Read a study's settings, recordings table and sheets.

    Parameters
    ----------
    root
        The study's folder.
    problems
        Gets the problems that leave the rest checkable. The others are raised as an `InputError`.
    overrides
        Settings that go before those of `study.toml`, each written like `intervals.seconds=30`.
    """
    folder = StudyFolder(root.absolute())
    try:
        settings = load_settings(folder.settings, overrides)
    except InputError as error:
        problems.errors += error.problems
        read_recordings(folder, Settings(), problems)  # For its problems. Other files would be misread.
        raise
    return read_tables(folder, settings, problems, overrides)


def read_tables(folder: StudyFolder, settings: Settings, problems: Problems, overrides: Sequence[str] = ()) -> Study:
    """As `load_study`, under these settings."""
    table = read_recordings(folder, settings, problems)
    return Study(
        folder,
        settings,
        table.recordings,
        table.decisions,
        table.topic_title,
        table.reports,
        overrides,
        table.row_numbers,
        table.outcomes,
        table.covariates,
        table.unread,
    )
