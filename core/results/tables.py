"""A run as data frames, before it is written."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from convolens.core.arrays import Array
from convolens.core.features.table import FeatureTable
from convolens.core.study.graph import Fold
from convolens.core.study.notes import Note

Tables = dict[str, pd.DataFrame]


@dataclass
class Run:
    """Rows for the tables of schema.sql. The writer fills in `run_id` and makes `model_id` unique in the file."""

    parts: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    models: int = 0

    def add(self, tables: Tables) -> None:
        """Rows about the run as a whole."""
        for name, frame in tables.items():
            if len(frame):
                self.parts[name].append(frame)

    def add_model(self, tables: Tables) -> None:
        """The rows of one model, which gets the next `model_id`."""
        self.models += 1
        self.add({name: frame.assign(model_id=self.models) for name, frame in tables.items()})

    def add_notes(self, notes: Sequence[Note]) -> None:
        rows = pd.DataFrame(map(astuple, notes), columns=["step", "message", "outcome", "decision_group"])
        self.add({"notes": rows.astype("str")})


def as_lists(matrix: Array) -> pd.arrays.ArrowExtensionArray:
    """A matrix as a column with one list per row, in which NaN becomes NULL."""
    offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
    values = pa.array(matrix.ravel(), from_pandas=True)
    return pd.arrays.ArrowExtensionArray(pa.LargeListArray.from_arrays(offsets, values))


def by_feature(matrix: Array, name: str) -> pd.DataFrame:
    """Row x feature as one list per feature, so that a figure of a few features reads only those."""
    return pd.DataFrame({"position": np.arange(matrix.shape[1]), name: as_lists(matrix.T)})


def as_ragged_lists(rows: Sequence[Array]) -> pd.arrays.ArrowExtensionArray:
    """Arrays of any lengths as a column with one list per row."""
    offsets = np.cumsum([0, *map(len, rows)])
    return pd.arrays.ArrowExtensionArray(pa.LargeListArray.from_arrays(offsets, np.concatenate(rows)))


def as_maps(rows: Iterable[dict[str, float]]) -> pd.arrays.ArrowExtensionArray:
    """Dictionaries as a column of maps."""
    items = [list(row.items()) for row in rows]
    return pd.arrays.ArrowExtensionArray(pa.array(items, pa.map_(pa.string(), pa.float64())))


def content_key(*parts: pd.DataFrame | Array) -> str:
    """A short hash, under which runs share equal content."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            digest.update(part.to_json().encode())
        else:
            digest.update(np.ascontiguousarray(part).tobytes())
        digest.update(str(part.shape).encode())
    return digest.hexdigest()[:16]


def feature_tables(ids: pd.DataFrame, table: FeatureTable) -> tuple[str, Tables]:
    """The features, and the hash under which runs share them."""
    key = content_key(ids, table.columns, *table.values)
    return key, {
        "feature_columns": table.columns.assign(feature_table=key, position=np.arange(len(table.columns))),
        "feature_rows": ids.assign(feature_table=key, place=np.arange(len(ids))),
        "feature_lists": by_feature(table.values, "cells").assign(feature_table=key),
    }


def fold_tables(ids: pd.DataFrame, folds: Sequence[Fold], by_participant: bool) -> Tables:
    """A model's rows and folds. With `by_participant`, each fold is named after the person whom it tests."""
    position = np.arange(len(ids))
    test_fold = np.full(len(ids), np.nan)
    for number, fold in enumerate(folds):
        test_fold[fold.test] = number
    left_out = [np.setdiff1d(position, np.r_[fold.train, fold.test], assume_unique=True) for fold in folds]
    summary = {
        "fold": range(len(folds)),
        "held_out": [ids["participant"].iloc[fold.test[0]] if by_participant else None for fold in folds],
        "n_train": [len(fold.train) for fold in folds],
        "n_test": [len(fold.test) for fold in folds],
        "left_out": as_ragged_lists(left_out),
    }
    return {"model_rows": ids.assign(position=position, test_fold=test_fold), "fold_summary": pd.DataFrame(summary)}
