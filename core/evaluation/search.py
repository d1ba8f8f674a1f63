"""The inner search: every entry of a learner's grid on every inner fold of every outer training set."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convolens.core.arrays import ROUNDING, Array
from convolens.core.evaluation.scoring import Scoring
from convolens.core.learners.data import SortedFeatures
from convolens.core.learners.learner import Hyperparameters, Learner
from convolens.core.study.graph import Fold
from convolens.core.study.outcomes import Outcome


def inner_folds(outer: Fold, people: Sequence[Fold], max_folds: int | str, seed: int) -> list[Fold]:
    """Leave one participant out again, within an outer training set. `people` has each participant's own fold.

    A sample takes people in the same seeded order in every outer fold, so that more training sets coincide.
    """
    last_row = max(max(fold.test[-1], fold.train[-1]) for fold in (outer, *people))
    inside = np.zeros(last_row + 1, bool)
    inside[outer.train] = True
    folds: list[Fold] = []
    for number in np.random.default_rng(seed).permutation(len(people)):
        person = people[number]
        fold = Fold(person.train[inside[person.train]], person.test[inside[person.test]])
        if len(fold.train) and len(fold.test):
            folds.append(fold)
        if len(folds) == max_folds:
            break
    return folds


@dataclass(frozen=True)
class Validation:
    """One inner fold: the number of its training set, and the rows that it validates on."""

    training_set: int
    rows: Array


@dataclass(frozen=True)
class InnerPlan:
    """The distinct inner training sets, and the validations of each outer fold.

    Holding out A and then B leaves the same rows as B and then A, so each set is fitted once for both.
    """

    sets: list[Fold]
    validations: list[list[Validation]]

    @classmethod
    def from_folds(cls, outers: Sequence[Fold], people: Sequence[Fold], max_folds: int | str, seed: int) -> "InnerPlan":
        numbers: dict[bytes, int] = {}
        plan = cls([], [])
        for outer in outers:
            validations = []
            for fold in inner_folds(outer, people, max_folds, seed):
                number = numbers.setdefault(hashlib.sha256(fold.train.data).digest(), len(plan.sets))
                if number == len(plan.sets):
                    plan.sets.append(Fold(fold.train.astype(np.int16), fold.test))
                known = plan.sets[number]
                plan.sets[number] = Fold(known.train, np.union1d(known.test, fold.test))
                validations.append(Validation(number, fold.test))
            plan.validations.append(validations)
        return plan

    def scores(self, outer: int, predictions: Sequence[Array], labels: Array, scoring: Scoring) -> Array:
        """Each entry's selection metric, averaged equally over the inner folds. See `predict_inner_sets`."""
        by_fold = []
        for validation in self.validations[outer]:
            positions = np.searchsorted(self.sets[validation.training_set].test, validation.rows)
            predicted = predictions[validation.training_set][:, positions]
            by_fold.append(scoring.selection_metric(labels[validation.rows], predicted))
        return np.mean(by_fold, axis=0) if by_fold else np.array([np.nan])


def first_best(scores: Array) -> int:
    return int(np.argmax(scores >= scores.max() - ROUNDING))


def predict_inner_sets(
    features: SortedFeatures,
    learner: Learner,
    outcome: Outcome,
    labels: Array,
    grid: Sequence[Hyperparameters],
    seed: int,
    sets: Sequence[Fold],
) -> list[Array]:
    """For each training set, the predictions as entry of the grid x validation row."""
    return [
        outcome.predictions(learner.predict_grid(features.fold(fold), labels[fold.train], grid, seed)) for fold in sets
    ]
