"""The tests of all behaviours for one outcome in one group."""

from dataclasses import astuple, dataclass

import numpy as np

from convolens.core.arrays import Array, divide, mean_present
from convolens.core.evaluation.verdict import ALPHA
from convolens.core.inference.effects.constants import STRETCH_SHARE
from convolens.core.inference.effects.counterparts import Counterparts
from convolens.core.inference.effects.mixed_model import MixedModel, Slopes
from convolens.core.inference.effects.permutation import LargestByChance, permute
from convolens.core.inference.effects.power import Precision
from convolens.core.inference.effects.sample import Behaviours, OutcomeSample, unit_means
from convolens.core.inference.effects.scales import CorrelationRatio, EffectScale, Estimates
from convolens.core.inference.effects.standardising import testable_z_scores
from convolens.core.inference.effects.timing import Stretches
from convolens.core.study.covariate_basis import residuals

CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Tests:
    """A value for each behaviour, or for each behaviour x interval. It is NaN where nothing could be tested."""

    effect: Array
    low: Array
    high: Array
    p_value: Array
    n: Array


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
    has_echo
        Whether a behaviour's other side lends it some of its overall slope.
    cautious_p
        The overall p-values without that, and no lower than the permutations allow.
    family_p, overall_family_p
        Adjusted for all behaviours and stretches: of a behaviour's best test, and of its overall one.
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
    has_echo: Array
    cautious_p: Array
    family_p: Array
    overall_family_p: Array
    timings: list[Timing]
    variance_shares: dict[str, float]
    precision: Precision | None
    by_chance: LargestByChance
    overall_share: float


@dataclass(frozen=True)
class _Estimator:
    model: MixedModel
    scale: EffectScale

    def slopes(self, values: Array, whitened: Array) -> Slopes:
        return self.model.slopes(whitened, ~np.isnan(values))

    def tests(self, values: Array, whitened: Array) -> Tests:
        """Of standardised behaviours, as row x behaviour."""
        slopes = self.slopes(values, whitened)
        estimates = self.scale.estimates(self.scale.sizes(self.model, slopes, values, whitened), slopes)
        return Tests(estimates.effect, estimates.low, estimates.high, slopes.p_value, (~np.isnan(values)).sum(axis=0))


def group_effects(
    sample: OutcomeSample, behaviours: Behaviours, other_side: Array, is_named: Array, permutations: int, seed: int
) -> GroupEffects:
    """Test every behaviour. This is a task.

    Parameters
    ----------
    sample, behaviours
    other_side
        From `counterpart_positions`.
    is_named
        Whether each behaviour is a hypothesis.
    permutations, seed
    """
    model = sample.fit()
    estimator = _Estimator(model, sample.scale)
    values = testable_z_scores(behaviours.whole)
    whitened = model.whitened_with_gaps(values)
    levels = {"overall": estimator.tests(values, whitened)}
    if sample.recurring:
        levels |= _within_and_between(estimator, values, sample.recurring.unit)

    slopes = estimator.slopes(values, whitened)
    counterparts = Counterparts.from_behaviours(
        other_side, residuals(np.nan_to_num(values), sample.covariates), whitened
    )
    p_without_echo = counterparts.p_without_echo(slopes, slopes.at(other_side))

    course, stretches = _course(estimator, behaviours.by_interval)
    permuted = permute(model, whitened, p_without_echo, stretches, permutations, seed)
    overall_share = 1 - STRETCH_SHARE if stretches else 1.0
    overall_family_p = permuted.overall.family_p(p_without_echo) / overall_share
    family_p = overall_family_p
    timings = []
    if stretches and permuted.in_stretches:
        stretch_p = permuted.in_stretches.family_p(_best_stretch_p(model, stretches, counterparts))
        family_p = np.where(stretch_p / STRETCH_SHARE < family_p, stretch_p / STRETCH_SHARE, family_p)
        candidates = np.flatnonzero((family_p <= ALPHA) | (is_named & ~np.isnan(family_p)))
        timings = _timings(estimator, stretches, candidates, behaviours.by_interval, whitened)

    shares = model.components.ratios / (1 + model.components.ratios.sum())
    return GroupEffects(
        levels=levels,
        course=course,
        class_means=sample.scale.class_means(model, slopes) if isinstance(sample.scale, CorrelationRatio) else None,
        has_echo=(slopes.p_value <= ALPHA) & (p_without_echo > slopes.p_value * (1 + 1e-6)),
        cautious_p=np.maximum(p_without_echo, permuted.own_p),
        family_p=family_p,
        overall_family_p=overall_family_p,
        timings=timings,
        variance_shares=dict(zip(sample.effects.designs, shares.tolist(), strict=True)),
        precision=Precision.of_behaviours(model, sample.scale, whitened) if whitened.any() else None,
        by_chance=permuted.overall,
        overall_share=overall_share,
    )


