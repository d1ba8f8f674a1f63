"""Reading the recordings table, with its sheets, into one `Recording` per person and conversation."""

from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, Problems, listing, place
from convolens.core.readers.crop import EXPECTED, Crop
from convolens.core.readers.report import FileReport
from convolens.core.readers.table import Table, identifier
from convolens.core.readers.text import column_key, normalize_text
from convolens.core.study.columns import (
    CATEGORIES,
    TIMES,
    Column,
    columns_of,
    join_columns,
    joined,
    plain_answer,
    read_sheet,
)
from convolens.core.study.decisions import CodedDecisions, code_decisions
from convolens.core.study.folder import StudyFolder
from convolens.core.study.recordings import FILES, IDS, Recording
from convolens.core.study.settings import Settings
from convolens.core.study.table_files import Needs, read_laid_out, report_columns

ROLES = [field.name for field in fields(Recording) if field.name not in IDS]
SIDES = {"left": 1, "l": 1, "right": 2, "r": 2}

Record = dict[str, Any]  # The fields of one `Recording`, while they are being checked.


@dataclass(frozen=True)
class RecordingsTable:
    """`recordings` are sorted by their ids, so that the order of the table changes no result."""

    recordings: list[Recording]
    decisions: CodedDecisions | None
    topic_title: str | None
    reports: dict[Path, FileReport]


def read_recordings(folder: StudyFolder, settings: Settings, problems: Problems) -> RecordingsTable:
    """Problems that leave the other rows checkable go into `problems`."""
    keys = {role: role for role in ROLES}
    keys |= {"decision": column_key(settings.decisions.column), "topic": column_key(settings.topics.column)}
    table = read_laid_out(
        folder.recordings(),
        settings.recordings,
        Needs(tuple(IDS)),
        settings.encodings,
        lambda key: key in keys.values(),
        limits.ROWS,
    )
    ids = _valid_ids(table, problems)
    answers = [*(settings.decisions.positive or []), *(settings.decisions.negative or [])]
    own_rows = ids.index.to_series()
    columns = {role: column.moved(own_rows) for role, column in columns_of(table, keys, answers, problems).items()}
    tables = [table]
    for sheet in settings.sheets:
        with problems.collect():
            tables.append(read_sheet(folder.locate(sheet.file), sheet, keys.values(), settings.encodings))
            for role, column in joined(tables[-1], ids, keys, answers, problems).items():
                columns[role] = columns[role].filled_from(column) if role in columns else column
    _account_for_columns(tables, keys, settings, problems)

    decisions = None
    if "decision" in columns:
        with problems.collect():
            decisions = code_decisions(columns["decision"], settings.decisions, settings.missing_values)
    records = _records(ids, columns, decisions, folder, problems)
    _fill_groups(records, table.path, problems)
    _share_within_conversations(records, table.path, problems)
    recordings = [_recording(record, place(table.path, row), problems) for row, record in records.items()]
    return RecordingsTable(
        sorted(recordings, key=lambda recording: (recording.conversation, recording.participant)),
        decisions,
        columns["topic"].title if "topic" in columns else None,
        {table.path: table.report for table in tables},
    )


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


def _account_for_columns(tables: list[Table], keys: dict[str, str], settings: Settings, problems: Problems) -> None:
    absent = [key for key in keys.values() if not any(key in table for table in tables)]
    for role, title in (("decision", settings.decisions.column), ("topic", settings.topics.column)):
        if keys[role] != role and keys[role] in absent:
            problems.errors.append(
                f"{tables[0].path.name}: study.toml names '{title}' as the {role} column, but the columns are "
                f"{listing((title for table in tables for title in table.header), 40)}."
            )
    for table in tables:
        roles = {name: name for name in join_columns(table)} | {key: role for role, key in keys.items() if key in table}
        report_columns(table, roles, "no setting names it")
        for title in table.header:
            is_known = title in table.titles.values() or column_key(title) in keys.values()
            if not is_known and (meant := _near_miss(column_key(title), absent)):
                problems.warnings.append(f"{table.path.name}: the column '{title}' is ignored. Did you mean '{meant}'?")


def _near_miss(key: str, absent: list[str]) -> str | None:
    """`gruop` and `face_file` are near misses. `Group_TE`, which adds a word, is another column."""
    stem = key.removesuffix("_file").removesuffix("_path")
    candidates = [name for name in absent if name.count("_") == stem.count("_") or name.replace("_", "") == stem]
    return next(iter(get_close_matches(stem, candidates, n=1, cutoff=0.75)), None)


def _records(
    ids: pd.DataFrame,
    columns: dict[str, Column],
    decisions: CodedDecisions | None,
    folder: StudyFolder,
    problems: Problems,
) -> dict[int, Record]:
    records = {row: dict.fromkeys(ROLES) | record for row, record in ids.to_dict("index").items()}
    for role, column in columns.items():
        if role == "decision":
            values = decisions.codes.to_dict() if decisions else {}
        elif role in CATEGORIES:
            values = _one_spelling(column.cells).to_dict()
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


def _one_spelling(values: pd.Series) -> pd.Series:
    """`Female` and `female` become whichever is more common; in a tie, the shorter and then the lower-case one."""
    spellings: dict[str, str] = {}
    lower_case_first = sorted(values, reverse=True)
    shortest_first = sorted(lower_case_first, key=len)
    for value, _ in Counter(shortest_first).most_common():
        spellings.setdefault(plain_answer(value), value)
    return values.map(lambda value: spellings[plain_answer(value)])


def _fill_groups(records: dict[int, Record], path: Path, problems: Problems) -> None:
    has_groups = any(record["group"] for record in records.values())
    for row, record in records.items():
        if not has_groups:
            record["group"] = "all"
        elif record["group"] is None and record["decision"] is not None:
            problems.errors.append(f"{place(path, row)}: this decision has no group, though other rows do. Fill it in.")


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
