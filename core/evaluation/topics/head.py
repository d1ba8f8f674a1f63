"""The feed-forward head on the frozen network's embeddings.

Inside each fold, one small head is trained per validation set and setting, each stopped early on its own validation
loss. The setting with the lowest mean loss wins, and its heads' probabilities are averaged. The heads of all folds, and
of several permutations, train as one batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.head_training import COMPONENTS, TrainedNetworks, TrainingSets, train_networks
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.learners.adjustment import Adjustment
from convolens.core.study.graph import Fold

WEIGHT_DECAYS = (0.003, 0.1)
BANDS_AVERAGED = 0  # The first of the poolings of `gram_matrices`.
ROWS_PER_BATCH = 400  # Conversations times permutations. A larger batch takes more memory, and is no quicker.


@dataclass(frozen=True)
class HeadResult:
    """Held-out predictions, with what saliency needs of them. Each array has a row per conversation.

    Attributes
    ----------
    probability
        Of each topic.
    pooling
        The index of the Gram matrix that the conversation's fold chose.
    influence
        The weights on the training conversations that make up the gradient of the prediction.
    """

    probability: Array
    pooling: Array
    influence: Array


@dataclass(frozen=True)
class _Components:
    """Every row's principal components of the training rows, and the weights on those rows that define them."""

    scores: Array
    row_weights: Array


@dataclass(frozen=True)
class _Search:
    """The heads of one `outer` fold: one for each pooling, weight decay and `inner` split, in that order."""

    labels: Array
    outer: Fold
    inner: list[Fold]
    by_pooling: list[_Components]

    @property
    def settings(self) -> list[tuple[int, float]]:
        return list(product(range(len(self.by_pooling)), WEIGHT_DECAYS))


@dataclass(frozen=True)
class _FittedFold:
    """The `heads` of the setting that won in one `outer` fold."""

    outer: Fold
    pooling: int
    components: _Components
    heads: TrainedNetworks


def gram_matrices(embeddings: Array) -> list[Array]:
    """The inner products of the conversations, with their bands of time averaged and with them kept apart.

    `embeddings` is conversation x band x feature. The head needs no more of them than these small matrices.
    """
    averaged = embeddings.mean(axis=1, dtype=float)
    apart = embeddings.reshape(len(embeddings), -1).astype(float)
    return [averaged @ averaged.T, apart @ apart.T]


def cross_validate(
    grams: Sequence[Array], labels: Array, splitter: TopicSplitter, seed: int, covariates: Array | None = None
) -> HeadResult:
    """Tune, train and test the head in every fold. A fold with nothing to learn gives every topic the same chance.

    `covariates` is conversation x column. What they predict of the embeddings is removed in each fold.
    """
    [folds] = _fit([_searches(grams, labels, splitter, covariates)], seed)
    return _held_out(folds, labels)