def _within_and_between(estimator: _Estimator, values: Array, unit: Array) -> dict[str, Tests]:
    """The slopes on each unit's mean and on the rows' distances from it, each given the other."""
    between = np.where(np.isnan(values), np.nan, unit_means(values, unit)[unit])
    parts = {"within": values - between, "between": between}
    whitened = {level: estimator.model.whitened_with_gaps(part) for level, part in parts.items()}
    tests = {}
    for level, other in (("within", "between"), ("between", "within")):
        overlap = divide((whitened[level] * whitened[other]).sum(axis=0), (whitened[other] ** 2).sum(axis=0), 0)
        tests[level] = estimator.tests(
            parts[level] - overlap * parts[other], whitened[level] - overlap * whitened[other]
        )
    return tests


def _course(estimator: _Estimator, by_interval: Array) -> tuple[Tests | None, Stretches | None]:
    """Each behaviour's effect in each interval, where there are at least two. A few behaviours are done at a time."""
    n_rows, n_behaviours, n_intervals = by_interval.shape
    if n_intervals < 2:
        return None, None
    whitened = np.empty(by_interval.shape, np.float32)
    batch_size = max(1, CELLS_AT_ONCE // (n_rows * n_intervals))
    batches = []
    for first in range(0, n_behaviours, batch_size):
        batch = slice(first, first + batch_size)
        values = testable_z_scores(by_interval[:, batch].reshape(n_rows, -1))
        columns = estimator.model.whitened_with_gaps(values)
        whitened[:, batch] = columns.reshape(n_rows, -1, n_intervals)
        batches.append(astuple(estimator.tests(values, columns)))
    fields = (np.concatenate(parts).reshape(n_behaviours, n_intervals) for parts in zip(*batches, strict=True))
    return Tests(*fields), Stretches(whitened)


def _best_stretch_p(model: MixedModel, stretches: Stretches, counterparts: Counterparts) -> Array:
    """For each behaviour, the unadjusted p-value of the stretch that goes with the outcome most."""
    real_outcome = model.residuals[:, :, None].astype(np.float32)
    best = stretches.squared_correlations(real_outcome)[:, :, 0].argmax(axis=1)
    own = model.slopes(stretches.columns(np.arange(len(best)), best))
    other = model.slopes(stretches.columns(counterparts.position, best))
    return counterparts.p_without_echo(own, other)


def _timings(
    estimator: _Estimator, stretches: Stretches, candidates: Array, by_interval: Array, whitened: Array
) -> list[Timing]:
    timings = []
    for behaviour in candidates.tolist():
        difference = stretches.difference(behaviour, whitened[:, behaviour], estimator.model)
        if difference is None:
            continue
        inside = stretches.includes[difference.stretch] > 0
        means = [mean_present(by_interval[:, behaviour, intervals], axis=1) for intervals in (inside, ~inside)]
        values = testable_z_scores(np.column_stack(means))
        tests = estimator.tests(values, estimator.model.whitened_with_gaps(values))
        first, last = stretches.bounds[difference.stretch].tolist()
        effect, rest_effect = tests.effect.tolist()
        timings.append(
            Timing(behaviour, difference.p_value, first, last, effect, tests.low[0], tests.high[0], rest_effect)
        )
    return timings
