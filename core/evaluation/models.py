"""A model that is about to be fitted: its name, its learner, and the data that it is fitted on."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.covariates import Covariates
from convolens.core.evaluation.scoring import Scoring, scoring_for
from convolens.core.evaluation.spec import ALL_FEATURES, ModelSpec, Role
from convolens.core.evaluation.splits import LeaveOneParticipantOut, LeavePatchOut
from convolens.core.evaluation.surrogates import Dependence, NullOutcomes, dependence_of
from convolens.core.features.table import FeatureTable
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.learner import Learner
from convolens.core.study.covariate_basis import residuals
from convolens.core.study.graph import ConversationGraph, Fold, merge_alike
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import Outcome

SMALLEST_TRAINING = 0.25  # Of the rows. If holding out one person typically leaves fewer, blocks are held out.
BLOCK_FOLDS = 10
CONVERSATION_FOLDS = 40
TRIAL_PERMUTATIONS = 5
FEWEST_FREE_VALUES = 6


class ModelFeatures:
    """A feature table, and the rows of it that a model uses. Their sorted copy is large, so it is made on demand."""

    def __init__(
        self, table: FeatureTable, graph: ConversationGraph, covariates: Covariates, clip: float, for_numbers: bool
    ) -> None:
        self.table = table
        self.graph = graph
        self.covariates = covariates
        self.clip = clip
        self.for_numbers = for_numbers
        self._sorted: SortedFeatures | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        """What a cache has to know of these features."""
        return self.table.columns.to_json(), self.sorted(), self.covariates.decide_outcome

    @property
    def values(self) -> Array:
        """Row x feature, with gaps."""
        return self.table.values[self.graph.rows]

    def sorted(self) -> SortedFeatures:
        if self._sorted is None:
            self._sorted = SortedFeatures.from_values(
                self.values, self.table.columns, self.graph, self.clip, self.covariates.values, self.for_numbers
            )
        return self._sorted

    def release(self) -> None:
        """Free the sorted copy."""
        self._sorted = None


@dataclass(frozen=True, eq=False)
class ModelData:
    """One group's labels and features.

    Attributes
    ----------
    by_participant
        Whether each of the `folds` tests one person.
    as_published
        Whether the papers' own splits and statistics apply.
    confounds
        The unused columns that predict the labels.
    hubs
        The people and clusters that no fold holds out.
    """

    outcome: Outcome
    features: ModelFeatures
    labels: Array
    folds: list[Fold]
    by_participant: bool = True
    as_published: bool = False
    confounds: tuple[str, ...] = ()
    hubs: Hubs = field(default_factory=Hubs)

    @classmethod
    def with_folds(
        cls, outcome: Outcome, features: ModelFeatures, labels: Array, as_published: bool, seed: int
    ) -> "ModelData":
        """One person is held out at a time, wherever the outcome is a person's and that leaves enough to train on."""
        graph = features.graph
        by_participant = outcome.level == "person" and (
            as_published or np.median([len(fold.train) for fold in graph.folds]) >= SMALLEST_TRAINING * len(graph)
        )
        count = BLOCK_FOLDS if outcome.level == "person" else CONVERSATION_FOLDS
        splitter = LeaveOneParticipantOut(graph) if by_participant else LeavePatchOut(graph, count, seed)
        return cls(outcome, features, labels, splitter.folds(), bool(by_participant), as_published)

    @property
    def covariates(self) -> Covariates:
        return self.features.covariates

    @property
    def graph(self) -> ConversationGraph:
        return self.features.graph

    @property
    def columns(self) -> pd.DataFrame:
        return self.features.table.columns

    @property
    def scoring(self) -> Scoring:
        return scoring_for(self.outcome)

    @cached_property
    def trainings(self) -> list[Fold]:
        """The folds, with those merged that have one training set and so one fitted model."""
        return merge_alike(self.folds)

    @cached_property
    def dependence(self) -> Dependence:
        dependence = dependence_of(self.graph, self.outcome.level == "person", self.covariates.values)
        return dependence if self.as_published else dependence.with_blocks(self.labels)

    def null_outcomes(self, seed: int) -> NullOutcomes:
        """Versions of the labels that have no tie to behaviour."""
        if seed not in self._null_outcomes:
            values = self.outcome.as_numbers(self.labels)
            self._null_outcomes[seed] = NullOutcomes(self.labels, values, self.dependence, seed)
        return self._null_outcomes[seed]

    @cached_property
    def _null_outcomes(self) -> dict[int, NullOutcomes]:
        return {}

    def with_null_outcome(self, seed: int, number: int) -> "ModelData":
        """Number 0 keeps the real labels."""
        [labels] = self.null_outcomes(seed).versions([number])
        return replace(self, labels=labels)

    def with_table(self, table: FeatureTable) -> "ModelData":
        return self._with_features(table, self.covariates)

    def seeing_only(self, table: FeatureTable) -> "ModelData":
        """For a control, from which nothing is removed."""
        return replace(self._with_features(table, Covariates.none(len(self.labels))), confounds=())

    def with_covariates_checked(self, seed: int) -> "ModelData":
        """Covariates decide the outcome if labels that keep their tie to them hardly differ from the real ones."""
        values = self.outcome.as_numbers(self.labels)
        variance = values.var(axis=0).sum()
        if residuals(values, self.covariates.values).var(axis=0).sum() > 0.8 * variance:
            return self
        null_outcomes = self.null_outcomes(seed)
        permuted = np.array([values[null_outcomes.donors(number + 1)] for number in range(TRIAL_PERMUTATIONS)])
        free_share = ((permuted - values) ** 2).sum(axis=2).mean() / (2 * variance)  # It is 1 for a plain shuffle.
        if free_share >= np.clip(FEWEST_FREE_VALUES / self.dependence.n_blocks, 0.05, 0.3):
            return self
        return self._with_features(self.features.table, replace(self.covariates, decide_outcome=True))

    def _with_features(self, table: FeatureTable, covariates: Covariates) -> "ModelData":
        features = ModelFeatures(table, self.graph, covariates, self.features.clip, self.features.for_numbers)
        return replace(self, features=features)

    def with_trainings(self, numbers: Array) -> "ModelData":
        """Testing only the people of these training sets."""
        tested = np.concatenate([self.trainings[number].test for number in numbers])
        return replace(self, folds=[fold for fold in self.folds if fold.test[0] in tested])


@dataclass(frozen=True, eq=False)
class PlannedModel:
    """`is_reference` says that the learner is the one that the others are compared with."""

    spec: ModelSpec
    learner: Learner
    data: ModelData
    is_reference: bool = False

    @property
    def is_main(self) -> bool:
        return self.spec.role == Role.MAIN

    @property
    def is_main_reference(self) -> bool:
        return self.is_main and self.is_reference

    @property
    def in_family(self) -> bool:
        """Whether this model gets a verdict. The family is fixed, whatever a run is narrowed to."""
        return self.is_main and self.spec.feature_set == ALL_FEATURES and self.learner.has_verdict

    def with_data(self, data: ModelData) -> "PlannedModel":
        return replace(self, data=data)
