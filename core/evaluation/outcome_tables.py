"""What a study records apart from behaviour, and what follows from it for a model of some of its rows."""

from dataclasses import dataclass, replace

import pandas as pd

from convolens.core.evaluation.confounds import possible_confounds
from convolens.core.evaluation.covariates import CovariateColumns, model_covariates
from convolens.core.evaluation.models import ModelData, ModelFeatures
from convolens.core.features.conversation_level import conversation_level
from convolens.core.features.table import FeatureTable
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.hubs import Hubs
from convolens.core.study.outcomes import Outcome
from convolens.core.study.settings import Settings


def at_level(table: FeatureTable, rows: pd.DataFrame, outcome: Outcome) -> FeatureTable:
    """A table of each person's features, as a model of this outcome sees it. `rows` is the recordings table."""
    return table if outcome.level == "person" else conversation_level(table, rows["conversation"])


@dataclass(frozen=True)
class OutcomeTables:
    """The tables at one `outcome`'s level. Per-interval models, test studies and the topic network all start here.

    Attributes
    ----------
    rows
        The recordings table. The others have the same rows.
    control
        The duration, and how much is missing.
    covariates, unused
        The columns that the study names as covariates, and those that it does not use.
    """

    outcome: Outcome
    rows: pd.DataFrame
    control: FeatureTable
    covariates: CovariateColumns
    unused: pd.DataFrame
    settings: Settings

    @classmethod
    def for_outcome(
        cls,
        outcome: Outcome,
        rows: pd.DataFrame,
        control: FeatureTable,
        covariates: pd.DataFrame | None,
        unused: pd.DataFrame | None,
        settings: Settings,
    ) -> "OutcomeTables":
        """From tables that describe each person. An outcome is never its own covariate."""
        named = rows[[]] if covariates is None else covariates.drop(columns=outcome.name, errors="ignore")
        columns = CovariateColumns.at_level(named, rows["conversation"], outcome.level)
        unused = rows[[]] if unused is None else unused
        return cls(outcome, rows, at_level(control, rows, outcome), columns, unused, settings)

    def hubs(self, used: pd.DataFrame) -> Hubs:
        """Those of a model of the rows `used`. The papers have none."""
        return Hubs() if self.settings.statistics.as_published else Hubs.among(self.rows, used["conversation"])

    def model_features(
        self, table: FeatureTable, used: pd.DataFrame, hubs: Hubs, hold_out: str = "counterparts"
    ) -> ModelFeatures:
        """The rows `used` of a table, with who met whom in them and with their covariates."""
        positions = used.index.to_numpy()
        defaults = self.settings.default_covariates
        design = CovariateColumns.of_design(self.rows, hubs, defaults, self.outcome.level)
        covariates = model_covariates(self.covariates | design, self.control, defaults, positions)
        graph = ConversationGraph(hubs.unlinked(self.rows), positions, hold_out)
        return ModelFeatures(table, graph, covariates, self.settings.decisions.clip_outliers, self.outcome.is_number)

    def checked(self, data: ModelData) -> ModelData:
        """With whether its covariates decide the outcome, and with its possible confounds."""
        data = data.with_covariates_checked(self.settings.seed)
        return replace(data, confounds=tuple(possible_confounds(self.unused, self.rows, data)))
