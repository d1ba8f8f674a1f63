"""The tests of single behaviours on a simulated study, without the files that a run reads and writes."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from convolens.core.evaluation.plan import plan_models
from convolens.core.execution import InProcess
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.partners import partner_means
from convolens.core.features.table import FeatureTable, combine, interval_columns
from convolens.core.inference.effects.findings import Findings, find
from convolens.core.inference.effects.plan import EffectsPlan, plan_subjects
from convolens.core.simulation.designs import SimulatedStudy
from convolens.core.study.outcomes import ClassesOutcome, NumberOutcome, YesNoOutcome
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Hypothesis, Settings
from convolens.core.study.settings_file import load_settings

OUTCOMES = {"yes_no": YesNoOutcome, "number": NumberOutcome, "classes": ClassesOutcome}
MODALITY = "custom"


@cache
def settings() -> Settings:
    return load_settings(None, ["preset=quick"])


def feature_table(study: SimulatedStudy, rows: pd.DataFrame) -> FeatureTable:
    """Each behaviour on the sides `self` and `partner`."""
    intervals = study.features["interval_index"].max() + 1
    cells = rows[IDS].merge(pd.DataFrame({"interval_index": range(intervals)}), how="cross")
    values = cells.merge(study.features, how="left").drop(columns=cells.columns)
    own = values.to_numpy(float).reshape(len(rows), -1)
    sides = {"self": own, "partner": partner_means(own, rows["conversation"])}
    tables = [
        FeatureTable(interval_columns([(MODALITY, side, name) for name in values.columns], intervals), side_values)
        for side, side_values in sides.items()
    ]
    return combine(tables)


def planned(study: SimulatedStudy, hypotheses: Sequence[Hypothesis] = ()) -> EffectsPlan:
    rows = study.recordings.reset_index(drop=True).reindex(columns=study.recordings.columns.union(["cluster"]))
    declared = study.outcomes["result"]
    outcome = OUTCOMES[declared["kind"]]("result", level=declared["level"])
    if isinstance(outcome, ClassesOutcome):
        outcome = ClassesOutcome("result", level=outcome.level, class_names=tuple(rows["result"].dropna().unique()))
    rows[outcome.column] = rows["result"]
    features = feature_table(study, rows)
    durations = rows["end"].to_numpy(float) if "end" in rows else np.full(len(rows), 600.0)
    no_coverage = features.select(np.zeros(len(features.columns), bool))
    control = FeatureDataset(features, no_coverage, durations).control("empty intervals")
    plan = plan_models(rows, features, control, settings(), outcome, rows[study.covariates])
    return plan_subjects(plan.data, hypotheses)


def findings_of(study: SimulatedStudy, hypotheses: Sequence[Hypothesis] = ()) -> list[Findings]:
    """One for each group that can be tested."""
    return find(planned(study, hypotheses), {}, settings(), InProcess())
