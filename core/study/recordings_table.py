"""Reading the recordings table, with its sheets, into one `Recording` per person and conversation."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, Problems, listing, place
from convolens.core.readers.crop import EXPECTED, Crop
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table, identifier
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.study.column_roles import FIELDS, ColumnRoles
from convolens.core.study.columns import CATEGORIES, TIMES, Column, columns_of, joined, plain_answer, read_sheet
from convolens.core.study.covariates import IN_ROWS, read_covariate
from convolens.core.study.decisions import CodedDecisions, code_decisions
from convolens.core.study.declared_outcomes import DeclaredOutcome, read_outcome
from convolens.core.study.folder import StudyFolder
from convolens.core.study.recordings import FILES, IDS, Recording
from convolens.core.study.settings import Settings
from convolens.core.study.table_files import Needs, TableLayout, read_laid_out
from convolens.core.study.unused_columns import UnreadColumns
from convolens.core.study.values import one_spelling

SIDES = {"left": 1, "l": 1, "right": 2, "r": 2}

Record = dict[str, Any]  # The fields of one `Recording`, while they are being checked.


@dataclass(frozen=True)
class RecordingsTable:
    """`recordings` are sorted by their ids, so that the order of the table changes no result.

    The values of `outcomes` and `covariates` are by row of the table, and `row_numbers` has the row of each recording.
    """

    recordings: list[Recording]
    decisions: CodedDecisions | None
    topic_title: str | None
    reports: dict[Path, FileReport]
    row_numbers: list[int]
    outcomes: list[DeclaredOutcome]
    covariates: dict[str, pd.Series]
    unread: list[UnreadColumns]


def read_recordings(folder: StudyFolder, settings: Settings, problems: Problems) -> RecordingsTable:
    """Problems that leave the other rows checkable go into `problems`."""
    roles = ColumnRoles.from_settings(settings)
    keys = roles.keys
    table = read_laid_out(
        folder.recordings(),
        settings.recordings,
        Needs(tuple(IDS)),
        settings.encodings,
        lambda key: key in keys.values(),
        limits.ROWS,
    )
    ids = _valid_ids(table, problems)
    own_rows = ids.index.to_series()
    columns = {
        role: column.moved(own_rows) for role, column in columns_of(table, keys, roles.answers, problems).items()
    }
    tables = [table]
    unread = [_unread_columns(table, settings.recordings)]
    for sheet in settings.sheets:
        with problems.collect():
            tables.append(read_sheet(folder.locate(sheet.file), sheet, keys.values(), settings.encodings))
            unread.append(_unread_columns(tables[-1], sheet))
            for role, column in joined(tables[-1], ids, keys, roles.answers, problems).items():
                columns[role] = columns[role].filled_from(column) if role in columns else column
    roles.account_for(tables, problems)
    if len(tables) > len(settings.sheets):  # A sheet that cannot be read may hold any column.
        roles.require_columns(tables, problems)

    decisions = None
    if "decision" in columns:
        with problems.collect():
            decisions = code_decisions(columns["decision"], settings.decisions, settings.missing_values)
    outcomes = _declared_outcomes(roles, columns, ids, settings, problems)
    covariates = {}
    for name in settings.covariates:
        if f"covariate:{name}" in columns:
            with problems.collect():
                covariates[name] = read_covariate(columns[f"covariate:{name}"], settings, problems)

    records = _records(ids, {role: columns[role] for role in columns if role in FIELDS}, decisions, folder, problems)
    _fill_groups(records, outcomes, table.path, problems)
    _share_within_conversations(records, table.path, problems)
    _require_named_fields(records, settings, table.path, problems)
    recordings = {row: _recording(record, place(table.path, row), problems) for row, record in records.items()}
    row_numbers = sorted(recordings, key=lambda row: (recordings[row].conversation, recordings[row].participant))
    return RecordingsTable(
        [recordings[row] for row in row_numbers],
        decisions,
        columns["topic"].title if "topic" in columns else None,
        {table.path: table.report for table in tables},
        row_numbers,
        outcomes,
        covariates,
        unread,
    )


def _declared_outcomes(
    roles: ColumnRoles, columns: dict[str, Column], ids: pd.DataFrame, settings: Settings, problems: Problems
) -> list[DeclaredOutcome]:
    outcomes = []
    for name, declared in roles.outcomes.items():
        if column := columns.get(f"outcome:{name}"):
            with problems.collect():
                outcomes.append(
                    read_outcome(name, column, declared, ids["conversation"], settings.missing_values, problems)
                )
    return outcomes


def _unread_columns(table: Table, layout: TableLayout) -> UnreadColumns:
    known = {column_key(title) for title in [*table.titles.values(), *layout.ignore, *layout.roles]}
    keys = dict.fromkeys(column_key(title) for title in table.header)
    return UnreadColumns(table.path, layout, tuple(key for key in keys if key and key not in known))


def _require_named_fields(records: dict[int, Record], settings: Settings, path: Path, problems: Problems) -> None:
    """`group`, `cluster`, `topic` and `decision` can be covariates only where they have values."""
    for name in settings.covariates:
        field = column_key(name)
        empty = (None, "all") if field == "group" else (None,)
        if field in IN_ROWS and all(record[field] in empty for record in records.values()):
            problems.errors.append(f"{path.name}: study.toml names '{name}' as a covariate, but no row has one.")


def _valid_ids(table: Table, problems: Problems) -> pd.DataFrame:
    """The ids of the rows that have both, and that repeat no earlier row's."""
    ids = table.cells[IDS].map(identifier)
    incomplete = (ids == "").any(axis=1)
    for row in ids.index[incomplete]:
        problems.errors.append(
            f"{place(table.path, row)}: the conversation or participant is empty. Every row needs both."
        )
    ids = ids[~incomplete]
    first_rows: dict[tuple[str, str], int] = {}
    for row, conversation, participant in ids.itertuples():
        earlier = first_rows.setdefault((conversation, participant), row)
        if earlier != row:
            problems.errors.append(
                f"{place(table.path, row)}: '{participant}' in '{conversation}' is already in row {earlier}. "
                "Keep one row."
            )
    for name in IDS:
        spellings: dict[str, str] = {}
        for row, value in ids[name].drop_duplicates().items():
            other = spellings.setdefault(normalize_text(value), value)
            if other != value:
                problems.errors.append(
                    f"{place(table.path, row)}: the {name} '{value}' is also spelled '{other}'. Use one spelling if "
                    "they are the same, and ids that differ by more than letter case if not."
                )
    return ids.loc[list(first_rows.values())]


