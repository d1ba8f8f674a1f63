"""Tables as files. In a CSV file, text that a spreadsheet would run as a formula gets a leading apostrophe."""

import codecs
import io
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from convolens.core.results.file import reading
from convolens.core.results.queries import run_condition

# Tables that are only storage behind the documented views.
STORAGE = {"format", "feature_columns", "fold_summary", "fold_rankings"}
STORAGE_SUFFIXES = ("_rows", "_lists")
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
BATCH_ROWS = 2**17


def _without_formulas(column: pa.Array) -> pa.Array:
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    return pyarrow.compute.replace_substring_regex(column, FORMULA_START, r"'\1")


def write_csv(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """One batch at a time, so that a large table is never whole in memory."""
    file.write(codecs.BOM_UTF8)  # Without it, Excel misreads Japanese.
    names = _without_formulas(pa.array(schema.names, pa.string())).to_pylist()
    safe_schema = pa.schema(zip(names, schema.types, strict=True))
    with pyarrow.csv.CSVWriter(file, safe_schema) as writer:
        for batch in batches:
            columns = [_without_formulas(column) for column in batch.columns]
            writer.write_batch(pa.record_batch(columns, schema=safe_schema))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A frame as the content of a CSV file, without its index."""
    table = pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    file = io.BytesIO()
    write_csv(file, table.schema, table.to_batches())
    return file.getvalue()


def public_tables(results: Path) -> list[str]:
    """The names of the tables and views that are meant for users."""
    with reading(results) as connection:
        names = sorted({name for (name,) in connection.execute("SHOW TABLES").fetchall()})
    return [
        name for name in names if name.isidentifier() and name not in STORAGE and not name.endswith(STORAGE_SUFFIXES)
    ]


def export_table(results: Path, table: str, run_id: int, target: Path) -> bool:
    """Write one run's rows as CSV or Parquet, by the target's suffix. Returns whether there were any."""
    with reading(results) as connection:
        relation = connection.sql(f"FROM {table}")
        if not {"run_id", "model_id"} & set(relation.columns):  # A table that the user added.
            return False
        # Bound values would make DuckDB hold the whole result in memory.
        rows = f"FROM {table} WHERE {run_condition(relation.columns).replace('?', str(int(run_id)))}"
        if not connection.execute(f"{rows} LIMIT 1").fetchall():
            return False
        columns = "*"
        types = zip(relation.columns, relation.types, strict=True)
        nested = [name.replace('"', '""') for name, kind in types if kind.id in ("list", "map")]
        if target.suffix == ".csv" and nested:
            as_json = ", ".join(f'"{name}"::JSON::VARCHAR AS "{name}"' for name in nested)
            columns = f"* REPLACE ({as_json})"
        batches = connection.sql(f"SELECT {columns} {rows}").to_arrow_reader(BATCH_ROWS)
        if target.suffix == ".csv":
            with target.open("wb") as file:
                write_csv(file, batches.schema, batches)
        else:
            with pyarrow.parquet.ParquetWriter(target, batches.schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
    return True
