"""One outcome in one group, as the tests of single behaviours need it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from convolens.core.arrays import Array, divide
from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.surrogates import Relation, relations_of
from convolens.core.features.table import COLUMNS, FeatureTable
from convolens.core.inference.effects.mixed_model import MixedModel
from convolens.core.inference.effects.random_effects import RandomEffects
from convolens.core.inference.effects.scales import SCALES, EffectScale
from convolens.core.study.covariate_basis import independent_columns, residuals
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.outcomes import Level

BEHAVIOUR_KEY = COLUMNS[1:]
FEWEST_DEGREES = 5  # Independent values of the outcome, beyond the covariates and its own dimensions.
FEWEST_RECURRING = 4
# Whose rows a slope is split within and between, by the outcome's level: the first of these that recurs.
RECURRING = {"person": ("person", "partner"), "conversation": ("pair",)}


@dataclass(frozen=True)
class Recurring:
    """The people, partners or pairs who recur. `unit` numbers them for each row."""

    name: str
    unit: Array


@dataclass(frozen=True)
class OutcomeSample:
    """An outcome's independent values. Rows that always share one, as a person's do a diagnosis, are one row."""

    kind: str
    labels: Array
    covariates: Array
    effects: RandomEffects
    recurring: Recurring | None = None

    @classmethod
    def from_model_data(cls, data: ModelData) -> "OutcomeSample":
        outcome = data.outcome
        block = data.dependence.block
        return cls.from_graph(data.graph, outcome.level, outcome.kind, data.labels, data.covariates.values, block)

    @classmethod
    def from_graph(
        cls, graph: ConversationGraph, level: Level, kind: str, labels: Array, covariates: Array, block: Array
    ) -> "OutcomeSample":
        """The last three have a row for each of the graph's. The rows of a `block` share their label."""
        to_blocks = _averaging(block)
        first_rows = np.unique(block, return_index=True)[1]
        covariates = independent_columns(to_blocks @ covariates)
        relations = relations_of(graph, level == "person")
        effects = RandomEffects.from_relations(relations, to_blocks, covariates)
        candidates = (_recurring(name, relations[name], block) for name in RECURRING[level])
        return cls(kind, labels[first_rows], covariates, effects, next(filter(None, candidates), None))

    @cached_property
    def scale(self) -> EffectScale:
        return SCALES[self.kind](self.labels)

    def why_not_testable(self) -> str | None:
        outcome = self.scale.outcome()
        needed = self.covariates.shape[1] + outcome.shape[1] + FEWEST_DEGREES
        if len(outcome) < needed:
            return f"the outcome has only {len(outcome)} independent values, and {needed} are needed"
        if np.linalg.matrix_rank(residuals(outcome, self.covariates), tol=1e-4) < outcome.shape[1]:
            return "the covariates decide the outcome, or one of its classes"
        return None

    def fit(self) -> MixedModel:
        unit = self.recurring.unit if self.recurring else None
        return MixedModel(self.scale.outcome(), self.covariates, self.effects, unit)


@dataclass(frozen=True)
class Behaviours:
    """Each behaviour over the `whole` conversation, as row x behaviour, and as row x behaviour x interval."""

    whole: Array
    by_interval: Array

    @classmethod
    def from_model_data(cls, data: ModelData) -> "Behaviours":
        """In the order of `behaviour_keys`, and for the rows of the `OutcomeSample`."""
        table = FeatureTable(data.columns, data.features.values)
        whole = table.over_conversation()
        intervals = table.by_interval()
        index = intervals.columns["interval_index"].to_numpy(int)
        position = pd.MultiIndex.from_frame(whole.columns[BEHAVIOUR_KEY]).get_indexer(
            pd.MultiIndex.from_frame(intervals.columns[BEHAVIOUR_KEY])
        )
        block = data.dependence.block
        by_interval = np.full((block.max() + 1, len(whole.columns), index.max(initial=-1) + 1), np.nan)
        by_interval[:, position, index] = unit_means(intervals.values, block)
        return cls(unit_means(whole.values, block), by_interval)


def behaviour_keys(columns: pd.DataFrame) -> pd.DataFrame:
    """The modality, side and name of each behaviour among a feature table's columns."""
    return columns[BEHAVIOUR_KEY].drop_duplicates().reset_index(drop=True)


def unit_means(values: Array, unit: Array) -> Array:
    """Unit x column: the mean of the values that its rows have."""
    if np.array_equal(unit, np.arange(len(unit))):
        return values
    averaging = _averaging(unit)
    return divide(averaging @ np.nan_to_num(values), averaging @ ~np.isnan(values))


def _averaging(unit: Array) -> sparse.csr_array:
    """Unit x row."""
    return sparse.csr_array((1 / np.bincount(unit)[unit], (unit, np.arange(len(unit)))))


def _recurring(name: str, relation: Relation, block: Array) -> Recurring | None:
    """None if too few units recur, or if rows of several units share an outcome."""
    unit_of_row = pd.factorize(pd.Series(relation))[0]
    unit = np.empty(block.max() + 1, int)
    unit[block] = unit_of_row
    if (unit[block] != unit_of_row).any() or (np.bincount(unit) > 1).sum() < FEWEST_RECURRING:
        return None
    return Recurring(name, unit)