def _records(
    ids: pd.DataFrame,
    columns: dict[str, Column],
    decisions: CodedDecisions | None,
    folder: StudyFolder,
    problems: Problems,
) -> dict[int, Record]:
    records = {row: dict.fromkeys(FIELDS) | record for row, record in ids.to_dict("index").items()}
    for role, column in columns.items():
        if role == "decision":
            values = decisions.codes.to_dict() if decisions else {}
        elif role in CATEGORIES:
            values = one_spelling(column.cells).to_dict()
        else:
            values = _parsed_cells(role, column, folder, problems)
        for row, value in values.items():
            records[row][role] = value
    if "crop" in columns:
        for row in columns["crop"].cells.index:
            if records[row]["crop"] is None:  # Without its crop, the video would be tracked whole.
                records[row]["video"] = None
    return records


def _parsed_cells(role: str, column: Column, folder: StudyFolder, problems: Problems) -> dict[int, Any]:
    values = {}
    for row, cell in column.cells.items():
        try:
            values[row] = _parsed(role, cell, folder)
        except (ValueError, InputError) as error:
            problems.errors.append(f"{column.places[row]}: {error}")
    return values


def _parsed(role: str, cell: str, folder: StudyFolder) -> Any:
    """A cell as its field's value. The `ValueError` says what is wrong with it."""
    if role in FILES:
        path = folder.locate(cell)
        if not path.is_file():
            raise ValueError(f"the {role} file '{cell[:200]}' was not found. Paths are relative to the study folder.")
        return path
    if role in TIMES:
        if abs(float(cell)) > limits.SECONDS:
            raise ValueError(
                f"'{role}' is {float(cell):,.0f} s, which is over the limit of {limits.SECONDS // 3600} hours. Give "
                "seconds from the start of the file, not milliseconds or a date."
            )
        return float(cell)
    if role == "frame_rate":
        if float(cell) <= 0:
            raise ValueError("'frame_rate' should be above 0.")
        return float(cell)
    if role in ("channel", "track"):
        return _counted_from_one(role, cell)
    if role == "crop":
        try:
            Crop.parse(cell)
        except ValueError:
            raise ValueError(f"the crop should be {EXPECTED}, but is '{cell}'.") from None
    return plain_answer(cell) if role == "face_id" else cell


def _counted_from_one(role: str, cell: str) -> int:
    answer = plain_answer(cell)
    if role == "channel" and answer in SIDES:
        return SIDES[answer]
    if not answer.isdecimal() or not 0 < float(answer) < 1000:
        raise ValueError(f"the {role} should be a whole number from 1, but is '{cell}'.")
    return int(answer)


def _fill_groups(records: dict[int, Record], outcomes: list[DeclaredOutcome], path: Path, problems: Problems) -> None:
    has_groups = any(record["group"] for record in records.values())
    personal = [declared.values for declared in outcomes if declared.outcome.level == "person"]
    for row, record in records.items():
        if not has_groups:
            record["group"] = "all"
        elif record["group"] is None and record["decision"] is not None:
            problems.errors.append(f"{place(path, row)}: this decision has no group, though other rows do. Fill it in.")
        elif record["group"] is None and any(row in values.index for values in personal):
            problems.errors.append(f"{place(path, row)}: this outcome has no group, though other rows do. Fill it in.")


def _share_within_conversations(records: dict[int, Record], path: Path, problems: Problems) -> None:
    """A topic or cluster typed once holds for the whole conversation."""
    conversations: dict[str, list[int]] = defaultdict(list)
    for row, record in records.items():
        conversations[record["conversation"]].append(row)
    for conversation, rows in conversations.items():
        where = f"{place(path, rows[0])}: conversation '{conversation}'"
        if len(rows) > limits.PEOPLE_IN_CONVERSATION:
            raise InputError(f"{where} has {len(rows):,} people; the limit is {limits.PEOPLE_IN_CONVERSATION}.")
        for name in ("topic", "cluster"):
            values = sorted({records[row][name] for row in rows} - {None})
            if len(values) > 1:
                problems.errors.append(f"{where} has more than one {name}: {listing(values)}. Give it one.")
            for row in rows:
                records[row][name] = values[0] if values else None
        for name in ("start", "end"):
            if len({records[row][name] is None for row in rows}) > 1:
                problems.errors.append(f"{where} has its '{name}' on some rows only. Give it for every person.")


def _recording(record: Record, where: str, problems: Problems) -> Recording:
    if not Recording(**record).duration > 0:
        problems.errors.append(f"{where}: 'end' should come after 'start'.")
        record = record | {"end": None}
    return Recording(**record)
