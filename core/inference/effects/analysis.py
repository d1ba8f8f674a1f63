"""The tests of all behaviours for one outcome in one group."""

from dataclasses import astuple, dataclass

import numpy as np

from convolens.core.arrays import Array, mean_present
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.inference.effects.constants import SPLIT_SHARE, STRETCH_SHARE
from convolens.core.inference.effects.estimator import Estimator, Tests
from convolens.core.inference.effects.permutation import LargestByChance, permute
from convolens.core.inference.effects.power import Precision, overall_share
from convolens.core.inference.effects.predictors import Predictors
from convolens.core.inference.effects.sample import Behaviours, OutcomeSample, unit_means
from convolens.core.inference.effects.scales import CorrelationRatio, Estimates
from convolens.core.inference.effects.timing import Stretches

CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Timing:
    """Where a `behaviour`'s effect differs most from the rest: in the intervals `first` to `last`."""

    behaviour: int
    p_value: float
    first: int
    last: int
    effect: float
    low: float
    high: float
    rest_effect: float


@dataclass(frozen=True)
class GroupEffects:
    """What one group shows, before any adjustment for other groups or for hypotheses.

    Attributes
    ----------
    levels
        `overall`, and where people recur `within` and `between`.
    cautious_p
        The overall p-values, but no lower than the permutations allow.
    family_p
        Adjusted for all behaviours and all ways to be found, by that way: a level, or `stretch`.
    timings
        Of the behaviours that can be findings.
    variance_shares
        Of the outcome, by random effect.
    by_chance
        Of the overall tests.
    overall_share
        Of the family-wise error, that which the overall tests have.
    """

    levels: dict[str, Tests]
    course: Tests | None
    class_means: Estimates | None
    cautious_p: Array
    family_p: dict[str, Array]
    timings: list[Timing]
    variance_shares: dict[str, float]
    precision: Precision | None
    by_chance: LargestByChance
    overall_share: float


def group_effects(
    sample: OutcomeSample, behaviours: Behaviours, other_side: Array, is_named: Array, permutations: int, seed: int
) -> GroupEffects:
    """Test every behaviour. This is a task.

    Parameters
    ----------
    sample, behaviours
    other_side
        From `other_side_positions`.
    is_named
        Whether each behaviour is a hypothesis.
    permutations, seed
    """
    estimator = Estimator.from_sample(sample)
    model = estimator.model
    overall = estimator.predictors(behaviours.whole, behaviours.whole[:, other_side])
    parts = (
        _within_and_between(estimator, behaviours.whole, other_side, sample.recurring.unit) if sample.recurring else {}
    )
    levels = {level: estimator.tests(predictors) for level, predictors in {"overall": overall, **parts}.items()}
    course, stretches = _course(estimator, behaviours.by_interval, other_side)

    p_values = levels["overall"].p_value
    whitened_parts = [part.whitened for part in parts.values()]
    permuted = permute(model, overall.whitened, p_values, whitened_parts, stretches, permutations, seed)
    share = overall_share(with_stretches=bool(stretches), with_split=bool(parts))
    family_p = {"overall": permuted.overall.family_p(p_values) / share}
    if permuted.split:
        family_p |= {level: permuted.split.family_p(levels[level].p_value) / SPLIT_SHARE for level in parts}
    timings = []
    if stretches and permuted.in_stretches:
        stretch_p = model.slopes(stretches.strongest(model)).p_value
        family_p["stretch"] = permuted.in_stretches.family_p(stretch_p) / STRETCH_SHARE
        can_be_found = is_named | (np.array(list(family_p.values())) <= ALPHA).any(axis=0)
        for behaviour in np.flatnonzero(can_be_found & ~np.isnan(p_values)).tolist():
            sides = behaviours.by_interval[:, [behaviour, other_side[behaviour]]]
            if timing := _timing(estimator, stretches, behaviour, sides, overall.whitened[:, behaviour]):
                timings.append(timing)

    class_means = None
    if isinstance(sample.scale, CorrelationRatio):
        class_means = sample.scale.class_means(model, estimator.slopes(overall), overall)
    variance_shares = model.components.ratios / (1 + model.components.ratios.sum())
    return GroupEffects(
        levels=levels,
        course=course,
        class_means=class_means,
        cautious_p=np.maximum(p_values, permuted.own_p),
        family_p=family_p,
        timings=timings,
        variance_shares=dict(zip(sample.effects.designs, variance_shares.tolist(), strict=True)),
        precision=Precision.of_behaviours(model, sample.scale, overall.whitened) if overall.whitened.any() else None,
        by_chance=permuted.overall,
        overall_share=share,
    )


def _within_and_between(
    estimator: Estimator, behaviours: Array, other_side: Array, unit: Array
) -> dict[str, Predictors]:
    """The rows' distances from their unit's mean, and those means, each given the other."""
    values = estimator.standardised(behaviours)
    means = np.where(np.isnan(values), np.nan, unit_means(values, unit)[unit])
    within, between = (
        Predictors.from_sides(estimator.model, part, part[:, other_side]) for part in (values - means, means)
    )
    return {"within": within.given(between), "between": between.given(within)}


def _course(estimator: Estimator, by_interval: Array, other_side: Array) -> tuple[Tests | None, Stretches | None]:
    """Each behaviour's effect in each interval, where there are at least two. A few behaviours are done at a time."""
    n_rows, n_behaviours, n_intervals = by_interval.shape
    if n_intervals < 2:
        return None, None
    whitened = np.empty(by_interval.shape, np.float32)
    batches = []
    for batch in np.array_split(np.arange(n_behaviours), min(n_behaviours, 1 + by_interval.size // CELLS_AT_ONCE)):
        sides = (by_interval[:, positions].reshape(n_rows, -1) for positions in (batch, other_side[batch]))
        predictors = estimator.predictors(*sides)
        whitened[:, batch] = predictors.whitened.reshape(n_rows, -1, n_intervals)
        batches.append(astuple(estimator.tests(predictors)))
    fields = (np.concatenate(parts).reshape(n_behaviours, n_intervals) for parts in zip(*batches, strict=True))
    return Tests(*fields), Stretches(whitened)


def _timing(estimator: Estimator, stretches: Stretches, behaviour: int, sides: Array, overall: Array) -> Timing | None:
    """`sides` is row x (the behaviour, its other side) x interval, and `overall` the whitened behaviour."""
    difference = stretches.difference(behaviour, overall, estimator.model)
    if difference is None:
        return None
    inside = stretches.includes[difference.stretch] > 0
    means = np.stack([mean_present(sides[:, :, intervals], axis=2) for intervals in (inside, ~inside)], axis=2)
    tests = estimator.tests(estimator.predictors(means[:, 0], means[:, 1]))
    first, last = stretches.bounds[difference.stretch].tolist()
    effect, rest_effect = tests.effect.tolist()
    return Timing(behaviour, difference.p_value, first, last, effect, tests.low[0], tests.high[0], rest_effect)
