"""The feed-forward head on the frozen network's embeddings.

Inside each fold, one small head is trained per validation set and setting, each stopped early on its own validation
loss. The setting with the lowest mean loss wins, and its heads' probabilities are averaged. All heads of all folds
train at once, as one batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from convolens.core.arrays import Array, divide
from convolens.core.evaluation.topics.covariates import expected_from_covariates, removal_matrix
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.splits import NestedFold, TopicSplitter
from convolens.core.features.gadf.network import Tensor
from convolens.core.study.graph import Fold

COMPONENTS = 32
HIDDEN_UNITS = 16
WEIGHT_DECAYS = (0.003, 0.1)
EPOCHS = 80
PATIENCE = 10
LEARNING_RATE = 0.03
BANDS_AVERAGED = 0  # The first of the poolings of `gram_matrices`.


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
class _Head:
    fold: int
    pooling: int
    weight_decay: float
    split: Fold


@dataclass(frozen=True)
class _Components:
    """Every row's principal components of the training rows, and the weights on those rows that define them."""

    scores: Array
    row_weights: Array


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
    rows = len(labels)
    classes = labels.max() + 1
    result = HeadResult(
        probability=np.full((rows, classes), 1 / classes),
        pooling=np.zeros(rows, int),
        influence=np.zeros((rows, rows), np.float32),
    )
    folds = splitter.nested(labels)
    heads = _list_heads(folds, len(grams), labels)
    if not heads:
        return result

    trained_folds = sorted({head.fold for head in heads})
    components = {
        (fold, pooling): _principal_components(gram, folds[fold].outer.train, covariates)
        for fold in trained_folds
        for pooling, gram in enumerate(grams)
    }
    inputs = np.array([components[head.fold, head.pooling].scores for head in heads])
    losses, parameters = _train(heads, inputs, labels, seed)

    for fold in trained_folds:
        winners = _best_setting(heads, losses, fold)
        pooling = heads[winners[0]].pooling
        outer = folds[fold].outer
        chosen = components[fold, pooling]
        probability, gradient = _predict(chosen.scores[outer.test], [layer[winners] for layer in parameters])
        result.probability[outer.test] = probability
        result.pooling[outer.test] = pooling
        result.influence[np.ix_(outer.test, outer.train)] = gradient @ chosen.row_weights.T
    return result


def permuted_head_aucs(grams: Sequence[Array], design: TopicDesign, numbers: range) -> Array:
    """The AUC of the whole procedure, folds and tuning included, for each numbered permutation."""

    def held_out_probability(labels: Array) -> Array:
        return cross_validate(grams, labels, design.splitter, design.seed, design.covariates).probability

    return design.permuted_aucs(held_out_probability, numbers)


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
    if covariates.size:
        expected = np.tensordot(expected_from_covariates(covariates, train)[row], embeddings[train], 1)
    return gradient, expected


def _list_heads(folds: list[NestedFold], poolings: int, labels: Array) -> list[_Head]:
    heads = []
    for number, fold in enumerate(folds):
        splits = [split for split in fold.inner if len(np.unique(labels[split.train])) > 1]
        for pooling, weight_decay, split in product(range(poolings), WEIGHT_DECAYS, splits):
            heads.append(_Head(number, pooling, weight_decay, split))
    return heads


def _best_setting(heads: list[_Head], losses: Array, fold: int) -> list[int]:
    """The indices of the heads of that setting which has the lowest mean validation loss in this fold."""
    by_setting: dict[tuple[int, float], list[int]] = {}
    for index, head in enumerate(heads):
        if head.fold == fold:
            by_setting.setdefault((head.pooling, head.weight_decay), []).append(index)
    return min(by_setting.values(), key=lambda indices: losses[indices].mean())


def _principal_components(gram: Array, train: Array, covariates: Array | None) -> _Components:
    """Kernel PCA, padded with zeros to `COMPONENTS`, and scaled so that the variances sum to 4.

    Without what the covariates predict, the axes are orthogonal to them, so the weights also apply to the embeddings
    as they were.
    """
    negligible = 1e-9 * np.trace(gram) / len(gram)
    if covariates is not None and covariates.size:
        removal = removal_matrix(covariates, train)
        gram = removal @ gram @ removal.T
    centred = gram[:, train] - gram[np.ix_(train, train)].mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred[train])
    kept = np.flatnonzero(variances > negligible)[::-1][:COMPONENTS]
    row_weights = np.zeros((len(train), COMPONENTS))
    if len(kept):
        # An axis has no sign of its own. Making its largest entry positive gives every computer the same one.
        signs = np.sign(axes[np.abs(axes[:, kept]).argmax(axis=0), kept])
        scale = np.sqrt(variances[kept] * variances[kept].sum() / len(train) / 4)
        row_weights[:, : len(kept)] = axes[:, kept] * signs / scale
    return _Components(centred @ row_weights, row_weights)


