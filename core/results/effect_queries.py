"""The queries on `effects` and the tables that go with it."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from convolens.core.features.conversation_level import EVERYONE, SPREAD, conversation_level
from convolens.core.features.intervals import WHOLE
from convolens.core.features.table import COLUMNS, FeatureTable
from convolens.core.results.file import reading
from convolens.core.results.queries import ResultsFile, feature_lists_at, list_matrix, query_frame
from convolens.core.results.words import with_labels

OF_SUBJECT = "run_id = ? AND outcome = ? AND decision_group = ?"
OF_BEHAVIOUR = "modality = ? AND side = ? AND name = ?"
STRONGEST_FIRST = ["p_adjusted", "p_value"]


class Behaviour(NamedTuple):
    """A feature without its interval."""

    modality: str
    side: str
    name: str

    @classmethod
    def from_row(cls, row: pd.Series) -> "Behaviour":
        return cls(row["modality"], row["side"], row["name"])

    def rows_in(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["modality"] == self.modality) & (table["side"] == self.side) & (table["name"] == self.name)]

    def __str__(self) -> str:
        return "/".join(self)


def behaviours_of(table: pd.DataFrame) -> list[Behaviour]:
    """That of each row."""
    return list(map(Behaviour, table["modality"], table["side"], table["name"]))


@dataclass(frozen=True)
class OutcomeEffects:
    """What a run stored of the tests of one outcome in one group.

    Attributes
    ----------
    summary
        Its row of `effect_summaries`, with the run's `settings`.
    overall
        The overall rows of `effects`, strongest first, each with its `label`.
    split
        The rows for the levels within and between.
    class_means, correlations
        Its rows of `effect_classes` and `effect_correlations`.
    """

    summary: pd.Series
    overall: pd.DataFrame
    split: pd.DataFrame
    class_means: pd.DataFrame
    correlations: pd.DataFrame

    @property
    def outcome(self) -> str:
        return self.summary["outcome"]

    @property
    def group(self) -> str:
        return self.summary["decision_group"]

    @property
    def tested(self) -> pd.DataFrame:
        return self.overall.dropna(subset="effect")

    def companions(self, behaviour: Behaviour) -> pd.DataFrame:
        """The overall rows of the other findings in its set, each with its correlation `r` with this one."""
        key = list(Behaviour._fields)
        other_key = [f"other_{column}" for column in key]
        mirrored = self.correlations.rename(columns=dict(zip(key + other_key, other_key + key, strict=True)))
        pairs = behaviour.rows_in(pd.concat([self.correlations, mirrored]))
        return self.overall.merge(pairs[[*other_key, "r"]].set_axis([*key, "r"], axis="columns"))


def run_effects(file: ResultsFile, run_id: int) -> list[OutcomeEffects]:
    """For each outcome and group whose behaviours the run tested."""
    with reading(file.path) as connection:
        summaries, effects, classes, correlations, glossary = (
            query_frame(connection, f"FROM {table} WHERE run_id = ?", run_id)
            for table in ("effect_summaries", "effects", "effect_classes", "effect_correlations", "glossary")
        )
    if summaries.empty:
        return []
    summaries["settings"] = [file.runs().loc[run_id, "settings"]] * len(summaries)
    effects = with_labels(effects, glossary).sort_values(STRONGEST_FIRST, kind="stable")
    is_overall = effects["level"] == "overall"
    tables = (effects[is_overall], effects[~is_overall], classes, correlations)
    return [
        OutcomeEffects(summary, *(_of_subject(table, summary) for table in tables))
        for _, summary in summaries.iterrows()
    ]


def _of_subject(table: pd.DataFrame, summary: pd.Series) -> pd.DataFrame:
    is_chosen = (table["outcome"] == summary["outcome"]) & (table["decision_group"] == summary["decision_group"])
    return table[is_chosen].reset_index(drop=True)


def course(file: ResultsFile, run_id: int, outcome: str, group: str, behaviour: Behaviour) -> pd.DataFrame:
    """A behaviour's effect in each interval."""
    sql = f"""SELECT interval_index, effect, low, high, n FROM effect_courses
              WHERE {OF_SUBJECT} AND {OF_BEHAVIOUR} ORDER BY interval_index"""
    with reading(file.path) as connection:
        return query_frame(connection, sql, run_id, outcome, group, *behaviour)


def raw_data(file: ResultsFile, run_id: int, outcome: str, group: str, behaviour: Behaviour) -> pd.DataFrame:
    """The tested rows that have this behaviour: its `value` over the conversation, and their `label` or `observed`."""
    stored_side = "self" if behaviour.side in (EVERYONE, SPREAD) else behaviour.side
    with reading(file.path) as connection:
        rows = query_frame(
            connection,
            f"""SELECT tested.conversation, tested.participant, label, observed
                FROM (FROM effect_rows WHERE {OF_SUBJECT}) tested
                JOIN observations USING (run_id, outcome, conversation)
                WHERE tested.participant IS NOT DISTINCT FROM observations.participant ORDER BY ALL""",
            run_id,
            outcome,
            group,
        )
        columns = query_frame(
            connection,
            f"""SELECT feature_table, position, coalesce(interval_index, ?) AS interval_index, modality, side, name
                FROM feature_columns JOIN runs USING (feature_table) WHERE run_id = ? AND {OF_BEHAVIOUR}""",
            WHOLE,
            run_id,
            *behaviour._replace(side=stored_side),
        )
        feature_table = columns["feature_table"].iloc[0]
        positions = columns["position"].tolist()
        people = query_frame(connection, "FROM feature_rows WHERE feature_table = ? ORDER BY place", feature_table)
        sql = f"SELECT position, cells FROM {feature_lists_at(positions)} WHERE feature_table = ?"
        table = FeatureTable(columns[COLUMNS], list_matrix(connection.execute(sql, [feature_table]), positions).T)

    ids = ["conversation", "participant"]
    if rows["participant"].isna().all():
        table = conversation_level(table, people["conversation"])
        ids = ["conversation"]
    whole = table.select(table.columns["side"] == behaviour.side).over_conversation()
    values = people[ids].assign(value=whole.values[:, 0]).drop_duplicates(ids)
    return rows.merge(values, on=ids).dropna(subset="value").reset_index(drop=True)
