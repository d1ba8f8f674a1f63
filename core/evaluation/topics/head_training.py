"""Many small feed-forward networks in PyTorch, trained side by side. The first axis of every array is the network."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import Any

import numpy as np

from convolens.core.arrays import Array
from convolens.core.features.gadf.network import Tensor

COMPONENTS = 32  # The most inputs that a network has.
HIDDEN_UNITS = 16
EPOCHS = 80
PATIENCE = 10
SMALLEST_IMPROVEMENT = 1e-4
# PyTorch's defaults, apart from the learning rate. The weight decay differs by network, and so is added by hand.
ADAM: dict[str, Any] = {
    "lr": 0.03,
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
    "foreach": False,
}


@dataclass(frozen=True)
class TrainingSets:
    """What each network learns from.

    Attributes
    ----------
    inputs
        Network x row x component.
    labels, training_weights, validation_weights
        Network x row. A row that a loss does not count has the weight 0.
    """

    inputs: Array
    labels: Array
    training_weights: Array
    validation_weights: Array
    weight_decay: Array


@dataclass(frozen=True)
class TrainedNetworks:
    """Each network's lowest `validation_loss`, and its `parameters` then."""

    validation_loss: Array
    parameters: Sequence[Tensor]

    def part(self, first: int, count: int) -> "TrainedNetworks":
        networks = slice(first, first + count)
        return TrainedNetworks(self.validation_loss[networks], [layer[networks] for layer in self.parameters])

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The networks' mean probabilities, and the gradient of how far the predicted class's logit exceeds the mean.

        The `inputs` and the gradient are row x component.
        """
        import torch

        tracked = _as_tensor(inputs).requires_grad_()
        logits = _logits(tracked, self.parameters)
        probability = logits.detach().double().softmax(dim=2).mean(dim=0)
        predicted = probability.argmax(dim=1, keepdim=True)
        margin = logits.mean(dim=0).gather(1, predicted).sum() - logits.mean(dim=(0, 2)).sum()
        [gradient] = torch.autograd.grad(margin, tracked)
        return probability.numpy(), gradient.numpy()


def train_networks(groups: Sequence[TrainingSets], seed: int) -> list[TrainedNetworks]:
    """The networks of each group. They are too small to be worth a batch each, so all share one."""
    if not groups:
        return []
    arrays = [np.concatenate([getattr(group, field.name) for group in groups]) for field in fields(TrainingSets)]
    trained = _train(TrainingSets(*arrays), seed)
    sizes = [len(group.inputs) for group in groups]
    return [trained.part(end - size, size) for end, size in zip(accumulate(sizes), sizes, strict=True)]


def _train(sets: TrainingSets, seed: int) -> TrainedNetworks:
    """Train each network until its validation loss has not improved for `PATIENCE` epochs.

    Most stop long before the last one does, so a network that stops leaves the batch.
    """
    import torch

    torch.set_num_threads(1)
    batch = _Batch(sets, seed)
    best_parameters = [layer.detach().clone() for layer in batch.parameters]
    lowest_loss = np.full(len(sets.inputs), np.inf, np.float32)
    best_epoch = np.zeros(len(sets.inputs), int)
    for epoch in range(EPOCHS):
        validation_loss, gradients = batch.evaluate()
        has_improved = validation_loss < lowest_loss[batch.networks] - SMALLEST_IMPROVEMENT
        improved = batch.networks[has_improved]
        lowest_loss[improved] = validation_loss[has_improved]
        best_epoch[improved] = epoch
        for best, current in zip(best_parameters, batch.parameters, strict=True):
            best.numpy()[improved] = current.numpy()[has_improved]

        goes_on = epoch - best_epoch[batch.networks] < PATIENCE
        if not goes_on.any():
            break
        batch.step(gradients)
        if not goes_on.all():
            batch.keep(np.flatnonzero(goes_on))
    return TrainedNetworks(lowest_loss, best_parameters)


class _Batch:
    """The `networks` that are still training, with their data, their parameters and Adam's running means."""

    def __init__(self, sets: TrainingSets, seed: int) -> None:
        import torch

        count, _, components = sets.inputs.shape
        classes = sets.labels.max() + 1
        self.networks = np.arange(count)
        self.inputs = _as_tensor(sets.inputs)
        self.targets = _as_tensor(sets.labels[:, None, :] == np.arange(classes)[:, None])
        self.training_weights = _as_tensor(sets.training_weights)
        self.validation_weights = _as_tensor(sets.validation_weights)
        self.weight_decay = _as_tensor(sets.weight_decay[:, None, None])
        self.parameters = [layer.repeat(count, 1, 1) for layer in _initial_parameters(components, classes, seed)]
        self.mean_gradients = [torch.zeros_like(layer) for layer in self.parameters]
        self.mean_squares = [torch.zeros_like(layer) for layer in self.parameters]
        self.steps = [torch.tensor(0.0) for _ in self.parameters]

    def evaluate(self) -> tuple[Array, Sequence[Tensor]]:
        """Each network's cross-entropy on its validation rows, and the gradients of that on its training rows."""
        import torch

        tracked = [layer.detach().requires_grad_() for layer in self.parameters]
        log_probability = _logits(self.inputs, tracked).transpose(1, 2).log_softmax(dim=1)
        row_loss = -(log_probability * self.targets).sum(dim=1)
        validation_loss = (row_loss.detach() * self.validation_weights).sum(dim=1)
        return validation_loss.numpy(), torch.autograd.grad(row_loss, tracked, self.training_weights)

    def step(self, gradients: Sequence[Tensor]) -> None:
        """One step of Adam. Its functional form lets the batch shrink."""
        from torch.optim.adam import adam

        for gradient, layer in zip(gradients, self.parameters, strict=True):
            gradient.add_(self.weight_decay * layer)
        adam(self.parameters, list(gradients), self.mean_gradients, self.mean_squares, [], self.steps, **ADAM)

    def keep(self, positions: Array) -> None:
        """Drop every other network."""
        import torch

        index = torch.from_numpy(positions)

        def kept(tensor: Tensor) -> Tensor:
            return tensor.index_select(0, index)

        self.networks = self.networks[positions]
        self.inputs = kept(self.inputs)
        self.targets = kept(self.targets)
        self.training_weights = kept(self.training_weights)
        self.validation_weights = kept(self.validation_weights)
        self.weight_decay = kept(self.weight_decay)
        self.parameters = [kept(layer) for layer in self.parameters]
        self.mean_gradients = [kept(layer) for layer in self.mean_gradients]
        self.mean_squares = [kept(layer) for layer in self.mean_squares]


def _initial_parameters(components: int, classes: int, seed: int) -> list[Tensor]:
    """Every network starts alike, and a component's weights do not depend on how many others there are."""
    import torch

    hidden_weights = torch.randn(COMPONENTS, HIDDEN_UNITS, generator=torch.Generator().manual_seed(seed)) * 0.05
    return [hidden_weights[:components], torch.zeros(1, HIDDEN_UNITS), torch.zeros(HIDDEN_UNITS, classes)]


def _logits(inputs: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    hidden_weights, hidden_bias, output_weights = parameters
    return (inputs @ hidden_weights).add_(hidden_bias).tanh_() @ output_weights


def _as_tensor(values: Array) -> Tensor:
    import torch

    return torch.tensor(values, dtype=torch.float32)
