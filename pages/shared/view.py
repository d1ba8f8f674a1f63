"""The run and the model that the sidebar selects, and their rows in the results file."""

import re
from dataclasses import dataclass

import pandas as pd

from convolens.core.evaluation.spec import Role
from convolens.core.figures.timeline import Timeline
from convolens.core.figures.verdict_wording import has_predictions, is_as_published
from convolens.core.figures.wording import no_test_of_timing
from convolens.core.results.effect_queries import OutcomeEffects, run_effects
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared.output import stop
from convolens.pages.shared.source import Source

ONLY_VERDICTS = "This run has only the verdicts. Run all steps to get predictions and importances."
ONLY_EFFECTS = "This run has only the findings, on the Findings page. Run all steps to get prediction models."


@dataclass(frozen=True)
class View:
    """What a page shows. The frames that it returns are cached, so they must not be changed in place."""

    source: Source
    run: pd.Series
    outcome: str | None
    group: str | None
    feature_set: str | None
    learner: str | None
    modality: str
    intervals: range | None  # None while the whole range is chosen.

    @property
    def run_id(self) -> int:
        return int(self.run["run_id"])

    @property
    def settings(self) -> dict:
        return self.run["settings"]

    @property
    def timeline(self) -> Timeline:
        """The words for the run's intervals."""
        return Timeline.from_settings(self.settings)

    @property
    def as_published(self) -> bool:
        return is_as_published(self.run)

    def with_timing_caveat(self, caption: str = "") -> str:
        """The caption of a figure in which an interval can stand out without a test."""
        return f"{caption} {no_test_of_timing(self.timeline, self.as_published)}".strip()

    @property
    def effects(self) -> list[OutcomeEffects]:
        """The tests of single behaviours, for every outcome and group that has them."""
        return self.source.ask(run_effects, self.run_id)

    @property
    def outcome_effects(self) -> list[OutcomeEffects]:
        return [effects for effects in self.effects if effects.outcome == self.outcome]

    @property
    def models(self) -> pd.DataFrame:
        return self.source.ask(ResultsFile.models, self.run_id)

    @property
    def features(self) -> pd.DataFrame:
        return self.source.ask(ResultsFile.feature_columns, self.run_id)

    def of_run(self, table: str) -> pd.DataFrame:
        return self.source.ask(ResultsFile.of_run, table, self.run_id)

    def labelled(self, table: str) -> pd.DataFrame:
        """The run's rows of a table about features, with each feature's `label`."""
        return self.source.ask(ResultsFile.labelled, table, self.run_id)

    def of_model(self, table: str, model: pd.Series) -> pd.DataFrame:
        return self.source.ask(ResultsFile.of_model, table, int(model["model_id"]))

    def importance(self, model: pd.Series) -> pd.DataFrame:
        return self.source.ask(ResultsFile.importance, self.run_id, int(model["model_id"]))

    def predictions(self, model: pd.Series) -> pd.DataFrame:
        return self.source.ask(ResultsFile.predictions, int(model["model_id"]))

    @property
    def observations(self) -> pd.DataFrame:
        return self.source.ask(ResultsFile.observations, self.run_id)

    @property
    def outcome_models(self) -> pd.DataFrame:
        """The per-interval models of the chosen outcome."""
        models = self.models
        return models[(models["outcome"] == self.outcome) & (models["analysis"] != "topics")]

    def file_name(self, name: str) -> str:
        """For a download that is about the chosen outcome, such as `liking-roc`."""
        return "-".join([*re.findall(r"\w+", str(self.outcome)[:60]), name])

    def models_in_group(self, group: str | None) -> pd.DataFrame:
        """This group's models of the chosen outcome, feature set and learner, in every role."""
        models = self.outcome_models
        is_chosen = (models["feature_set"] == self.feature_set) & (models["learner"] == self.learner)
        return models[is_chosen & (models["decision_group"] == group)]

    def find_model(self, group: str | None) -> pd.Series | None:
        """This group's main model with the chosen feature set and learner."""
        models = self.models_in_group(group)
        main = models[models["role"] == Role.MAIN]
        return main.iloc[0] if len(main) else None

    def model(self) -> pd.Series:
        """The chosen model. Without one, the page ends with the reason."""
        model = self.find_model(self.group)
        if model is None and self.models.empty and self.effects:
            stop(ONLY_EFFECTS)
        if model is None:
            stop(
                "This run has no per-interval model of this outcome and group. The Data quality page says what was "
                "left out, and why."
            )
        return model

    def explained_model(self) -> pd.Series:
        """The same, for a page that needs its predictions or importances."""
        model = self.model()
        if not has_predictions(model):
            stop(ONLY_VERDICTS)
        return model

    def in_modality(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows within the chosen modality."""
        return table if self.modality == "all" else table[table["modality"] == self.modality]

    def in_intervals(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows within the chosen intervals."""
        return table if self.intervals is None else table[table["interval_index"].isin(self.intervals)]

    def filtered(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows within the chosen modality and intervals."""
        return self.in_intervals(self.in_modality(table))
