"""A study's features, with what is known about their quality."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.features.intervals import WHOLE
from convolens.core.features.table import (
    COLUMNS,
    MODALITIES,
    FeatureKey,
    FeatureTable,
    columns_in,
    combine,
    require_room,
)

Gaps = Literal["all", "unrecorded", "empty intervals"]


@dataclass
class FeatureDataset:
    """Rows follow the recordings table. `coverage` has the share of each interval that is usable, by modality."""

    features: FeatureTable
    coverage: FeatureTable
    durations: Array

    @property
    def intervals(self) -> int:
        return int(self.features.columns["interval_index"].max()) + 1

    def with_features(self, tables: Sequence[FeatureTable]) -> "FeatureDataset":
        return replace(self, features=combine([self.features, *tables])) if tables else self

    def with_placeholders(self, keys: Sequence[FeatureKey], indices: Sequence[int]) -> "FeatureDataset":
        """With columns of zeros for these features in these intervals."""
        if not keys:
            return self
        rows = len(self.features.values)
        width = len(indices) * len(keys)
        require_room(rows, len(self.features.columns) + width)
        return self.with_features([FeatureTable(columns_in(keys, indices), np.broadcast_to(0.0, (rows, width)))])

    def coverage_rows(self, ids: pd.DataFrame) -> pd.DataFrame:
        """The share of each interval that is usable, per person and modality."""
        coverage = self.coverage.select(self.coverage.columns["side"] == "self")
        rows = ids.merge(coverage.columns[["interval_index", "modality"]], how="cross")
        return rows.assign(share=np.nan_to_num(coverage.values).ravel())

    def control(self, gaps: Gaps = "unrecorded") -> FeatureTable:
        """Features that say nothing about behaviour: the duration, and how much is missing.

        Parameters
        ----------
        gaps
            Which count as missing. A gap is often behaviour, as when a minute has no pause to measure. With
            "empty intervals", only intervals without any feature of a modality count. "unrecorded" adds features that
            a row never has, and every gap whose cause is unknown, as in the user's own table.
        """
        controls: dict[tuple[str, str], Array] = {("pair", "duration"): self.durations}  # By side and name.
        for (modality, side), positions in self.features.columns.groupby(["modality", "side"]).indices.items():
            columns = self.features.columns.iloc[positions]
            is_missing = np.isnan(self.features.values[:, positions])
            has_known_causes = modality in MODALITIES and len(self.coverage.columns) > 0
            if gaps == "empty intervals":
                is_missing = _throughout(is_missing, columns["interval_index"])
            elif gaps == "unrecorded" and has_known_causes:
                is_missing = _throughout(is_missing, columns["interval_index"]) | _throughout(
                    is_missing, columns["name"]
                )
            controls[side, f"{modality}_missing"] = is_missing.mean(axis=1)
        for (modality, side), positions in self.coverage.columns.groupby(["modality", "side"]).indices.items():
            controls[side, f"{modality}_lost"] = 1 - np.nan_to_num(self.coverage.values[:, positions]).mean(axis=1)
        columns = pd.DataFrame([(WHOLE, "recording", side, name) for side, name in controls], columns=COLUMNS)
        return FeatureTable(columns, np.column_stack(list(controls.values())).round(3))


def _throughout(is_missing: Array, keys: pd.Series) -> Array:
    """Row x column: whether the row lacks every column that has this column's key."""
    throughout = np.empty_like(is_missing)
    for positions in keys.groupby(keys).indices.values():
        throughout[:, positions] = is_missing[:, positions].all(axis=1, keepdims=True)
    return throughout
