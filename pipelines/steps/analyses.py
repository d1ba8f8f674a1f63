"""Analyses on request. Each repeats the pipeline of a model, search included, with one thing changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pandas as pd

from convolens.core.errors import InputError, Problems
from convolens.core.evaluation.ablations import ablations_of, fit_ablations
from convolens.core.evaluation.cv_result import CVEstimates
from convolens.core.evaluation.headlines import Headlines
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.plan import plan_outcomes
from convolens.core.evaluation.plan_record import Plan
from convolens.core.evaluation.sensitivity import Alternative, alternatives, other_seeds, with_seed
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.explanation.model_results import ModelResults
from convolens.core.features.dataset import FeatureDataset
from convolens.core.inference.effects.groups import compare_groups
from convolens.core.inference.effects.plan import Subject, plan_effects
from convolens.core.study.notes import Note
from convolens.core.study.settings import Settings
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.extract import extract
from convolens.pipelines.steps.plan import RunPlan
from convolens.pipelines.steps.read import StudyData, read_study


@dataclass(frozen=True)
class Analyses:
    """The analyses that the settings ask for. `notes` fills as they are done."""

    plan: RunPlan
    data: StudyData
    dataset: FeatureDataset
    headlines: Headlines
    workers: Workers
    notes: list[Note] = field(default_factory=list)

    @property
    def settings(self) -> Settings:
        return self.data.study.settings

    def models(self) -> Iterator[ModelResults]:
        """One at a time, since each can have a feature table of its own."""
        analyses = {"seeds": self._seeds, "minutes": self._minutes, "sensitivity": self._sensitivity}
        for name, analysis in analyses.items():
            if self.plan.examined and name in self.settings.analyses.run:
                yield from analysis(self.plan.examined)

    def group_differences(self) -> pd.DataFrame:
        """For each outcome of the run, over all groups and behaviours, however else the run is narrowed."""
        if "groups" not in self.settings.analyses.run:
            return pd.DataFrame()
        by_outcome: dict[str, list[Subject]] = {outcome.name: [] for outcome in self.plan.reported_outcomes}
        for subject in plan_effects(self.data.study, self.dataset, self.plan.reported_outcomes).subjects:
            by_outcome[subject.outcome.name].append(subject)
        comparable = [groups for groups in by_outcome.values() if len(groups) > 1]
        if by_outcome and not comparable:
            self._note("Groups were not compared, since fewer than two have a model.")
        tables = [compare_groups(groups, self.settings, self.workers) for groups in comparable]
        return pd.concat(tables) if tables else pd.DataFrame()

    def _note(self, message: str, about: ModelSpec | None = None) -> None:
        note = Note("analyses", message, *about.subject) if about else Note("analyses", message)
        self.workers.say(note.line)
        self.notes.append(note)

    def _results(self, fitted: CVEstimates, settings: Settings) -> ModelResults:
        results = ModelResults(fitted.model, tested=self.headlines.of(fitted.model, settings=settings), fitted=fitted)
        fitted.data.features.release()
        return results

    def _seeds(self, models: list[PlannedModel]) -> Iterator[ModelResults]:
        for settings in other_seeds(self.settings):
            for model in models:
                yield self._results(with_seed(model, settings, self.workers), settings)

    def _minutes(self, models: list[PlannedModel]) -> Iterator[ModelResults]:
        for model in models:
            if not ablations_of(model):
                self._note("The minutes were not compared, since there are fewer than two intervals.", model.spec)
            for fitted in fit_ablations(model, self.settings, self.workers):
                yield self._results(fitted, self.settings)

    def _sensitivity(self, models: list[PlannedModel]) -> Iterator[ModelResults]:
        if self.settings.features:
            self._note("The interval length was not varied, since a features table has fixed intervals.")
        intervals = 0 if self.settings.features else self.data.count
        for alternative in alternatives(self.settings, bool(self.data.tracker), intervals, self.data.layout.whole):
            try:
                replanned = {model.spec: model for model in self._plan_under(alternative).models}
            except InputError as error:
                self._note(f"The variant '{alternative.label}' could not be run. {error}")
                continue
            for spec in (model.spec for model in models):
                if spec in replanned:
                    yield self._results(alternative.fit(replanned[spec], self.workers), alternative.settings)
                else:
                    problem = f"leaves too few rows for the model ({spec.title})"
                    self._note(f"The variant '{alternative.label}' {problem}.")

    def _plan_under(self, alternative: Alternative) -> Plan:
        study = replace(self.data.study, settings=alternative.settings)
        dataset = self.dataset
        if alternative.changes_features:
            dataset = extract(read_study(study, self.workers, Problems()), self.workers)
        modelled = {model.spec.outcome for model in self.plan.examined}
        return plan_outcomes(study, dataset, [outcome for outcome in study.outcomes if outcome.name in modelled])
