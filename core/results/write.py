"""Adding a run to the results file, whole or not at all."""

import os
import shutil
import stat
from itertools import groupby
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from convolens.core.errors import InputError, listing
from convolens.core.features.intervals import WHOLE
from convolens.core.results.file import OLDEST_CLIENT, SCHEMA, attached, cause_of, reading, require_intact
from convolens.core.results.migrations import VERSION, migrate, names_in_the_way, stored_version
from convolens.core.results.tables import Run
from convolens.core.storage import discard_drafts, replacing

WRITABLE = f"STORAGE_VERSION '{OLDEST_CLIENT}'"
# A table whose first column is one of these is stored under a hash of its content, once for all runs that share it.
CONTENT_KEYS = ("feature_table", "trace_table")


def require_usable(path: Path) -> None:
    """Refuse a file that a run could not be added to, or a place where it could not be saved."""
    if path.is_symlink() and not path.exists():
        raise InputError(f"{path.name}: this is a link to a file that is not there. Connect its drive, or delete it.")
    target = path.resolve()
    if _log_of(target).is_symlink():
        raise InputError(f"{_log_of(target).name}: this is a link, whose target DuckDB would overwrite. Delete it.")
    if path.exists():
        require_intact(path)
        _require_free_names(path)
        if "w" not in stat.filemode(target.stat().st_mode) or not os.access(target, os.W_OK):
            raise InputError(
                f"{path.name}: the file is read-only, so no run can be added. Make it writable, or move it away."
            )
    if not os.access(target.parent, os.W_OK):
        raise InputError(
            f"{path.name}: its folder is read-only, so no run can be saved. Make the folder writable, or copy the "
            "study elsewhere."
        )


def _require_free_names(path: Path) -> None:
    with reading(path) as connection:
        taken = names_in_the_way(connection, stored_version(connection))
    if taken:
        raise InputError(
            f"{path.name}: you added {listing(taken)} to it, and this version of Convolens needs the same names. "
            "Rename each in DuckDB, with 'ALTER TABLE name RENAME TO new_name' for a table or 'ALTER TABLE name "
            "RENAME column TO new_name' for a column."
        )


def write_run(path: Path, run: Run) -> int:
    """Add a run to the file, which is created or migrated as needed, and return the run's id.

    The run goes into a copy that then replaces the file: readers never block it, and a failure loses nothing.
    """
    require_usable(path)
    path = path.resolve()
    discard_drafts(path)
    try:
        with replacing(path) as draft:
            if path.exists():
                _copy(path, draft)
            return _add_run(draft, run)
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        remedy = "Close the file in other programs" if isinstance(error, PermissionError) else "Free some disk space"
        raise InputError(
            f"{path.name}: the run could not be saved ({error}). Earlier runs are untouched. {remedy}, and run again: "
            "finished work is not repeated."
        ) from None
    except duckdb.Error as error:
        if cause := cause_of(error):
            raise InputError(f"{path.name}: {cause}") from None
        raise
    finally:
        discard_drafts(path)


def _log_of(path: Path) -> Path:
    """DuckDB's write-ahead log."""
    return path.with_name(path.name + ".wal")


def _copy(path: Path, draft: Path) -> None:
    if _log_of(path).exists():  # Another program's changes, which the copy must include.
        with attached(path, WRITABLE) as connection:
            connection.execute("CHECKPOINT results")
    shutil.copy(path, draft)


def _add_run(draft: Path, run: Run) -> int:
    is_new = not draft.exists()
    with attached(draft, WRITABLE) as connection:
        if is_new:
            connection.execute(f"BEGIN; {SCHEMA.read_text('utf-8')} INSERT INTO format VALUES ({VERSION}); COMMIT")
        else:
            migrate(connection, stored_version(connection))
        connection.begin()
        run_id = _insert(connection, run)
        connection.commit()
        connection.execute("CHECKPOINT results")
    return run_id


def _insert(connection: duckdb.DuckDBPyConnection, run: Run) -> int:
    """Add the run's rows under the next free ids, and return the run's."""
    last_run_id, last_model_id = connection.execute(
        "SELECT (SELECT coalesce(max(run_id), 0) FROM runs), (SELECT coalesce(max(model_id), 0) FROM models)"
    ).fetchall()[0]
    run_id = last_run_id + 1
    stored_keys = {
        key: {value for (value,) in connection.execute(f"SELECT {key} FROM runs").fetchall()} for key in CONTENT_KEYS
    }
    for table, frames in run.parts.items():
        columns = connection.sql(f"FROM {table}").columns
        key = columns[0]
        if key in CONTENT_KEYS:
            frames = [frame for frame in frames if frame[key].iloc[0] not in stored_keys[key]]
        for _, alike in groupby(frames, key=_columns_and_types):  # Each insert has a cost, however few its rows.
            frame = pd.concat(alike, ignore_index=True)
            if "run_id" in columns:
                frame = frame.assign(run_id=run_id)
            if "model_id" in columns:
                frame = frame.assign(model_id=frame["model_id"] + last_model_id)
            if "interval_index" in frame:
                frame = frame.assign(interval_index=frame["interval_index"].mask(frame["interval_index"] == WHOLE))
            _append(connection, table, frame)
    return run_id


def _columns_and_types(frame: pd.DataFrame) -> dict[object, str]:
    return {name: str(dtype) for name, dtype in frame.dtypes.items()}


def _append(connection: duckdb.DuckDBPyConnection, name: str, frame: pd.DataFrame) -> None:
    connection.register("incoming", pa.Table.from_pandas(frame, preserve_index=False))
    connection.execute(f"INSERT INTO {name} BY NAME FROM incoming")
    connection.unregister("incoming")
