"""How well a model predicts from part of its training participants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.cv_result import CVResult, join_folds
from convolens.core.execution import Executor
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.fold_result import Estimates
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.study.graph import ConversationGraph, Fold
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class SmallerFit(Estimates):
    """With the number of training rows behind each estimate."""

    n_train: Array


@dataclass(frozen=True)
class CurvePoint:
    """The metrics after training on a `share` of the participants, which was `n_train` rows on average."""

    share: float
    n_train: float
    metrics: pd.DataFrame


def fewer_people(fold: Fold, graph: ConversationGraph, share: float, seed: int) -> Fold:
    """With a seeded sample of its training participants. A smaller share's are among a larger one's."""
    person = graph.person[fold.train]
    people = np.random.default_rng(seed).permutation(np.unique(person))
    return Fold(fold.train[np.isin(person, people[: max(1, round(share * len(people)))])], fold.test)


def fit_on_fewer(
    features: SortedFeatures,
    learner: Learner,
    shares: Sequence[float],
    seed: int,
    fold: Fold,
    train_labels: Array,
    hyperparameters: Hyperparameters,
) -> list[SmallerFit]:
    """A fit for each share of the training participants."""
    fits = []
    for share in shares:
        smaller = fewer_people(fold, features.graph, share, seed)
        labels = train_labels[np.isin(fold.train, smaller.train)]
        result = learner.predict(features.fold(smaller), labels, hyperparameters, seed)
        fits.append(SmallerFit(result.estimate, result.base_rate, result.score, np.full(len(fold.test), len(labels))))
    return fits


def learning_curve(result: CVResult, settings: Settings, executor: Executor) -> list[CurvePoint]:
    """As in the paper: with each fold's hyperparameters as they were chosen, and all features."""
    data = result.data
    shares = settings.decisions.training_shares
    tasks = [
        (fold, data.labels[fold.train], choice.hyperparameters)
        for fold, choice in zip(data.trainings, result.choices, strict=True)
    ]
    shared = (data.features.sorted(), result.model.learner, shares, settings.seed)
    by_fold = executor.map(f"Training on fewer people ({result.model.spec.title})", fit_on_fewer, shared, tasks)
    points = []
    for number, share in enumerate(shares):
        held_out = join_folds([fits[number] for fits in by_fold], data.trainings)
        metrics = data.scoring.pooled_metrics(result.labels, held_out, result.bootstrap(settings))
        metrics = metrics[metrics["metric"].isin([data.scoring.metric, data.scoring.comparison])]
        points.append(CurvePoint(share, float(held_out.n_train.mean()), metrics))
    return points
