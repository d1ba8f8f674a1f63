"""The recordings, their coverage and the correlations between their intervals as rows."""

from collections.abc import Callable, Sequence

import pandas as pd

from convolens.core.arrays import Array
from convolens.core.explanation.adjacent import adjacent_correlations, interval_correlations
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.table import FeatureTable
from convolens.core.results.tables import Tables
from convolens.core.study.outcomes import DECISION, Outcome
from convolens.core.study.recordings import IDS
from convolens.core.study.study import Study


def study_tables(study: Study, dataset: FeatureDataset, transcript_sources: Sequence[str | None]) -> Tables:
    """The tables that describe a study, whichever models are fitted to it.

    Parameters
    ----------
    study
        The recordings and their outcomes.
    dataset
        Its features, coverage and durations.
    transcript_sources
        For each recording, where its transcript came from, or None without one.
    """
    recordings = study.rows[[*IDS, "group", "decision", "topic", "cluster"]]
    return {
        "recordings": recordings.rename(columns={"group": "decision_group"}).assign(
            decision=recordings["decision"].map(dict(enumerate(DECISION.class_names))),
            duration=dataset.durations,
            transcript_source=list(transcript_sources),
        ),
        "observations": observation_rows(study.rows, study.outcomes),
        "coverage": dataset.coverage_rows(recordings[IDS]),
        "adjacent_correlations": _within_groups(adjacent_correlations, recordings, dataset.features),
        "interval_correlations": _within_groups(interval_correlations, recordings, dataset.features),
    }


def observation_rows(rows: pd.DataFrame, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Every observed value of every outcome. A conversation's outcome has one row, without a participant."""
    tables = []
    for outcome in outcomes:
        observed = rows[outcome.observed(rows)]
        if outcome.level == "conversation":
            observed = observed.drop_duplicates("conversation").assign(participant=None)
        values = outcome.label_columns(outcome.labels(observed))
        tables.append(observed[IDS].assign(outcome=outcome.name, kind=outcome.kind, **values))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["outcome", "kind", *IDS])


def _within_groups(
    correlate: Callable[[pd.DataFrame, Array], pd.DataFrame], recordings: pd.DataFrame, features: FeatureTable
) -> pd.DataFrame:
    """The correlations among each decision group's own rows."""
    return pd.concat(
        correlate(features.columns, features.values[members]).assign(decision_group=group)
        for group, members in recordings.groupby("group").indices.items()
    )
