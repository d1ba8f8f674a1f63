"""Opening a results file, its format version, and what can be wrong with it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import duckdb

from convolens.core.errors import InputError, listing
from convolens.core.results.migrations import VERSION, show_as_current, stored_version

SCHEMA = Path(__file__).with_name("schema.sql")
OLDEST_CLIENT = "v1.2.0"
RESTORE = "Restore it from a backup, or move it away and run the study again."

# By how DuckDB's message begins: the rest holds the path, and on Windows a text in the user's language. There, a
# file that is open elsewhere cannot be opened at all.
LOCKED = "another program has it open for writing. Close it there first."
CAUSES = {
    "Could not set lock on file": LOCKED,
    "Cannot open file": LOCKED,
    "Could not read enough bytes": f"the file is damaged: it is cut short, as by an unfinished copy. {RESTORE}",
    "Could not read all bytes": f"the file is damaged: it is cut short, as by an unfinished copy. {RESTORE}",
    "Corrupt database file": f"the file is damaged: a part of it does not match its checksum. {RESTORE}",
    "Trying to read a database file with version": "a newer DuckDB wrote this file. Run: pip install -U duckdb",
}
NOT_RESULTS = f"this is not a Convolens results file, or it is damaged. {RESTORE}"

_open_connections: ContextVar[dict[Path, duckdb.DuckDBPyConnection]] = ContextVar("open_connections")


@contextmanager
def attached(path: Path, options: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """A fresh connection with the file attached.

    A lasting connection would block writers, and `duckdb.connect(path)` can return a replaced file's old data.
    """
    with _new_engine() as connection:
        _attach(connection, path, options)
        yield connection


def _new_engine() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def _attach(connection: duckdb.DuckDBPyConnection, path: Path, options: str) -> None:
    """A file from someone else may define any view, so from here on the engine reaches no other file or network."""
    quoted_path = str(path).replace("'", "''")
    connection.execute(f"ATTACH '{quoted_path}' AS results (TYPE DUCKDB, {options}); USE results")
    connection.execute("SET enable_external_access = false; SET enable_progress_bar = false")


@lru_cache(maxsize=2)
def _idle_engines(path: Path) -> SimpleQueue[duckdb.DuckDBPyConnection]:
    """Those that have read this file, and let go of it. Starting an engine takes longer than most queries."""
    return SimpleQueue()


if hasattr(os, "register_at_fork"):  # An engine's threads would be missing in the new process.
    os.register_at_fork(before=_idle_engines.cache_clear)


@contextmanager
def _attached_read_only(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Like `attached`, but on an idle engine if there is one."""
    idle = _idle_engines(path)
    try:
        engine = idle.get_nowait()
    except Empty:
        engine = _new_engine()
    try:
        with engine.cursor() as connection:
            _attach(connection, path, "READ_ONLY")
            yield connection
        engine.execute("DETACH results")
    except BaseException:
        engine.close()
        raise
    idle.put(engine)


@contextmanager
def reading(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection, on which a file of an older format looks like a current one.

    It is cheap enough for every query. Damage is found when a query reaches it, or beforehand by `require_intact`.
    Within the block, any further reading of this file shares the connection, which is quicker still.
    """
    if shared := _open_connections.get({}).get(path):
        yield shared
        return
    if not path.exists():
        raise InputError(f"{path}: there are no results yet. 'convolens run' makes them.")
    if not path.is_file():
        raise InputError(f"{path.name}: this is not a file. Move it away.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path.name}: you have no permission to read it. Change its permissions.")
    opened = False
    try:
        with _attached_read_only(path.resolve()) as connection:
            show_as_current(connection, _known_version(connection, path))
            opened = True
            with _sharing(path, connection):
                yield connection
    except duckdb.Error as error:
        cause = cause_of(error)
        if opened and cause is None:
            raise
        raise InputError(f"{path.name}: {cause or NOT_RESULTS}") from None


@contextmanager
def _sharing(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    before = _open_connections.set({path: connection})
    try:
        yield
    finally:
        _open_connections.reset(before)


def cause_of(error: duckdb.Error) -> str | None:
    """What is wrong with the file, if the error is about the file and not about a query."""
    message = re.sub(r"^[\w ]+ Error: ", "", str(error))
    return next((cause for start, cause in CAUSES.items() if message.startswith(start)), None)


def _known_version(connection: duckdb.DuckDBPyConnection, path: Path) -> int:
    version = stored_version(connection)
    if version < 1:
        raise InputError(f"{path.name}: {NOT_RESULTS}")
    if version > VERSION:
        raise InputError(f"{path.name}: a newer Convolens wrote this file (format {version}). Upgrade to read it.")
    return version


def require_intact(path: Path) -> None:
    """Read every table and index, so that DuckDB compares each block of the file with its checksum."""
    with reading(path) as connection:
        present = {name for (name,) in connection.execute("SHOW TABLES").fetchall()}
        if missing := [name for name in _in_schema(r"CREATE (?:TABLE|VIEW) (\w+)") if name not in present]:
            raise InputError(f"{path.name}: the file is damaged: it lacks the tables {listing(missing)}. {RESTORE}")
        try:
            for table in _in_schema(r"CREATE TABLE (\w+)"):
                connection.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}").fetchall()
            _read_indexes(connection)
        except (duckdb.IOException, duckdb.InternalException, duckdb.SerializationException) as error:
            raise InputError(f"{path.name}: {cause_of(error) or NOT_RESULTS}") from None


def _in_schema(statement: str) -> list[Any]:
    """The groups of this pattern, for each line of schema.sql that starts with it."""
    return re.findall(f"^{statement}", SCHEMA.read_text("utf-8"), re.MULTILINE)


def _read_indexes(connection: duckdb.DuckDBPyConnection) -> None:
    """Look up every key, in two steps: DuckDB skips the index for a condition that all rows meet."""
    connection.execute("SET index_scan_percentage = 1")
    for table, column in _in_schema(r"CREATE INDEX \w+ ON (\w+) \((\w+)\)"):
        lowest = connection.execute(f"SELECT min({column}) FROM {table}").fetchall()[0]
        for comparison in ("=", ">"):
            connection.execute(f"SELECT count(*) FROM {table} WHERE {column} {comparison} ?", lowest).fetchall()
    connection.execute("RESET index_scan_percentage")