def permuted_head_aucs(grams: Sequence[Array], design: TopicDesign, numbers: range) -> Array:
    """The AUC of the whole procedure, folds and tuning included, for each numbered permutation."""
    versions = design.versions(numbers)
    per_batch = max(ROWS_PER_BATCH // len(design.labels), 1)
    aucs = []
    for first in range(0, len(versions), per_batch):
        batch = versions[first : first + per_batch]
        searches = [_searches(grams, labels, design.splitter, design.covariates) for labels in batch]
        for labels, folds in zip(batch, _fit(searches, design.seed), strict=True):
            aucs.append(design.auc(labels, _held_out(folds, labels).probability))
    return np.array(aucs)


def prediction_gradient(
    result: HeadResult, row: int, embeddings: Array, train: Array, covariates: Array
) -> tuple[Array, Array]:
    """The gradient of one conversation's prediction with respect to its embedding, and the embedding to expect.

    That is the mean training embedding, or with covariates the one that they predict.
    """
    expected = embeddings[train].mean(axis=0)
    gradient = np.tensordot(result.influence[row, train], embeddings[train] - expected, 1)
    if result.pooling[row] == BANDS_AVERAGED:
        gradient = np.broadcast_to(gradient.mean(axis=0) / len(gradient), gradient.shape)
    if adjustment := Adjustment.for_fold(covariates, Fold(train, np.array([row]))):
        expected = np.tensordot(adjustment.prediction_weights[0], embeddings[train], 1)
    return gradient, expected


def _searches(
    grams: Sequence[Array], labels: Array, splitter: TopicSplitter, covariates: Array | None
) -> list[_Search]:
    """For each fold that has something to learn."""
    searches = []
    for fold in splitter.nested(labels):
        if inner := [split for split in fold.inner if len(set(labels[split.train])) > 1]:
            removal = _removal_matrix(covariates, fold.outer.train)
            by_pooling = [_principal_components(gram, fold.outer.train, removal) for gram in grams]
            searches.append(_Search(labels, fold.outer, inner, by_pooling))
    return searches


def _fit(by_version: list[list[_Search]], seed: int) -> list[list[_FittedFold]]:
    """The winner of each search, for each version of the labels."""
    sets = [_training_sets(search) for searches in by_version for search in searches]
    trained = iter(train_networks(sets, seed))
    return [[_winner(search, next(trained)) for search in searches] for searches in by_version]


def _training_sets(search: _Search) -> TrainingSets:
    poolings, weight_decays = zip(*search.settings, strict=True)
    splits = len(search.inner)
    training_weights = _balanced_weights(search.labels, [split.train for split in search.inner])
    validation_weights = _balanced_weights(search.labels, [split.test for split in search.inner])
    inputs = np.array([search.by_pooling[pooling].scores for pooling in poolings], np.float32)
    return TrainingSets(
        inputs=inputs.repeat(splits, axis=0),
        labels=np.tile(search.labels, (len(poolings) * splits, 1)),
        training_weights=np.tile(training_weights, (len(poolings), 1)),
        validation_weights=np.tile(validation_weights, (len(poolings), 1)),
        weight_decay=np.repeat(weight_decays, splits),
    )


def _winner(search: _Search, heads: TrainedNetworks) -> _FittedFold:
    """The setting with the lowest mean validation loss."""
    splits = len(search.inner)
    best = int(heads.validation_loss.reshape(-1, splits).mean(axis=1).argmin())
    pooling, _ = search.settings[best]
    return _FittedFold(search.outer, pooling, search.by_pooling[pooling], heads.part(best * splits, splits))


def _held_out(folds: list[_FittedFold], labels: Array) -> HeadResult:
    rows = len(labels)
    classes = labels.max() + 1
    result = HeadResult(
        probability=np.full((rows, classes), 1 / classes),
        pooling=np.zeros(rows, int),
        influence=np.zeros((rows, rows), np.float32),
    )
    for fold in folds:
        train, test = fold.outer.train, fold.outer.test
        probability, gradient = fold.heads.predict(fold.components.scores[test])
        result.probability[test] = probability
        result.pooling[test] = fold.pooling
        result.influence[np.ix_(test, train)] = gradient @ fold.components.row_weights.T
    return result


def _removal_matrix(covariates: Array | None, train: Array) -> Array | None:
    """Row x row. Its product with the embeddings leaves what the covariates do not predict, as learnt from `train`."""
    if covariates is None:
        return None
    adjustment = Adjustment.for_fold(covariates, Fold(train, np.arange(len(covariates))))
    if adjustment is None:
        return None
    removal = np.eye(len(covariates))
    removal[:, train] -= adjustment.prediction_weights
    return removal


def _principal_components(gram: Array, train: Array, removal: Array | None) -> _Components:
    """Kernel PCA, scaled so that the variances sum to 4, and padded with zeros to the same width in every fold.

    Without what the covariates predict, the axes are orthogonal to them, so the weights also apply to the embeddings
    as they were.
    """
    negligible = 1e-9 * np.trace(gram) / len(gram)
    if removal is not None:
        gram = removal @ gram @ removal.T
    centred = gram[:, train] - gram[np.ix_(train, train)].mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred[train])
    kept = np.flatnonzero(variances > negligible)[::-1][:COMPONENTS]
    row_weights = np.zeros((len(train), min(COMPONENTS, len(gram))))
    if len(kept):
        # An axis has no sign of its own. Making its largest entry positive gives every computer the same one.
        signs = np.sign(axes[np.abs(axes[:, kept]).argmax(axis=0), kept])
        scale = np.sqrt(variances[kept] * variances[kept].sum() / len(train) / 4)
        row_weights[:, : len(kept)] = axes[:, kept] * signs / scale
    return _Components(centred @ row_weights, row_weights)


def _balanced_weights(labels: Array, row_sets: list[Array]) -> Array:
    """Set x row: weights under which every class in a set weighs the same, and no row outside it counts."""
    weights = np.zeros((len(row_sets), len(labels)))
    for set_weights, rows in zip(weights, row_sets, strict=True):
        set_weights[rows] = 1 / np.bincount(labels[rows])[labels[rows]]
    return divide(weights, weights.sum(axis=1, keepdims=True), 0)
