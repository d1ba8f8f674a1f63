"""The topic analysis: the image network with its verdict and saliency, and the controls on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from convolens.core.arrays import Array
from convolens.core.evaluation import verdict
from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.spec import ModelSpec
from convolens.core.evaluation.surrogates import dependence_of
from convolens.core.evaluation.topics import head, static
from convolens.core.evaluation.topics.covariates import topic_covariates
from convolens.core.evaluation.topics.design import TopicDesign, TopicScores
from convolens.core.evaluation.topics.judgement import judge_topics
from convolens.core.evaluation.topics.metrics import topic_metrics
from convolens.core.evaluation.topics.models import (
    COVARIATES_MODEL,
    DURATION_MODEL,
    LEVELS_MODEL,
    MAIN_MODEL,
    static_models,
)
from convolens.core.evaluation.topics.plan import TopicPlan
from convolens.core.evaluation.topics.rivals import ControlComparison
from convolens.core.evaluation.topics.statistic import Statistic
from convolens.core.evaluation.topics.tracks import track_statistics
from convolens.core.execution import Executor
from convolens.core.features.gadf.conversation import (
    Saliency,
    TraceReader,
    embed_views,
    map_saliency,
    summarise_statically,
)
from convolens.core.features.gadf.static import StaticSummary
from convolens.core.pretrained import Pretrained
from convolens.core.study.recordings import Recording
from convolens.core.study.settings import Settings


@dataclass(frozen=True)
class TopicInputs:
    """What the analysis reads.

    Attributes
    ----------
    people
        The recordings of each conversation of the plan.
    network
        The frozen image network.
    episode_threshold
        The value above which an action unit counts as shown.
    covariates
        The declared ones, with a row for each person and their conversation as its index.
    """

    people: list[list[Recording]]
    reader: TraceReader
    network: Pretrained
    episode_threshold: float
    covariates: pd.DataFrame


@dataclass(frozen=True)
class TopicModelResult:
    """One model's held-out `probability`, as conversation x topic, and how good that is (see `topic_metrics`).

    The `headline` is computed from the `scores`, and the paper's statistics have neither. `covariates` names those that
    were allowed for.
    """

    spec: ModelSpec
    probability: Array
    metrics: pd.DataFrame
    judgement: verdict.Judgement
    covariates: list[str]
    headline: Headline | None = None
    scores: Sequence[TopicScores] = ()


@dataclass(frozen=True)
class TopicResults:
    """Every model, the main one first, and the main one's `comparisons` and saliency, by the `action_units`."""

    plan: TopicPlan
    models: list[TopicModelResult]
    comparisons: list[ControlComparison]
    action_units: list[str]
    saliency: list[Saliency]
    track_statistics: list[Statistic]


def analyse_topics(plan: TopicPlan, inputs: TopicInputs, settings: Settings, executor: Executor) -> TopicResults:
    """Fit and test every model of the plan."""
    embeddings = _embed(plan, inputs, settings.seed, executor)
    grams = {spec: head.gram_matrices(embedding) for spec, embedding in embeddings.items()}
    summaries = _summarise(plan, inputs, executor)
    duration_missing = np.array([summary.duration_missing for summary in summaries])
    covariates = topic_covariates(inputs.covariates, plan.conversations, duration_missing, settings.default_covariates)
    baselines = {DURATION_MODEL: duration_missing}
    if covariates.any_declared:
        baselines[COVARIATES_MODEL] = covariates.values
    tables = _static_tables(summaries, settings) | baselines

    adjusted = _design(plan, covariates.values, settings)
    unadjusted = _design(plan, covariates.values[:, :0], settings)
    designs = {spec: unadjusted if spec in baselines else adjusted for spec in [*grams, *tables]}

    head_tasks = [
        (matrices, plan.labels, plan.splitter, settings.seed, covariates.values) for matrices in grams.values()
    ]
    heads = dict(zip(grams, executor.map("Topic models", head.cross_validate, (), head_tasks), strict=True))
    probabilities = {spec: result.probability for spec, result in heads.items()}
    for spec, values in tables.items():
        scaled = settings.topics.scale_descriptors or spec not in static_models(settings.topics)
        probabilities[spec] = static.classify(
            values, plan.labels, plan.splitter, spec.learner, scaled, settings.seed, designs[spec].covariates
        )

    judged = judge_topics(designs, grams, tables, settings.statistics, executor)
    _, units = plan.independent_units()
    models = []
    for spec, probability in probabilities.items():
        metrics = topic_metrics(
            plan.labels, probability, plan.topics, units, settings.statistics.bootstraps, settings.seed
        )
        allowed_for = [] if spec in baselines else covariates.names
        model = TopicModelResult(spec, probability, metrics, judged.judgement(spec), allowed_for)
        if not settings.statistics.as_published:
            headline = judged.headline(spec, designs[spec].auc(plan.labels, probability))
            model = replace(model, headline=headline, scores=designs[spec].scores(plan.labels, probability))
        models.append(model)

    return TopicResults(
        plan=plan,
        models=models,
        comparisons=judged.comparisons(),
        action_units=list(inputs.reader.units),
        saliency=_explain(plan, inputs, embeddings[MAIN_MODEL], heads[MAIN_MODEL], covariates.values, executor),
        track_statistics=track_statistics([plan.topics[label] for label in plan.labels], summaries),
    )