def _balanced_weights(labels: Array, rows: Array) -> Array:
    """Weights under which every class among `rows` weighs the same, and no other row counts."""
    class_sizes = np.bincount(labels[rows], minlength=1)
    weights = np.zeros(len(labels))
    weights[rows] = 1 / class_sizes[labels[rows]]
    return divide(weights, weights.sum(), 0)


def _as_tensor(values: Array | list[Array] | list[float]) -> Tensor:
    import torch

    return torch.tensor(np.array(values), dtype=torch.float32)


def _logits(inputs: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    hidden_weights, hidden_bias, output_weights = parameters
    return (inputs @ hidden_weights + hidden_bias).tanh() @ output_weights


def _initial_parameters(heads: int, classes: int, seed: int) -> list[Tensor]:
    """Every head starts alike."""
    import torch

    hidden_weights = torch.randn(COMPONENTS, HIDDEN_UNITS, generator=torch.Generator().manual_seed(seed)) * 0.05
    layers = (hidden_weights, torch.zeros(1, HIDDEN_UNITS), torch.zeros(HIDDEN_UNITS, classes))
    return [layer.repeat(heads, 1, 1).requires_grad_() for layer in layers]


def _train(heads: list[_Head], scores: Array, labels: Array, seed: int) -> tuple[Array, list[Tensor]]:
    """Each head's lowest validation loss, and its parameters then. The first axis of every array is the head."""
    import torch

    torch.set_num_threads(1)
    inputs = _as_tensor(scores)
    training_weights = _as_tensor([_balanced_weights(labels, head.split.train) for head in heads])
    validation_weights = _as_tensor([_balanced_weights(labels, head.split.test) for head in heads])
    weight_decay = _as_tensor([head.weight_decay for head in heads])
    targets = torch.nn.functional.one_hot(torch.tensor(np.tile(labels, (len(heads), 1)))).transpose(1, 2)

    parameters = _initial_parameters(len(heads), targets.shape[1], seed)
    optimiser = torch.optim.Adam(parameters, LEARNING_RATE)
    best_parameters = [layer.detach().clone() for layer in parameters]
    lowest_loss = torch.full((len(heads),), torch.inf)
    epochs_waited = torch.zeros(len(heads))
    for _ in range(EPOCHS):
        row_loss = -(_logits(inputs, parameters).transpose(1, 2).log_softmax(dim=1) * targets).sum(dim=1)
        with torch.no_grad():
            validation_loss = (row_loss * validation_weights).sum(dim=1)
            improved = (validation_loss < lowest_loss - 1e-4) & (epochs_waited < PATIENCE)
            lowest_loss = torch.where(improved, validation_loss, lowest_loss)
            epochs_waited = torch.where(improved, 0, epochs_waited + 1)
            best_parameters = [
                torch.where(improved[:, None, None], current, best)
                for current, best in zip(parameters, best_parameters, strict=True)
            ]
        if (epochs_waited >= PATIENCE).all():
            break
        optimiser.zero_grad()
        squared_norm = sum(layer.square().sum(dim=(1, 2)) for layer in parameters)
        objective = (row_loss * training_weights).sum() + (weight_decay * squared_norm).sum() / 2
        objective.backward()
        optimiser.step()
    return lowest_loss.numpy(), best_parameters


def _predict(scores: Array, parameters: Sequence[Tensor]) -> tuple[Array, Array]:
    """The heads' mean probabilities, and the gradient of how far the predicted topic's logit exceeds the mean one."""
    import torch

    inputs = _as_tensor(scores).requires_grad_()
    logits = _logits(inputs, parameters)
    probability = logits.double().softmax(dim=2).mean(dim=0).detach()
    predicted = probability.argmax(dim=1, keepdim=True)
    margin = logits.mean(dim=0).gather(1, predicted).sum() - logits.mean(dim=(0, 2)).sum()
    [gradient] = torch.autograd.grad(margin, inputs)
    return probability.numpy(), gradient.numpy()
