"""Whether a behaviour's effect differs between two groups.

The effects are those of each group's own mixed model. Their difference gets Welch's t-test, and is held against the
largest over all behaviours, classes and pairs of groups when each group's residuals are permuted.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from convolens.core.arrays import Array, divide
from convolens.core.execution import Executor
from convolens.core.inference.effects.estimator import Estimator
from convolens.core.inference.effects.permutation import LargestByChance, products, shuffled_residuals, unit_columns
from convolens.core.inference.effects.plan import Subject
from convolens.core.inference.effects.predictors import other_side_positions
from convolens.core.inference.effects.sample import Behaviours, OutcomeSample
from convolens.core.inference.effects.sums import summing_matrix
from convolens.core.study.outcomes import ClassesOutcome, Outcome, YesNoOutcome
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class Group:
    """A number or a yes/no outcome in one group, with row x behaviour, and each row's conversation as a number."""

    sample: OutcomeSample
    behaviours: Array
    other_side: Array
    conversation: Array


@dataclass(frozen=True)
class Differences:
    """For each behaviour. Effects are in standard deviations, or log odds."""

    effect_a: Array
    effect_b: Array
    difference: Array
    low: Array
    high: Array
    p_value: Array


@dataclass(frozen=True)
class Comparison:
    """The `differences` of each pair of groups, and the best that any does by chance."""

    differences: list[Differences]
    by_chance: LargestByChance


def compare_groups(subjects: Sequence[Subject], settings: Settings, executor: Executor) -> pd.DataFrame:
    """A row for each behaviour and pair of groups, and for each class that all groups have. They have one outcome."""
    first = subjects[0]
    names = [subject.group for subject in subjects]
    values = [Behaviours.from_model_data(subject.data).whole for subject in subjects]
    classes = _compared_classes([subject.outcome for subject in subjects])
    tasks = [([_group(*parts, name) for parts in zip(subjects, values, strict=True)],) for name in classes]
    shared = (settings.statistics.effect_permutations, settings.seed)
    comparisons = executor.map("Comparing groups", compare, shared, tasks)
    tables = [
        first.behaviours.assign(
            group_a=group_a,
            group_b=group_b,
            **asdict(differences),
            p_adjusted=(comparison.by_chance.family_p(differences.p_value) * len(classes)).clip(max=1),
            outcome=first.outcome.name,
            **{"class": name},
        )
        for name, comparison in zip(classes, comparisons, strict=True)
        for (group_a, group_b), differences in zip(combinations(names, 2), comparison.differences, strict=True)
    ]
    return pd.concat(tables).dropna(subset="p_value") if tables else pd.DataFrame()


def _compared_classes(outcomes: Sequence[Outcome]) -> list[str | None]:
    """Each is compared with the rest. Of two classes, the second stands for both. Other outcomes have only None."""
    names = [outcome.class_names for outcome in outcomes if isinstance(outcome, ClassesOutcome)]
    if not names:
        return [None]
    shared: list[str | None] = [name for name in names[0] if all(name in others for others in names)]
    return shared[1:] if all(len(each) == len(shared) == 2 for each in names) else shared


def _group(subject: Subject, behaviours: Array, class_name: str | None) -> Group:
    data = subject.data
    sample = subject.sample
    if class_name is not None:
        is_class = data.outcome.label_columns(sample.labels)["label"] == class_name
        sample = replace(sample, kind=YesNoOutcome.kind, labels=is_class.astype(int))
    first_rows = np.unique(data.dependence.block, return_index=True)[1]
    return Group(sample, behaviours, other_side_positions(subject.behaviours), data.graph.conversation[first_rows])


def compare(permutations: int, seed: int, groups: Sequence[Group]) -> Comparison:
    """Every pair of the groups. This is a task."""
    conversations = 1 + max(group.conversation.max() for group in groups)
    fits = [_GroupFit(group, conversations) for group in groups]
    pairs = list(combinations(range(len(fits)), 2))
    width = max(max(group.behaviours.shape) for group in groups)  # So that every group has batches of one size.
    shuffles = [shuffled_residuals(fit.model, permutations, [seed, number], width) for number, fit in enumerate(fits)]
    smallest_p = []
    for batches in zip(*shuffles, strict=True):
        errors = [fit.chance_errors(batch) for fit, batch in zip(fits, batches, strict=True)]
        p_values = [_smallest_p(fits[one], fits[other], errors[one] - errors[other]) for one, other in pairs]
        smallest_p.append(np.min(p_values, axis=0))
    differences = [_differences(fits[one], fits[other]) for one, other in pairs]
    return Comparison(differences, LargestByChance(np.sort(np.concatenate(smallest_p))))


class _GroupFit:
    """One group's effects, and its whitened behaviours and residuals summed by conversation."""

    def __init__(self, group: Group, conversations: int) -> None:
        estimator = Estimator.from_sample(group.sample)
        predictors = estimator.predictors(group.behaviours, group.behaviours[:, group.other_side])
        slopes = estimator.slopes(predictors)
        sizes = estimator.sizes(predictors, slopes)
        self.model = estimator.model
        self.effect = sizes.size
        self.error = sizes.standard_error
        self.degrees = slopes.degrees_of_freedom
        self.columns = unit_columns(predictors.whitened)
        summing = summing_matrix(group.conversation, conversations)
        self.conversation_columns = summing @ self.columns
        self.conversation_residuals = summing @ self.model.residuals[:, 0]
        self.conversation_rows = summing.sum(axis=1)

    def chance_errors(self, shuffled: Array) -> Array:
        """Behaviour x permutation: by how much each effect would be off."""
        correlation = products(self.columns, shuffled)[:, 0].clip(-0.9999, 0.9999)
        t_values = correlation * np.sqrt((self.model.degrees_of_freedom - 1) / (1 - correlation**2))
        return t_values * self.error[:, None]


def _smallest_p(first: _GroupFit, second: _GroupFit, chance_differences: Array) -> Array:
    t_values = np.nan_to_num(np.abs(chance_differences) / np.hypot(first.error, second.error)[:, None])
    degrees = first.model.degrees_of_freedom + second.model.degrees_of_freedom - 2
    return 2 * scipy.stats.t.sf(t_values.max(axis=0), degrees)


def _differences(first: _GroupFit, second: _GroupFit) -> Differences:
    apart = first.error**2 + second.error**2
    degrees = apart**2 / (first.error**4 / first.degrees + second.error**4 / second.degrees)
    error = np.sqrt(apart - 2 * _opposition(first, second) * first.error * second.error)
    difference = first.effect - second.effect
    margin = scipy.stats.t.ppf(0.975, degrees) * error
    p_value = 2 * scipy.stats.t.sf(np.abs(difference) / error, degrees)
    return Differences(first.effect, second.effect, difference, difference - margin, difference + margin, p_value)


def _opposition(first: _GroupFit, second: _GroupFit) -> Array:
    """The correlation of two effects' errors through shared conversations, where it widens their difference.

    It does so if, say, partners like each other alike, while one's share of the talk is the other's loss.
    """
    row_pairs = first.conversation_rows @ second.conversation_rows
    of_outcomes = divide(first.conversation_residuals @ second.conversation_residuals, row_pairs, 0)
    of_behaviours = (first.conversation_columns * second.conversation_columns).sum(axis=0)
    return (of_outcomes * of_behaviours).clip(-1, 0)
