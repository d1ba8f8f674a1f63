import numpy as np
import pytest
import torch

from convolens.core.evaluation.surrogates import Dependence
from convolens.core.evaluation.topics import head
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.head_training import TrainingSets, train_networks
from convolens.core.evaluation.topics.splits import TopicSplitter

LABELS = np.arange(24) % 3


def trained_alone(inputs, weight_decay):
    """One network in PyTorch's ordinary way, on 18 rows. Returns its lowest loss on the other 6, and that epoch."""
    inputs, labels = torch.tensor(inputs, dtype=torch.float32), torch.tensor(LABELS)
    first = torch.randn(32, 16, generator=torch.Generator().manual_seed(0))[: inputs.shape[1]] * 0.05
    first, bias, second = (layer.requires_grad_() for layer in (first, torch.zeros(16), torch.zeros(16, 3)))
    optimiser = torch.optim.Adam([first, bias, second], 0.03, weight_decay=weight_decay)
    lowest, best_epoch = np.inf, 0
    for epoch in range(80):
        losses = torch.nn.functional.cross_entropy((inputs @ first + bias).tanh() @ second, labels, reduction="none")
        if (validation := losses[18:].mean().item()) < lowest - 1e-4:
            lowest, best_epoch = validation, epoch
        if epoch - best_epoch == 10:
            break
        optimiser.zero_grad()
        losses[:18].mean().backward()
        optimiser.step()
    return lowest, best_epoch


def test_networks_in_a_batch_learn_and_stop_as_each_does_alone():
    effects = np.array([0, 0.5, 1, 2, 4])[:, None, None]
    inputs = np.random.default_rng(0).normal(size=(5, 24, 6)) + effects * np.eye(6)[LABELS]
    weight_decay = np.array([0.003, 0.1, 0.003, 0.1, 0.003])
    is_training = np.tile(np.arange(24) < 18, (5, 1))
    sets = TrainingSets(inputs, np.tile(LABELS, (5, 1)), is_training / 18, ~is_training / 6, weight_decay)
    [trained] = train_networks([sets], seed=0)
    losses, best_epochs = zip(*map(trained_alone, inputs, weight_decay.tolist()), strict=True)
    assert len(set(best_epochs)) >= 4
    assert trained.validation_loss == pytest.approx(losses, abs=1e-4)


def test_permutations_in_a_batch_score_as_each_does_alone():
    grams = head.gram_matrices(np.random.default_rng(0).normal(size=(24, 2, 9)) + np.eye(9)[LABELS, None])
    none = np.empty((24, 0))
    design = TopicDesign(LABELS, TopicSplitter(np.arange(24), 0), Dependence.from_relations([], none), none, 0)
    alone = [
        design.auc(labels, head.cross_validate(grams, labels, design.splitter, 0).probability)
        for labels in design.versions(range(4))
    ]
    assert head.permuted_head_aucs(grams, design, range(4)) == pytest.approx(alone)
