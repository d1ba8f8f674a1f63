"""Every query on the results file. Users' values are always bound, never spliced into the SQL."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from convolens.core.arrays import Array
from convolens.core.features.conversation_level import EVERYONE, SPREAD, conversation_level
from convolens.core.features.table import FeatureTable
from convolens.core.results.file import reading
from convolens.core.results.words import Learners, LearnerWords, complete_glossary, with_labels

MOST_POINTS = 1000
OF_RUN = "model_id IN (SELECT model_id FROM models WHERE run_id = ?)"


def run_condition(columns: Sequence[str]) -> str:
    """The condition that picks one run's rows from a table with these columns. Its `?` stands for the run's id."""
    return "run_id = ?" if "run_id" in columns else OF_RUN


@dataclass(frozen=True)
class ResultsFile:
    """A results file of any format, read as the current one. It is open only during a query.

    A `table` argument is a name from schema.sql, never user input.
    """

    path: Path

    def _query(self, sql: str, *values: Any) -> pd.DataFrame:
        with reading(self.path) as connection:
            return query_frame(connection, sql, *values)

    def runs(self) -> pd.DataFrame:
        """Newest first and indexed by id, with the settings and versions decoded."""
        runs = self._query("FROM runs ORDER BY run_id DESC")
        runs["settings"] = runs["settings"].map(json.loads)
        runs["versions"] = runs["versions"].fillna("{}").map(json.loads)
        return runs.set_index("run_id", drop=False).rename_axis(None)

    def of_run(self, table: str, run_id: int) -> pd.DataFrame:
        """A table's rows for a run, or for its models, as they are stored."""
        with reading(self.path) as connection:
            condition = run_condition(connection.sql(f"FROM {table}").columns)
            return query_frame(connection, f"FROM {table} WHERE {condition}", run_id)

    def of_model(self, table: str, model_id: int) -> pd.DataFrame:
        """A table's rows for one model."""
        return self._query(f"SELECT * EXCLUDE (model_id) FROM {table} WHERE model_id = ?", model_id)

    def models(self, run_id: int) -> pd.DataFrame:
        """A run's models, with their headline: the `value` of their `metric`, from `low` to `high`.

        Each also has its `learner_label`, and its `parameters` and the run's `settings` decoded.
        """
        with reading(self.path) as connection:
            learners = _learners(connection, run_id)
            settings = query_frame(connection, "SELECT settings FROM runs WHERE run_id = ?", run_id)["settings"]
            models = query_frame(
                connection,
                """SELECT models.* EXCLUDE (headline_metric), headline_metric AS metric, value, low, high
                   FROM models
                   LEFT JOIN metrics ON metrics.model_id = models.model_id AND metrics.metric = headline_metric
                   WHERE run_id = ? ORDER BY model_id""",
                run_id,
            )
        models["parameters"] = models["parameters"].fillna("{}").map(json.loads)
        models["learner_label"] = models["learner"].map(lambda name: learners[name].label)
        models["settings"] = list(map(json.loads, settings)) * len(models)
        return models

    def observations(self, run_id: int) -> pd.DataFrame:
        """Every observed outcome, with its `level`. A run of format 1 has them only among its recordings."""
        observations = self.of_run("observations", run_id)
        if observations.empty:
            observations = self._query(
                """SELECT 'decision' AS outcome, 'yes_no' AS kind, conversation, participant, decision AS label
                   FROM recordings WHERE run_id = $1 AND decision IS NOT NULL
                   UNION SELECT 'topic', 'classes', conversation, NULL, topic
                   FROM recordings WHERE run_id = $1 AND topic IS NOT NULL ORDER BY ALL""",
                run_id,
            )
        return observations.assign(level=np.where(observations["participant"].isna(), "conversation", "person"))

    def learners(self, run_id: int) -> Learners:
        """The words for each learner."""
        with reading(self.path) as connection:
            return _learners(connection, run_id)

    def glossary(self, run_id: int) -> pd.DataFrame:
        """The words for each feature name of the run."""
        return complete_glossary(self.feature_columns(run_id), self.of_run("glossary", run_id))

    def _labelled(self, run_id: int, sql: str, *values: Any) -> pd.DataFrame:
        with reading(self.path) as connection:
            stored = query_frame(connection, "FROM glossary WHERE run_id = ?", run_id)
            return with_labels(query_frame(connection, sql, *values), stored)

    def labelled(self, table: str, run_id: int) -> pd.DataFrame:
        """A run's rows of a table about features, such as `synchrony`, with each feature's `label`."""
        return self._labelled(run_id, f"FROM {table} WHERE run_id = ?", run_id)

    def feature_columns(self, run_id: int) -> pd.DataFrame:
        """A row per feature, with its `label`."""
        sql = """SELECT position, interval_index, modality, side, name
                 FROM feature_columns JOIN runs USING (feature_table) WHERE run_id = ? ORDER BY position"""
        return self._labelled(run_id, sql, run_id)

    def importance(self, run_id: int, model_id: int) -> pd.DataFrame:
        """A row per feature of a model, with its `label`."""
        sql = "SELECT * EXCLUDE (model_id) FROM importance WHERE model_id = ? ORDER BY position"
        return self._labelled(run_id, sql, model_id)

    def predictions(self, model_id: int) -> pd.DataFrame:
        """A model's held-out predictions."""
        return self._query("FROM predictions WHERE model_id = ? ORDER BY conversation, participant", model_id)

    def folds(self, model_id: int) -> pd.DataFrame:
        """A row per fold, with its sizes and whom it holds out."""
        return self._query("SELECT * EXCLUDE (left_out) FROM fold_summary WHERE model_id = ? ORDER BY fold", model_id)

    def rankings(self, model_id: int, level: str) -> pd.DataFrame:
        """Each fold's top features, behaviours or modalities. Permutation 0 is the real labels."""
        return self._query(
            """SELECT permutation, ranked FROM fold_rankings
               WHERE model_id = ? AND level = ? ORDER BY permutation, fold""",
            model_id,
            level,
        )

    def shap_points(self, model_id: int, positions: tuple[int, ...]) -> pd.DataFrame:
        """For these features of a model, the value and the SHAP value in a fixed sample of its held-out rows."""
        model_id = int(model_id)
        in_model = sorted(positions)
        with reading(self.path) as connection:
            sample = query_frame(
                connection,
                """SELECT conversation, participant, place FROM shap_rows WHERE model_id = ?
                   ORDER BY hash(conversation, participant) LIMIT ?""",
                model_id,
                MOST_POINTS,
            )
            values = _values_in_model(connection, model_id, in_model, sample)
            shap_sql = f"SELECT position, shap FROM shap_lists WHERE model_id = ? AND position IN {_sql_list(in_model)}"
            shap = list_matrix(connection.execute(shap_sql, [model_id]), in_model)
        points = sample.loc[np.tile(sample.index, len(in_model)), ["conversation", "participant"]]
        return points.reset_index(drop=True).assign(
            position=np.repeat(in_model, len(sample)), value=values.ravel(), shap=shap[:, sample["place"]].ravel()
        )

    def conversation_features(self, run_id: int, conversation: str, positions: tuple[int, ...]) -> pd.DataFrame:
        """Each person's value of these features."""
        return self._query(
            f"""SELECT participant, position, cells[place + 1] AS value
                FROM {feature_lists_at(positions)}
                JOIN feature_rows USING (feature_table) JOIN runs USING (feature_table)
                WHERE run_id = ? AND conversation = ? ORDER BY place, position""",
            run_id,
            conversation,
        )

    def explanation(self, model_id: int, conversation: str, participant: str) -> pd.DataFrame:
        """The prediction for this person, or for the whole conversation, or no row if there is none.

        `shap` is in the order of the model's `importance`.
        """
        with reading(self.path) as connection:
            prediction = query_frame(
                connection,
                """SELECT predictions.*, place FROM predictions JOIN shap_rows USING (model_id, fold, conversation)
                   WHERE model_id = ? AND conversation = ? AND coalesce(predictions.participant = ?, true)
                       AND predictions.participant IS NOT DISTINCT FROM shap_rows.participant""",
                model_id,
                conversation,
                participant,
            )
            sql = "SELECT shap[? + 1] AS shap FROM shap_lists WHERE model_id = ? ORDER BY position"
            shap = [query_frame(connection, sql, place, model_id)["shap"].to_numpy() for place in prediction["place"]]
        return prediction.assign(shap=shap)

    def traces(self, run_id: int, conversation: str) -> pd.DataFrame:
        """A row per person, with their action units over time."""
        # The inner query stands apart, so that it uses the index.
        return self._query(
            """FROM (FROM trace_rows WHERE conversation = ? OFFSET 0)
               WHERE trace_table IN (SELECT trace_table FROM runs WHERE run_id = ?)""",
            conversation,
            run_id,
        )

    def saliency(self, run_id: int, conversation: str, participant: str) -> pd.DataFrame:
        """A row per action unit, with the topic model's saliency map."""
        sql = f"FROM saliency_rows WHERE {OF_RUN} AND conversation = ? AND participant = ?"
        return self._query(sql, run_id, conversation, participant)

    def mean_saliency(self, model_id: int) -> pd.DataFrame:
        """Over conversations, by the position in the span that each image shows."""
        return self._query(
            """SELECT action_unit, (step + 0.5) / any_value(steps) * median(seconds) / 60 AS minute,
                   sum(share) / count(DISTINCT conversation) AS share
               FROM (SELECT *, len(by_time) AS steps, unnest(range(len(by_time))) AS step, unnest(by_time) AS share
                     FROM saliency_rows WHERE model_id = ?)
               GROUP BY action_unit, step ORDER BY ALL""",
            model_id,
        )

    def coverage_by_interval(self, run_id: int) -> pd.DataFrame:
        """The mean usable `share` of each interval, and the share of recordings in which it is `poor`."""
        return self._query(
            """SELECT modality, interval_index, avg(share) AS share, avg((share < 0.8)::INTEGER) AS poor
               FROM coverage WHERE run_id = ? GROUP BY ALL ORDER BY ALL""",
            run_id,
        )

    def poorest_coverage(self, run_id: int, modality: str, count: int) -> pd.DataFrame:
        """Every interval of the `count` least complete recordings."""
        return self._query(
            """WITH shares AS (FROM coverage WHERE run_id = ? AND modality = ?)
               SELECT conversation, participant, interval_index, share
               FROM shares JOIN (SELECT conversation, participant, avg(share) AS mean FROM shares
                                 GROUP BY ALL ORDER BY mean, conversation, participant LIMIT ?)
                   USING (conversation, participant)
               ORDER BY mean, conversation, participant, interval_index""",
            run_id,
            modality,
            count,
        )


