"""The verdict: a one-sided permutation test that refits the model, Holm-adjusted over a fixed family."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from convolens.core.arrays import ROUNDING, Array
from convolens.core.execution import Executor, Result

ALPHA = 0.05
PERMUTATIONS_PER_TASK = 11
FEWEST_MATCHES = 10  # A test that stopped after fewer would have too rough a p-value.
FEWEST_FOR_HEADLINE = 39  # Permutations, whose mean and spread give the chance level and the interval.


@dataclass(frozen=True)
class PermutationTest:
    observed: float
    null: Array
    p_value: float

    @classmethod
    def impossible(cls, chance: float) -> "PermutationTest":
        """Where covariates decide the outcome. No permutation keeps that tie, so there is nothing to compare with."""
        return cls(chance, np.empty(0), p_value=1.0)


@dataclass(frozen=True)
class Judgement:
    """What is known of a model against chance. Only a member of the family has an adjusted p-value."""

    test: PermutationTest | None = None
    p_adjusted: float | None = None
    control_predicts: bool | None = None
    family: str | None = None
    family_size: int | None = None

    @property
    def verdict(self) -> str:
        if self.p_adjusted is None:
            return "exploratory"
        return "above_chance" if self.p_adjusted <= ALPHA + ROUNDING else "not_distinguishable"


def permutations_needed(requested: int, family_size: int) -> int:
    """Enough that the smallest adjusted p-value lies well under the threshold."""
    return max(requested, round(2 * family_size / ALPHA) - 1)


def permutation_test(statistics: Callable[[range], Array], permutations: int, fewest: int = 0) -> PermutationTest:
    """`statistics` gives one value per number: number 0 is the real labels, and every other is a permutation.

    The test stops once so many permutations have matched the real value that it cannot pass any more. The p-value is
    then that count over the permutations tried (Besag and Clifford's sequential p-value). It does not stop before
    the `fewest` permutations.
    """
    matches_to_stop = max(FEWEST_MATCHES, int(ALPHA * (permutations + 1)) + 1)
    values = np.empty(0)
    while len(values) <= permutations:
        doubled = max(2 * len(values), 2 * matches_to_stop + 2, fewest + 1)
        next_numbers = range(len(values), min(doubled, permutations + 1))
        values = np.concatenate([values, statistics(next_numbers)])
        is_lower = values[1:] < values[0] - ROUNDING
        matched = np.flatnonzero(~is_lower)  # A NaN counts as a match, so it cannot make a test pass.
        if len(matched) >= matches_to_stop:
            tried = matched[matches_to_stop - 1] + 1
            if tried < fewest:
                return PermutationTest(values[0], values[1 : fewest + 1], ((matched < fewest).sum() + 1) / (fewest + 1))
            return PermutationTest(values[0], values[1 : tried + 1], matches_to_stop / tried)
    return PermutationTest(values[0], values[1:], (len(matched) + 1) / (permutations + 1))


def in_batches(
    step: str,
    task: Callable[..., Result],
    shared: Sequence[Any],
    numbers: range,
    executor: Executor,
    per_task: int = PERMUTATIONS_PER_TASK,
) -> list[Result]:
    """`task(*shared, batch)` for each batch of the numbered permutations."""
    batches = [(numbers[start : start + per_task],) for start in range(0, len(numbers), per_task)]
    return executor.map(f"{step}, {numbers[0]} to {numbers[-1]}", task, shared, batches, quiet=True)


def run_test(
    title: str,
    task: Callable[..., Array],
    shared: Sequence[Any],
    permutations: int,
    executor: Executor,
    per_task: int = PERMUTATIONS_PER_TASK,
    fewest: int = 0,
) -> PermutationTest:
    """A permutation test in parallel. `task(*shared, numbers)` gives the statistic of each numbered permutation."""
    step = f"Permutation test ({title})"
    began = time.monotonic()

    def statistics(numbers: range) -> Array:
        return np.concatenate(in_batches(step, task, shared, numbers, executor, per_task))

    test = permutation_test(statistics, permutations, fewest)
    executor.say(f"{step}: {len(test.null):,} permutations in {time.monotonic() - began:.1f} s.")
    return test


def holm(p_values: list[float]) -> list[float]:
    """Holm's adjustment. statsmodels has it too, but collects all garbage on each call, which is slow."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(p_values), 0, -1))
    return adjusted.clip(max=1).tolist()
