"""The feature table: a row per person and conversation, a column per interval, modality, side and name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.arrays import Array, mean_present
from convolens.core.errors import InputError
from convolens.core.features.intervals import WHOLE, IntervalValues
from convolens.core.features.partners import mean_of_others

COLUMNS = ["interval_index", "modality", "side", "name"]
SIDES = ("self", "partner", "pair")
MODALITIES = ("visual", "audio", "linguistic", "turn_taking")

FeatureKey = tuple[str, str, str]  # Modality, side and name.


@dataclass
class FeatureBlock:
    """Features of one modality and side. `values` is person x interval x name."""

    modality: str
    side: str
    names: list[str]
    values: Array


@dataclass
class ConversationFeatures:
    """The features of one conversation."""

    people: int
    intervals: int
    blocks: list[FeatureBlock] = field(default_factory=list)

    @property
    def keys(self) -> list[FeatureKey]:
        return [(block.modality, block.side, name) for block in self.blocks for name in block.names]

    def add(
        self,
        modality: str,
        people: Sequence[IntervalValues],
        pairs: Mapping[tuple[int, int], IntervalValues] | None = None,
    ) -> None:
        """Add each person's features, and those of each (person, partner).

        The sides `partner` and `pair` are means over the other people.
        """
        if names := _names_among(people):
            values = np.array([self._side_by_side(features, names) for features in people])
            self.blocks.append(FeatureBlock(modality, "self", names, values))
            self.blocks.append(FeatureBlock(modality, "partner", names, mean_of_others(values)))
        if pairs and (names := _names_among(pairs.values())):
            values = np.empty((self.people, self.intervals, len(names)))
            for person in range(self.people):
                partners = [partner for partner in range(self.people) if partner != person]
                with_each = [self._side_by_side(pairs[person, partner], names) for partner in partners]
                values[person] = mean_present(np.array(with_each))
            self.blocks.append(FeatureBlock(modality, "pair", names, values))

    def _side_by_side(self, features: IntervalValues, names: list[str]) -> Array:
        """Interval x name."""
        missing = np.full(self.intervals, np.nan)
        return np.array([features.get(name, missing) for name in names], float).T


def _names_among(several: Iterable[IntervalValues]) -> list[str]:
    return list(dict.fromkeys(name for features in several for name in features))


@dataclass(frozen=True)
class FeatureTable:
    """`columns` has a row, with the fields `COLUMNS`, for each column of `values`."""

    columns: pd.DataFrame
    values: Array

    @property
    def modalities(self) -> list[str]:
        return list(self.columns["modality"].unique())

    def select(self, keep: Array | pd.Series) -> "FeatureTable":
        """The columns for which `keep` is true."""
        keep = np.asarray(keep)
        if keep.all():
            return self
        return FeatureTable(self.columns[keep].reset_index(drop=True), self.values[:, keep])

    def by_interval(self) -> "FeatureTable":
        """Without the features of the whole conversation."""
        return self.select(self.columns["interval_index"] != WHOLE)

    def over_conversation(self) -> "FeatureTable":
        """A column per behaviour: its value for the whole conversation, or without one the mean of its intervals."""
        is_whole = (self.columns["interval_index"] == WHOLE).to_numpy()
        positions_of = self.columns.groupby(COLUMNS[1:], sort=False).indices
        values = np.empty((len(self.values), len(positions_of)))
        for column, positions in enumerate(positions_of.values()):
            values[:, column] = mean_present(self.values[:, positions[~is_whole[positions]]], axis=1)
            for position in positions[is_whole[positions]]:
                whole = self.values[:, position]
                values[:, column] = np.where(np.isnan(whole), values[:, column], whole)
        return FeatureTable(columns_in(list(positions_of), [WHOLE]), values)

    def feature_set(self, name: str) -> "FeatureTable":
        """The columns of one modality, or `all`."""
        return self if name == "all" else self.select(self.columns["modality"] == name)


def require_room(rows: int, columns: int) -> None:
    if rows * columns > limits.FEATURE_VALUES:
        raise InputError(
            f"{rows:,} rows of {columns:,} features are over the limit of {limits.FEATURE_VALUES:,} values. "
            "Use longer or fewer intervals."
        )


def interval_columns(keys: Sequence[FeatureKey], count: int) -> pd.DataFrame:
    """The columns of these features in each of `count` intervals."""
    return columns_in(keys, range(count))


def columns_in(keys: Sequence[FeatureKey], indices: Iterable[int]) -> pd.DataFrame:
    """The columns of these features in each of these intervals."""
    return pd.DataFrame([(interval, *key) for interval in indices for key in keys], columns=COLUMNS)


def assemble(conversations: Sequence[ConversationFeatures], count: int) -> FeatureTable:
    """One table of the first `count` intervals of these conversations."""
    keys = list(dict.fromkeys(key for conversation in conversations for key in conversation.keys))
    position_of = {key: position for position, key in enumerate(keys)}
    rows = sum(conversation.people for conversation in conversations)
    require_room(rows, count * len(keys))
    values = np.full((rows, count, len(keys)), np.nan)
    first_row = 0
    for conversation in conversations:
        conversation_values = values[first_row : first_row + conversation.people, : conversation.intervals]
        for block in conversation.blocks:
            positions = [position_of[block.modality, block.side, name] for name in block.names]
            conversation_values[:, :, positions] = block.values[:, :count]
        first_row += conversation.people
    return FeatureTable(interval_columns(keys, count), values.reshape(rows, count * len(keys)))


def combine(tables: Sequence[FeatureTable]) -> FeatureTable:
    """Tables side by side, in a fixed order, without the sides and intervals that a modality never has."""
    columns = pd.concat([table.columns for table in tables], ignore_index=True).astype({"interval_index": int})
    clashes = columns[columns.duplicated()]
    if len(clashes):
        modality, name = clashes[["modality", "name"]].iloc[0]
        raise InputError(
            f"The features table has '{modality}.{name}', which Convolens computes too. Rename that column."
        )
    has_values = pd.Series(np.concatenate([~np.isnan(table.values).all(axis=0) for table in tables]))
    keep = has_values.groupby([columns["interval_index"], columns["modality"], columns["side"]]).transform("any")
    order = _in_fixed_order(columns[keep])
    rows = len(tables[0].values)
    require_room(rows, len(order))
    values = np.empty((rows, len(order)), order="F")  # Filled column by column, so that no table is copied twice.
    source_columns = [column for table in tables for column in table.values.T]
    for position, source in enumerate(order):
        values[:, position] = source_columns[source]
    return FeatureTable(columns.loc[order].reset_index(drop=True), values)


def _in_fixed_order(columns: pd.DataFrame) -> pd.Index:
    """The built-in modalities come first, and then any others by name."""
    ranked = columns.assign(
        modality_rank=columns["modality"].map({modality: rank for rank, modality in enumerate(MODALITIES)}),
        side_rank=columns["side"].map({side: rank for rank, side in enumerate(SIDES)}),
    )
    return ranked.sort_values(["modality_rank", "modality", "interval_index", "side_rank", "name"]).index
