"""Which behaviours are findings: the adjustments over an outcome's groups and over the named hypotheses."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation.verdict import ALPHA, holm
from convolens.core.execution import Executor
from convolens.core.inference.effects.analysis import GroupEffects, group_effects
from convolens.core.inference.effects.plan import EffectsPlan, Subject
from convolens.core.inference.effects.power import detectable_effect
from convolens.core.inference.effects.predictors import other_side_positions
from convolens.core.inference.effects.sample import BEHAVIOUR_KEY, Behaviours
from convolens.core.inference.effects.together import finding_sets
from convolens.core.study.settings import Settings

WORKING_COLUMNS = ["cautious_p", "leads_set"]
STRETCH_COLUMNS = {
    "first": "stretch_first",
    "last": "stretch_last",
    "effect": "stretch_effect",
    "low": "stretch_low",
    "high": "stretch_high",
    "rest_effect": "rest_effect",
}


@dataclass(frozen=True)
class Findings:
    """One outcome in one group.

    Attributes
    ----------
    overall
        A row per behaviour, with the columns of the results' table `effects`.
    correlations
        Between the findings of each set.
    detectable
        The smallest effect that a typical behaviour needed to be found with 80% power.
    """

    subject: Subject
    effects: GroupEffects
    overall: pd.DataFrame
    correlations: pd.DataFrame
    detectable: float | None


def find(
    plan: EffectsPlan, signals: Mapping[tuple[str, str], str], settings: Settings, executor: Executor
) -> list[Findings]:
    """Test every behaviour for each of the plan's subjects.

    Parameters
    ----------
    plan
    signals
        For each (modality, name), the signal that it is a statistic of.
    settings, executor
    """
    subjects = plan.subjects
    if not subjects:
        return []
    behaviours = [Behaviours.from_model_data(subject.data) for subject in subjects]
    shared = (settings.statistics.effect_permutations, settings.seed)
    tasks = [
        (subject.sample, values, other_side_positions(subject.behaviours), subject.is_named, *shared)
        for subject, values in zip(subjects, behaviours, strict=True)
    ]
    results = executor.map("Testing each behaviour", group_effects, (), tasks)
    numbers = range(len(subjects))
    overall = _adjusted(pd.concat(map(_overall_rows, subjects, results), keys=numbers))
    sets = [finding_sets(overall.loc[number], behaviours[number].whole, signals) for number in numbers]
    overall["finding_set"] = pd.concat([each.number for each in sets], keys=numbers)
    overall["leads_set"] = pd.concat([each.is_lead for each in sets], keys=numbers)
    overall = _with_timing(overall, results).drop(columns=WORKING_COLUMNS)
    return [
        Findings(subject, effects, overall.loc[number], sets[number].correlations, _detectable(subject, effects))
        for number, (subject, effects) in enumerate(zip(subjects, results, strict=True))
    ]


def _overall_rows(subject: Subject, effects: GroupEffects) -> pd.DataFrame:
    """With the p-value over all of the outcome's behaviours and groups: the overall one if it passes, or the best."""
    by_way = (pd.DataFrame(effects.family_p) * subject.groups).fillna(1).clip(upper=1)
    passes_overall = by_way["overall"] <= ALPHA
    return subject.behaviours[BEHAVIOUR_KEY].assign(
        outcome=subject.outcome.name,
        hypothesis=subject.is_named,
        p_adjusted=by_way["overall"].where(passes_overall, by_way.min(axis=1)),
        found_by=by_way.idxmin(axis=1).mask(passes_overall, "overall"),
        cautious_p=effects.cautious_p,
        **asdict(effects.levels["overall"]),
    )


def _adjusted(rows: pd.DataFrame) -> pd.DataFrame:
    """The hypotheses are a family of their own. One that fails there can still be found as any behaviour can."""
    from scipy import stats

    p_values = rows["cautious_p"]
    named = p_values[rows["hypothesis"]].fillna(1)
    holm_p = pd.Series(holm(named.tolist()), named.index, float).reindex(rows.index)
    as_hypothesis = rows["hypothesis"] & ((holm_p <= ALPHA) | (rows["p_adjusted"] > ALPHA))
    p_adjusted = rows["p_adjusted"].mask(as_hypothesis, holm_p).where(p_values.notna())
    return rows.assign(
        p_adjusted=p_adjusted,
        q_value=p_values.dropna().groupby(rows["outcome"]).transform(stats.false_discovery_control),
        finding=p_adjusted <= ALPHA,
        found_by=rows["found_by"].mask(as_hypothesis, "hypothesis").where(p_adjusted <= ALPHA),
    )


def _with_timing(rows: pd.DataFrame, results: Sequence[GroupEffects]) -> pd.DataFrame:
    """An outcome's hypotheses, and the lead of each set of findings, are a family for their timing.

    Any other finding can pass only once its set's lead has. A stretch is named only where the test is passed.
    """
    timings = {
        (number, timing.behaviour): asdict(timing) for number, each in enumerate(results) for timing in each.timings
    }
    columns = ["p_value", *STRETCH_COLUMNS]
    timing = pd.DataFrame([timings.get(key, {}) for key in rows.index], rows.index, columns, dtype=float)

    def adjusted_among(family: pd.Series) -> pd.Series:
        p_values = timing["p_value"][family].dropna()
        return p_values.groupby(rows["outcome"]).transform(lambda values: holm(values.tolist())).reindex(rows.index)

    is_first = rows["leads_set"] | rows["hypothesis"]
    first_p = adjusted_among(is_first)
    of_set = [rows.index.get_level_values(0), rows["finding_set"]]
    lead_p = first_p.where(rows["leads_set"]).groupby(of_set).transform("max").fillna(1)
    later_p = adjusted_among(rows["finding"] | rows["hypothesis"]).clip(lower=lead_p)
    rows = rows.assign(timing_p=first_p.where(is_first, later_p))
    return rows.join(timing[list(STRETCH_COLUMNS)].rename(columns=STRETCH_COLUMNS)[rows["timing_p"] <= ALPHA])


def _detectable(subject: Subject, effects: GroupEffects) -> float | None:
    if effects.precision is None:
        return None
    smallest_p: Array = effects.by_chance.smallest_p
    alpha = float(np.quantile(smallest_p, ALPHA * effects.overall_share / subject.groups))
    return detectable_effect(effects.precision, subject.sample.scale, alpha)