def query_frame(connection: DuckDBPyConnection, sql: str, *values: Any) -> pd.DataFrame:
    """The answer to a query, whose `?` stand for these values."""
    python_values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return connection.execute(sql, python_values).df()


def _learners(connection: DuckDBPyConnection, run_id: int) -> Learners:
    sql = "SELECT learner, label, has_verdict, methods FROM learners WHERE run_id = ?"
    rows = connection.execute(sql, [int(run_id)]).fetchall()
    return Learners({name: LearnerWords(label, has_verdict, methods) for name, label, has_verdict, methods in rows})


def _values_in_model(
    connection: DuckDBPyConnection, model_id: int, positions: Sequence[int], rows: pd.DataFrame
) -> Array:
    """Feature x row: what a model saw at these ascending positions. A conversation's are derived from its people's."""
    used = query_frame(
        connection,
        f"""SELECT feature_table, level, used.side, stored.position, stored.side AS stored_side
            FROM importance used JOIN models USING (model_id) JOIN runs USING (run_id)
            JOIN feature_columns stored USING (feature_table, modality, name)
            WHERE model_id = ? AND used.position IN {_sql_list(positions)}
                AND used.interval_index IS NOT DISTINCT FROM stored.interval_index
                AND stored.side = CASE WHEN used.side IN (?, ?) THEN 'self' ELSE used.side END
            ORDER BY used.position""",
        model_id,
        EVERYONE,
        SPREAD,
    )
    feature_table = used["feature_table"].iloc[0]
    people = query_frame(connection, "FROM feature_rows WHERE feature_table = ? ORDER BY place", feature_table)
    stored = used[["position", "stored_side"]].drop_duplicates().rename(columns={"stored_side": "side"})
    sql = f"SELECT position, cells FROM {feature_lists_at(stored['position'].tolist())} WHERE feature_table = ?"
    values = list_matrix(connection.execute(sql, [feature_table]), stored["position"].tolist())
    table = FeatureTable(stored.reset_index(drop=True), values.T)
    ids = ["conversation", "participant"]
    if used["level"].iloc[0] == "conversation":
        table = conversation_level(table, people["conversation"])
        ids = ["conversation"]
    places = rows[ids].merge(people.drop_duplicates(ids), how="left")["place"]
    columns = used[["position", "side"]].merge(table.columns.reset_index(), how="left")["index"]
    return table.values[np.ix_(places, columns)].T


def _sql_list(positions: Sequence[int]) -> str:
    return f"({', '.join(str(int(position)) for position in positions)})"


def feature_lists_at(positions: Sequence[int]) -> str:
    """A subquery for these features. The offset keeps other conditions out of it, so that it uses the index."""
    return f"(FROM feature_lists WHERE position IN {_sql_list(positions)} OFFSET 0)"


def list_matrix(answer: DuckDBPyConnection, positions: Sequence[int]) -> Array:
    """Rows of a position and a list, as feature x row in the order of `positions`."""
    stored_positions, lists = answer.fetchnumpy().values()
    by_position = dict(zip(stored_positions.tolist(), lists, strict=True))
    return np.array([np.ma.filled(by_position[position], np.nan) for position in positions])
