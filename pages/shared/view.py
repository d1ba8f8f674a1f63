"""The run and the model that the sidebar selects, and their rows in the results file."""

from dataclasses import dataclass

import pandas as pd

from convolens.core.evaluation.spec import Role
from convolens.core.figures.timeline import Timeline
from convolens.core.results.queries import ResultsFile
from convolens.pages.shared.output import stop
from convolens.pages.shared.source import Source


@dataclass(frozen=True)
class View:
    """What a page shows. The frames that it returns are cached, so they must not be changed in place."""

    source: Source
    run: pd.Series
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

    def models_of(self, outcome: str) -> pd.DataFrame:
        models = self.models
        return models[models["outcome"] == outcome]

    def models_in_group(self, group: str | None) -> pd.DataFrame:
        """This group's decision models with the chosen feature set and learner, in every role."""
        models = self.models_of("decision")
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
        if model is None:
            stop(
                "This run has no decision model for this group. The Data quality page says what was left out, and why."
            )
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
