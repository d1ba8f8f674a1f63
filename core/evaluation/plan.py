"""Which models of an outcome a study supports, on which rows, and what has to be left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from convolens.core import limits
from convolens.core.errors import InputError, listing
from convolens.core.evaluation import plan_notes
from convolens.core.evaluation.models import ModelData, PlannedModel
from convolens.core.evaluation.outcome_tables import OutcomeTables, at_level
from convolens.core.evaluation.plan_record import Plan
from convolens.core.evaluation.spec import ALL_FEATURES, COVARIATES_CONTROL, DURATION_CONTROL, ModelSpec, Role
from convolens.core.features.dataset import FeatureDataset, Gaps
from convolens.core.features.table import FeatureTable
from convolens.core.learners.learner import Learner
from convolens.core.learners.registry import covariates_learner, learner_for, reference_learner, selected_learners
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import DECISION, Outcome
from convolens.core.study.settings import Settings
from convolens.core.study.study import Study

EVERY_GROUP = "all"


def require_feasible_folds(rows: pd.DataFrame, settings: Settings, outcome: Outcome = DECISION) -> None:
    """Refuse a group whose folds would not fit into memory."""
    if outcome.level == "conversation":  # It has few folds.
        return
    for group, observed in rows[outcome.observed(rows)].groupby("group"):
        people = observed["participant"].nunique()
        if people * len(observed) > limits.FOLD_ROWS:
            raise InputError(
                f"Group '{group}' has {outcome.counted(len(observed))} by {people:,} people. "
                f"The product of the two is over the limit of {limits.FOLD_ROWS:,}; split the study."
            )
        inner_folds = people if settings.search.inner_folds == "all" else min(settings.search.inner_folds, people)
        if people * inner_folds * len(observed) > limits.INNER_ROWS:
            raise InputError(
                f"Group '{group}' has too many people ({people:,}) for so many inner folds: outer folds times inner "
                f"folds times rows are over the limit of {limits.INNER_ROWS:,}. "
                "Sample fewer with 'inner_folds' under [search] in study.toml."
            )


def plan_outcomes(
    study: Study, dataset: FeatureDataset, outcomes: Sequence[Outcome], gaps: Gaps = "unrecorded"
) -> Plan:
    """The models of each of these outcomes. They share the features. `FeatureDataset.control` explains the rest."""
    plan = Plan()
    control = dataset.control("all" if study.settings.statistics.as_published else gaps)
    for outcome in outcomes:
        plan += plan_models(
            study.rows, dataset.features, control, study.settings, outcome, study.covariates, study.unused_columns
        )
    return plan


def plan_models(
    rows: pd.DataFrame,
    features: FeatureTable,
    control: FeatureTable,
    settings: Settings,
    outcome: Outcome = DECISION,
    covariates: pd.DataFrame | None = None,
    unused: pd.DataFrame | None = None,
) -> Plan:
    """The models of each group, feature set and learner, with each group's controls.

    Parameters
    ----------
    rows : DataFrame
        The recordings table.
    features, control : FeatureTable
        With the same rows: the behaviour, and what was recorded apart from behaviour.
    settings : Settings
    outcome : Outcome
    covariates, unused : DataFrame, optional
        With the same rows: the columns that the study names as covariates, and those that it does not use.
    """
    tables = OutcomeTables.for_outcome(outcome, rows, control, covariates, unused, settings)
    planner = _Planner(Plan(), tables, at_level(features, rows, outcome), settings)
    candidates = rows
    if outcome.level == "conversation":
        candidates = rows.drop_duplicates("conversation").assign(group=EVERY_GROUP)
    for group, members in candidates.groupby("group"):
        planner.add_group(outcome, str(group), members)
    return planner.plan


@dataclass(frozen=True)
class _Planner:
    """Adds one outcome's models to the `plan`. Its tables are at that outcome's level."""

    plan: Plan
    tables: OutcomeTables
    features: FeatureTable
    settings: Settings

    @cached_property
    def feature_sets(self) -> dict[str, FeatureTable]:
        names = [ALL_FEATURES]
        if self.settings.decisions.each_modality and len(self.features.modalities) > 1:
            names += self.features.modalities
        return {name: self.features.feature_set(name) for name in names}

    def add_group(self, outcome: Outcome, group: str, members: pd.DataFrame) -> None:
        usable = plan_notes.usable_rows(self.plan, outcome, group, members, self.tables.covariates)
        if usable.empty:
            self.plan.note(outcome, group, f"Not modelled, since no {outcome.noun} is left.")
            return
        complete = None
        for name, table in self.feature_sets.items():
            used = usable
            if self.settings.decisions.missing == "complete_cases":
                used = plan_notes.complete_cases(self.plan, outcome, group, usable, name, table)
            if complete and len(used) == len(usable):
                data: ModelData | None = complete.with_table(table)
            else:
                data = self._data(outcome, group, used, name)
            if data is None:
                continue
            if len(used) == len(usable):
                complete = data
            if name == ALL_FEATURES:
                self.plan.data[outcome.name, group] = data
            self.plan.models.extend(self._models(group, name, data))

    def _data(self, outcome: Outcome, group: str, used: pd.DataFrame, feature_set: str) -> ModelData | None:
        """None, with a note, if these rows allow no model."""
        as_published = self.settings.statistics.as_published
        outcome = outcome.among(used)
        used = plan_notes.without_rare_classes(self.plan, outcome, group, used)
        hubs = self.tables.hubs(used)
        labels = outcome.labels(used)
        problem = outcome.too_small(labels, self._people(outcome, used, hubs))
        if not problem:
            hold_out = self.settings.decisions.hold_out if as_published else "counterparts"
            features = self.tables.model_features(self.feature_sets[feature_set], used, hubs, hold_out)
            data = ModelData.with_folds(outcome, features, labels, as_published, self.settings.seed)
            problem = plan_notes.why_not_testable(group, data)
        if problem:
            self.plan.note(outcome, group, problem)
            self.plan.leave_out(used, outcome, f"the group is too small to model the '{feature_set}' set")
            return None
        data = replace(data, hubs=hubs)
        if feature_set != ALL_FEATURES:
            return data.with_covariates_checked(self.settings.seed)
        data = self.tables.checked(data)
        plan_notes.note_design(self.plan, group, data, hubs, self.settings)
        plan_notes.note_oddities(self.plan, group, used, data)
        return data

    def _people(self, outcome: Outcome, used: pd.DataFrame, hubs: Hubs) -> int:
        """All who took part but the hubs. In the paper, those who decided."""
        if outcome.level == "person" and self.settings.statistics.as_published:
            return used["participant"].nunique()
        rows = self.tables.rows
        present = rows["participant"][rows["conversation"].isin(used["conversation"])]
        return present[~present.isin(hubs.people)].nunique()

    def _models(self, group: str, feature_set: str, data: ModelData) -> Iterator[PlannedModel]:
        outcome = data.outcome

        def planned(learner: Learner, seen: ModelData, role: Role, **parameters: str) -> Iterator[PlannedModel]:
            if suited := learner_for(outcome, learner):
                spec = ModelSpec(outcome.name, group, feature_set, suited.name, role, parameters)
                yield PlannedModel(spec, suited, seen, is_reference=learner is reference_learner())

        learners = selected_learners(self.settings)
        for learner in learners:
            yield from planned(learner, data, Role.MAIN)
        if unsuited := [learner.name for learner in learners if not learner_for(outcome, learner)]:
            self.plan.note(outcome, None, f"Not fitted, having no model for this kind of outcome: {listing(unsuited)}.")
        if self.settings.removal.enabled and reference_learner() in learners:
            yield from planned(reference_learner(), data, Role.NO_REMOVAL)
        if feature_set != ALL_FEATURES:
            return
        recorded = data.seeing_only(self.tables.control)
        yield from planned(reference_learner(), recorded, Role.CONTROL, control=DURATION_CONTROL)
        if self.tables.covariates.varying(data.graph.rows):
            alone = data.seeing_only(self._with_control(self.tables.covariates.as_table(), data))
            yield from planned(covariates_learner(), alone, Role.CONTROL, control=COVARIATES_CONTROL)

    def _with_control(self, table: FeatureTable, data: ModelData) -> FeatureTable:
        """The named covariates, and the default ones that the model allows for."""
        is_duration = self.tables.control.columns["name"] == "duration"
        allowed_for = np.where(
            is_duration, "duration" in data.covariates.names, "missing data" in data.covariates.names
        )
        defaults = self.tables.control.select(allowed_for)
        columns = pd.concat([table.columns, defaults.columns], ignore_index=True)
        return FeatureTable(columns, np.hstack([table.values, defaults.values]))
