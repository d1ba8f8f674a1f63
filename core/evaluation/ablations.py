"""A model with some minutes of its features taken away, or put in another order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.cv_result import CVEstimates
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.spec import Role
from convolens.core.execution import Executor, InProcess
from convolens.core.features.intervals import WHOLE
from convolens.core.features.table import FeatureTable
from convolens.core.learners.data import behaviour_numbers
from convolens.core.learners.fold_result import Estimates
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class Ablation:
    """`kind` is `only`, `without` or `until` an interval, or `shuffled`."""

    kind: str
    interval: int | None = None

    def table(self, table: FeatureTable, seed: int) -> FeatureTable:
        """A feature of the whole conversation has seen every minute, so no ablation keeps it."""
        table = table.by_interval()
        if self.interval is None:
            return _shuffled(table, seed)
        index = table.columns["interval_index"]
        keep = {"only": index == self.interval, "without": index != self.interval, "until": index <= self.interval}
        return table.select(keep[self.kind])

    def apply(self, model: PlannedModel, seed: int) -> PlannedModel:
        if self.interval is None:
            spec = model.spec.in_role(Role.ABLATION, kind=self.kind)
        else:
            spec = model.spec.in_role(Role.ABLATION, kind=self.kind, interval=self.interval)
        return replace(model, spec=spec, data=model.data.with_table(self.table(model.data.features.table, seed)))


def ablations_of(model: PlannedModel) -> list[Ablation]:
    """None where there are fewer than two intervals."""
    intervals = sorted(set(model.data.columns["interval_index"].tolist()) - {WHOLE})
    if len(intervals) < 2:
        return []
    by_interval = [Ablation(kind, interval) for kind in ("only", "without", "until") for interval in intervals]
    return [*by_interval, Ablation("shuffled")]


def fit_ablations(model: PlannedModel, settings: Settings, executor: Executor) -> Iterator[CVEstimates]:
    """The model's whole pipeline, search included, under each ablation."""
    ablations = ablations_of(model)
    tasks = [(ablation,) for ablation in ablations]
    results = executor.map(f"Minutes ({model.spec.title})", ablated_pipeline, (model, settings), tasks)
    for ablation, estimates in zip(ablations, results, strict=True):
        yield CVEstimates(ablation.apply(model, settings.seed), estimates)


def ablated_pipeline(model: PlannedModel, settings: Settings, ablation: Ablation) -> Estimates:
    held_out = CrossValidator(settings, InProcess()).refit(ablation.apply(model, settings.seed)).held_out
    return Estimates(held_out.estimate, held_out.base_rate, held_out.score)


def _shuffled(table: FeatureTable, seed: int) -> FeatureTable:
    """Each row's intervals in a random order of its own, the same for all of its behaviours."""
    interval = table.columns["interval_index"].to_numpy()
    values = table.values.copy()
    sort_keys = np.random.default_rng(seed).random((len(values), interval.max() + 1))
    for features in table.columns.groupby(behaviour_numbers(table.columns)).indices.values():
        order = sort_keys[:, interval[features]].argsort(axis=1)
        values[:, features] = np.take_along_axis(values[:, features], order, axis=1)
    return FeatureTable(table.columns, values)
