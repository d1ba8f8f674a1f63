"""The topic analysis, the human raters and the stored traces as rows."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa

from convolens.core.evaluation.topics.analysis import TopicModelResult, TopicResults
from convolens.core.evaluation.topics.models import MAIN_MODEL, RIVALS
from convolens.core.evaluation.topics.plan import TopicPlan
from convolens.core.evaluation.topics.statistic import Statistic
from convolens.core.features.gadf.conversation import Saliency
from convolens.core.features.gadf.traces import StoredTrace
from convolens.core.results.rows.verdicts import outcome_columns, spec_columns, with_headline, with_judgement
from convolens.core.results.tables import Run, Tables, as_lists, as_maps, as_ragged_lists, content_key, fold_tables
from convolens.core.study.generated import transcript_source
from convolens.core.study.outcomes import TOPIC
from convolens.core.study.recordings import Recording


def add_topic_results(run: Run, results: TopicResults) -> None:
    """Add every topic model, and the statistics of the face tracks."""
    for model in results.models:
        tables = _model_tables(results.plan, model)
        if model.spec == MAIN_MODEL:
            tables["saliency_rows"] = _saliency_rows(results.saliency, results.action_units)
            tables = _with_comparisons(tables, results)
        run.add_model(tables)
    run.add({"topic_statistics": statistic_rows("tracks", results.track_statistics)})


def statistic_rows(section: str, statistics: Sequence[Statistic]) -> pd.DataFrame:
    """Rows of `topic_statistics`."""
    return pd.DataFrame([asdict(statistic) for statistic in statistics]).assign(section=section)


def rater_tables(ratings: pd.DataFrame | None, statistics: Sequence[Statistic]) -> Tables:
    """The human raters' guesses and their statistics, if the study has any."""
    if ratings is None:
        return {}
    return {"ratings": ratings, "topic_statistics": statistic_rows("raters", statistics)}


def trace_tables(traces: Sequence[tuple[Recording, StoredTrace]], units: list[str]) -> tuple[str | None, Tables]:
    """The hash under which runs share the traces, and their rows. Without traces there is neither."""
    if not traces:
        return None, {}
    people = pd.DataFrame(
        [(person.conversation, person.participant, _speech_source(person), trace.step) for person, trace in traces],
        columns=["conversation", "participant", "speech_source", "step"],
    )
    samples = [trace.values.ravel() for _, trace in traces]
    speech = [trace.speech.ravel() for _, trace in traces]
    lost = [trace.lost.ravel() for _, trace in traces]
    key = content_key(people, pd.DataFrame(units), *samples, *speech, *lost)
    rows = people.assign(
        trace_table=key,
        units=[units] * len(people),
        samples=as_ragged_lists(samples),
        speech=as_ragged_lists(speech),
        lost=as_ragged_lists(lost),
    )
    return key, {"trace_rows": rows}


def _speech_source(person: Recording) -> str | None:
    if person.transcript and transcript_source(person.transcript) != "automatic":
        return "transcript"
    return "automatic" if person.audio else None


def _model_tables(plan: TopicPlan, model: TopicModelResult) -> Tables:
    ids = pd.DataFrame({"conversation": plan.conversations})
    topics = np.array(plan.topics, object)
    resampled, _ = plan.independent_units()
    description = {
        "analysis": "topics",
        **spec_columns(model.spec),
        **outcome_columns(TOPIC, "roc_auc"),
        "n_rows": len(ids),
        "resampled": resampled,
    }
    tables = fold_tables(ids, plan.folds, by_participant=False)
    tables["models"] = pd.DataFrame([description]).assign(
        covariates=_as_text_list(model.covariates),
        confounds=_as_text_list(model.confounds),
        hubs=_as_text_list(plan.data.hubs.kinds),
    )
    tables["metrics"] = model.metrics
    tables["predictions"] = ids.assign(
        fold=tables["model_rows"]["test_fold"],
        label=topics[plan.labels],
        predicted=topics[model.probability.argmax(axis=1)],
        probability=model.probability.max(axis=1),
        class_probabilities=as_maps(dict(zip(plan.topics, row, strict=True)) for row in model.probability),
    )
    if model.headline:
        tables = with_headline(tables, model.headline)
    if model.scores:
        held_out = tables["predictions"][["conversation", "fold", "label"]]
        by_topic = [
            held_out.assign(score=scores.score, weight=scores.weight, stratum=scores.stratum).assign(
                **{"class": plan.topics[scores.topic]}
            )
            for scores in model.scores
        ]
        tables["test_scores"] = pd.concat(by_topic)
    return with_judgement(tables, model.judgement)


def _with_comparisons(tables: Tables, results: TopicResults) -> Tables:
    """The main model's tables with how it fared against its rivals, if it had any."""
    if not results.comparisons:
        return tables
    headlines = {model.spec: model.headline for model in results.models if model.headline}
    rows = []
    for comparison in results.comparisons:
        control = headlines[RIVALS[comparison.control]]
        rows.append(
            {
                "against": comparison.control,
                "n_rows": len(results.plan.labels),
                "metric": control.metric,
                "value": headlines[MAIN_MODEL].value,
                "other": control.value,
                "other_low": control.low,
                "other_high": control.high,
                "difference": comparison.difference,
                "low": comparison.low,
                "high": comparison.high,
                "p_value": comparison.p_value,
            }
        )
    beaten = [comparison.control for comparison in results.comparisons if comparison.is_beaten]
    not_beaten = [comparison.control for comparison in results.comparisons if not comparison.is_beaten]
    model = tables["models"].assign(
        controls_beaten=_as_text_list(beaten), controls_not_beaten=_as_text_list(not_beaten)
    )
    return tables | {"models": model, "comparisons": pd.DataFrame(rows)}


def _as_text_list(names: Sequence[str]) -> pd.arrays.ArrowExtensionArray:
    """A column of one row, which holds these names."""
    return pd.arrays.ArrowExtensionArray(pa.array([list(names)], pa.list_(pa.string())))


def _saliency_rows(conversations: Sequence[Saliency], units: list[str]) -> pd.DataFrame:
    ids = [
        (saliency.conversation, participant, unit, saliency.seconds)
        for saliency in conversations
        for participant in saliency.participants
        for unit in units
    ]
    pixels = np.concatenate([saliency.maps for saliency in conversations]).reshape(len(ids), -1)
    by_time = np.concatenate([saliency.by_time for saliency in conversations]).reshape(len(ids), -1)
    rows = pd.DataFrame(ids, columns=["conversation", "participant", "action_unit", "seconds"])
    return rows.assign(pixels=as_lists(pixels), by_time=as_lists(by_time))
