"""Analyses on request. Each repeats the pipeline of a model, search included, with one thing changed."""

from dataclasses import dataclass, replace

from convolens.core.errors import InputError, Problems
from convolens.core.evaluation.ablations import ablations_of, fit_ablations
from convolens.core.evaluation.cv_result import CVEstimates
from convolens.core.evaluation.models import PlannedModel
from convolens.core.evaluation.plan import Plan, plan_models
from convolens.core.evaluation.sensitivity import Alternative, alternatives, with_other_seeds
from convolens.core.evaluation.spec import ALL_FEATURES
from convolens.core.features.dataset import FeatureDataset
from convolens.core.inference.group_comparison import compare_groups
from convolens.core.results.rows.decisions import prediction_tables
from convolens.core.results.tables import Run
from convolens.core.study.settings import Settings
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps.extract import extract
from convolens.pipelines.steps.plan import RunPlan
from convolens.pipelines.steps.read import StudyData, read_study


@dataclass(frozen=True)
class Analyses:
    """Adds the analyses that the settings ask for to the `run`."""

    data: StudyData
    dataset: FeatureDataset
    workers: Workers
    run: Run

    @property
    def settings(self) -> Settings:
        return self.data.study.settings

    def add_requested(self, plan: RunPlan) -> None:
        requested = self.settings.analyses.run
        if plan.examined and "seeds" in requested:
            self._seeds(plan.examined)
        if plan.examined and "minutes" in requested:
            self._minutes(plan.examined)
        if plan.examined and "sensitivity" in requested:
            self._sensitivity(plan.examined)
        if "groups" in requested:
            self._groups(plan.decisions)

    def _note(self, group: str | None, message: str) -> None:
        self.workers.say(f"Note ({group or 'analyses'}): {message}")
        self.run.add_notes("analyses", [(group, message)])

    def _add(self, result: CVEstimates) -> None:
        self.run.add_model(prediction_tables(result, self.data.study.rows, self.settings))
        result.data.features.release()

    def _seeds(self, models: list[PlannedModel]) -> None:
        for result in with_other_seeds(models, self.settings, self.workers):
            self._add(result)

    def _minutes(self, models: list[PlannedModel]) -> None:
        for model in models:
            if not ablations_of(model):
                self._note(model.spec.group, "The minutes were not compared, since there are fewer than two intervals.")
            for result in fit_ablations(model, self.settings, self.workers):
                self._add(result)

    def _sensitivity(self, models: list[PlannedModel]) -> None:
        if self.settings.features:
            self._note(None, "The interval length was not varied, since a features table has fixed intervals.")
        intervals = 0 if self.settings.features else self.data.count
        for alternative in alternatives(self.settings, bool(self.data.tracker), intervals, self.data.layout.whole):
            try:
                replanned = {model.spec: model for model in self._plan_under(alternative).models}
            except InputError as error:
                self._note(None, f"The variant '{alternative.label}' could not be run. {error}")
                continue
            for spec in (model.spec for model in models):
                if spec in replanned:
                    self._add(alternative.fit(replanned[spec], self.workers))
                else:
                    problem = f"leaves too few decisions for the model ({spec.title})"
                    self._note(None, f"The variant '{alternative.label}' {problem}.")

    def _plan_under(self, alternative: Alternative) -> Plan:
        study = replace(self.data.study, settings=alternative.settings)
        dataset = self.dataset
        if alternative.changes_features:
            dataset = extract(read_study(study, self.workers, Problems()), self.workers)
        return plan_models(study.rows, dataset.features, dataset.control(), alternative.settings)

    def _groups(self, plan: Plan) -> None:
        """Over all groups and behaviours, however the run is narrowed."""
        groups = {
            str(model.spec.group): model.data
            for model in plan.models
            if model.is_main and model.spec.feature_set == ALL_FEATURES
        }
        if len(groups) < 2:
            self._note(None, "Groups were not compared, since fewer than two have a model.")
            return
        self.run.add({"group_differences": compare_groups(groups, self.dataset.features, self.settings, self.workers)})