def _design(plan: TopicPlan, covariates: Array, settings: Settings) -> TopicDesign:
    dependence = dependence_of(plan.graph, by_person=False, covariates=covariates)
    return TopicDesign(
        plan.labels, plan.splitter, dependence, covariates, settings.seed, settings.statistics.as_published
    )


def _static_tables(summaries: list[StaticSummary], settings: Settings) -> dict[ModelSpec, Array]:
    """For each control that describes the faces without the network, conversation x feature."""
    descriptors = np.array([summary.descriptors for summary in summaries])
    tables = dict.fromkeys(static_models(settings.topics), descriptors)
    if not settings.statistics.as_published:
        tables[LEVELS_MODEL] = np.array([summary.levels for summary in summaries])
    return tables


def _embed(plan: TopicPlan, inputs: TopicInputs, seed: int, executor: Executor) -> dict[ModelSpec, Array]:
    """For each model that uses the network, conversation x band x feature."""
    shared = (inputs.reader, inputs.network, list(plan.views.values()), seed)
    by_conversation = executor.map("Topic images", embed_views, shared, [(people,) for people in inputs.people])
    by_view = zip(*by_conversation, strict=True)
    return {spec: np.array(embeddings) for spec, embeddings in zip(plan.views, by_view, strict=True)}


def _summarise(plan: TopicPlan, inputs: TopicInputs, executor: Executor) -> list[StaticSummary]:
    shared = (inputs.reader, plan.views[MAIN_MODEL], inputs.episode_threshold)
    tasks = [(people,) for people in inputs.people]
    return executor.map("Topic descriptors", summarise_statically, shared, tasks, quiet=True)


def _explain(
    plan: TopicPlan,
    inputs: TopicInputs,
    embeddings: Array,
    result: head.HeadResult,
    covariates: Array,
    executor: Executor,
) -> list[Saliency]:
    """The saliency of each conversation whose fold had any to train on."""
    predicted = result.probability.argmax(axis=1)
    tasks = []
    for fold in plan.folds:
        if not len(fold.train):
            continue
        for row in fold.test:
            contrast = _contrast_row(row, fold.test, predicted)
            gradient, expected = head.prediction_gradient(result, row, embeddings, fold.train, covariates)
            tasks.append((inputs.people[row], inputs.people[contrast], gradient, expected))
    return executor.map("Saliency", map_saliency, (inputs.reader, inputs.network, plan.views[MAIN_MODEL]), tasks)


def _contrast_row(row: int, held_out: Array, predicted: Array) -> int:
    """The next held-out conversation with another prediction, or failing that the next one.

    It is a held-out one, since the head has learnt the training conversations by heart.
    """
    following = np.roll(held_out, -1 - np.searchsorted(held_out, row))
    return following[np.argmax(predicted[following] != predicted[row])]
