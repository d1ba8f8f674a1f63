"""The verdicts of an outcome's models: a permutation test of each, adjusted over the family."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import Array
from convolens.core.evaluation import verdict
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.scoring import Scoring
from convolens.core.evaluation.spec import ModelSpec, Role
from convolens.core.evaluation.surrogates import Dependence
from convolens.core.evaluation.verdict import Judgement, PermutationTest
from convolens.core.execution import Executor
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.study.folds import folds_in_id_order
from convolens.core.study.graph import Fold
from convolens.core.study.settings import Settings

TEST_FOLDS = 10


@dataclass(frozen=True)
class FixedModel:
    """A model as the test refits it: with fixed hyperparameters, and on a few folds."""

    learner: Learner
    hyperparameters: Hyperparameters
    features: SortedFeatures
    labels: Array
    folds: Sequence[Fold]
    scoring: Scoring
    dependence: Dependence
    seed: int


def permuted_statistics(model: FixedModel, numbers: range) -> Array:
    """The primary metric of the pooled scores, for each numbered version of the labels."""
    versions = model.scoring.null_outcomes(model.labels, model.dependence, model.seed, numbers)
    scores = np.zeros((len(versions), len(model.labels)))
    for fold in model.folds:
        train_labels = [labels[fold.train] for labels in versions]
        data = model.features.fold(fold)
        scores[:, fold.test] = model.learner.permutation_scores(data, train_labels, model.hyperparameters, model.seed)
    return np.array([model.scoring.primary_metric(*version) for version in zip(versions, scores, strict=True)])


def against_chance(model: PlannedModel, permutations: int, settings: Settings, executor: Executor) -> PermutationTest:
    """The permutation test of one model, which refits its own learner."""
    data = model.data
    fixed = FixedModel(
        learner=model.learner,
        hyperparameters=model.learner.fixed_hyperparameters(settings),
        features=data.features.sorted(),
        labels=data.labels,
        folds=[fold for fold in folds_in_id_order(data.graph, TEST_FOLDS) if len(fold.train)],
        scoring=data.scoring,
        dependence=data.dependence,
        seed=settings.seed,
    )
    per_task = model.learner.permutations_per_task
    test = verdict.run_test(model.spec.title, permuted_statistics, (fixed,), permutations, executor, per_task)
    data.features.release()
    return test


def judge(
    planned: Sequence[PlannedModel], chosen: Sequence[PlannedModel], settings: Settings, executor: Executor
) -> dict[ModelSpec, Judgement]:
    """The verdicts of the `chosen` models, and the tests of their controls.

    The whole family is tested even in a narrowed run, so that narrowing cannot change a verdict.
    """
    judged_groups = {model.spec.group for model in chosen if model.in_family}
    family = [model for model in planned if model.in_family] if judged_groups else []
    controls = [
        model
        for model in planned
        if model.spec.role == Role.CONTROL and (model in chosen or model.spec.group in judged_groups)
    ]
    permutations = verdict.permutations_needed(settings.statistics.permutations, len(family))
    tests = {model: against_chance(model, permutations, settings, executor) for model in [*family, *controls]}

    judgements = {model.spec: Judgement(tests[model]) for model in controls}
    confounded_groups = {model.spec.group for model in controls if tests[model].p_value <= verdict.ALPHA}
    adjusted = verdict.holm([tests[model].p_value for model in family])
    for model, p_adjusted in zip(family, adjusted, strict=True):
        judgements[model.spec] = Judgement(tests[model], p_adjusted, model.spec.group in confounded_groups)
    return judgements
