"""What a topic model is fitted to and scored by, apart from its inputs."""

from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.evaluation.concordance import Strata, stratified_auc
from convolens.core.evaluation.metrics import roc_auc
from convolens.core.evaluation.models import ModelData
from convolens.core.evaluation.surrogates import Dependence
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.study.folds import fold_of_each_row


@dataclass(frozen=True)
class TopicScores:
    """What one `topic`'s AUC against the rest is computed from. Each array has a value per conversation."""

    topic: int
    score: Array
    stratum: Array
    weight: Array


@dataclass(frozen=True)
class TopicDesign:
    """The topics, their folds and their permutations.

    Attributes
    ----------
    covariates
        Conversation x column. They are removed from a model's inputs and balanced in its AUC, and `dependence` keeps
        the topics' tie to them.
    as_published
        Score by the paper's plain AUC.
    is_decided
        Whether the covariates all but decide the topic, which leaves nothing to test.
    """

    labels: Array
    splitter: TopicSplitter
    dependence: Dependence
    covariates: Array
    seed: int
    as_published: bool = False
    is_decided: bool = False

    @classmethod
    def from_data(cls, data: ModelData, splitter: TopicSplitter, seed: int) -> "TopicDesign":
        """Without the tables of `data`, which a task need not be sent."""
        covariates = data.covariates
        return cls(
            data.labels,
            splitter,
            data.dependence,
            covariates.values,
            seed,
            data.as_published,
            covariates.decide_outcome,
        )

    def scores(self, labels: Array, probability: Array) -> list[TopicScores]:
        """For each topic, or for the second of two.

        Folds that were dealt by topic are alike, so their conversations are compared with each other. Fixed folds may
        differ in their topics, so there only the conversations of one fold are.
        """
        stratum = fold_of_each_row([fold.outer for fold in self.splitter.fixed_folds or []], len(labels))
        topics = np.arange(probability.shape[1])
        if len(topics) == 2:
            topics = topics[1:]
        weights = Strata(stratum, self.covariates).weights(labels == topics[:, None])
        return [
            TopicScores(int(topic), probability[:, topic], stratum, weight)
            for topic, weight in zip(topics, weights, strict=True)
        ]

    def auc(self, labels: Array, probability: Array) -> float:
        """The figure that is tested and shown: the mean over the `scores`."""
        if self.as_published:
            return roc_auc(labels, probability)
        aucs = [
            stratified_auc(labels == scores.topic, scores.score, scores.stratum, scores.weight)
            for scores in self.scores(labels, probability)
        ]
        return float(np.mean(aucs))

    def versions(self, numbers: range) -> list[Array]:
        """Number 0 is the real labels, and every other number a permutation."""
        return self.dependence.versions(self.labels, self.seed, numbers)
